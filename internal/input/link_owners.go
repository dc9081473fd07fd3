package input

import (
	"regexp"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
)

// generatedNames are how controllers name what they create. The group is the owner's name.
var generatedNames = []struct {
	kind, owner string
	name        func() *regexp.Regexp
}{
	{"Pod", "ReplicaSet", randomSuffix},
	{"Pod", "Job", randomSuffix},
	{"Pod", "Job", lazy.Regexp(`^(.+)-\d+-[a-z0-9]{5}$`)},
	{"Pod", "DaemonSet", randomSuffix},
	{"Pod", "StatefulSet", lazy.Regexp(`^(.+)-\d+$`)},
	{"ReplicaSet", "Deployment", templateHash},
	{"Job", "CronJob", lazy.Regexp(`^(.+)-\d{8,10}$`)},
}

var (
	randomSuffix = lazy.Regexp(`^(.+)-[b-df-hj-np-tv-z2-9]{5}$`)
	templateHash = lazy.Regexp(`^(.+)-[b-df-hj-np-tv-z0-9]{5,10}$`)
)

// inferOwners gives rows the owners that their names show, if those are in the input.
// Otherwise a workload would be reported beside its own pod.
func (l *linker) inferOwners() {
	l.addReplicaSets()
	for id, s := range l.chosen {
		for _, rule := range generatedNames {
			if s.source > fromTable || rule.kind != id.kind || kube.OwnerOf(s.object) != nil {
				continue
			}
			if match := rule.name().FindStringSubmatch(id.name); match != nil && l.find(identity{rule.owner, id.namespace, match[1]}) != nil {
				s.object.SetOwnerReferences(controllerReference(typeNamed(rule.owner), match[1]))
			}
		}
	}
}

// addReplicaSets makes those that the input lacks between a Deployment and its pods.
func (l *linker) addReplicaSets() {
	made := map[identity]*appsv1.ReplicaSet{}
	for id, s := range l.chosen {
		match := randomSuffix().FindStringSubmatch(id.name)
		if id.kind != kube.Pods.Name || match == nil || s.gone {
			continue
		}
		setID := identity{kube.ReplicaSets.Name, id.namespace, match[1]}
		if match = templateHash().FindStringSubmatch(setID.name); match == nil || l.find(setID) != nil {
			continue
		}
		deployment := l.find(identity{kube.Deployments.Name, id.namespace, match[1]})
		if deployment == nil {
			continue
		}
		if made[setID] == nil {
			set := &appsv1.ReplicaSet{}
			set.SetGroupVersionKind(kube.ReplicaSets.GVK())
			set.Name, set.Namespace, set.CreationTimestamp = setID.name, id.namespace, s.object.GetCreationTimestamp()
			markAsText(set, "the ReplicaSet is known only from the names of its pods")
			made[setID] = set
		}
		set := made[setID]
		if created := s.object.GetCreationTimestamp(); created.Before(&set.CreationTimestamp) {
			set.CreationTimestamp = created
		}
		set.Status.Replicas++
		set.Spec.Replicas = new(set.Status.Replicas)
		if !inTrouble(s.object) {
			set.Status.ReadyReplicas++
			set.Status.AvailableReplicas++
		}
	}
	for id, set := range made {
		l.chosen[id] = &partialObject{object: set, source: fromEvents}
	}
}
