package foundationdb

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var leftover = analyzer.CauseSpec{
	Name: "leftover", Grace: time.Hour, Action: policy.Explain,
	Remedies: []finding.Action{finding.DeleteLeftovers},
}

// orphans is what is left of one process group.
type orphans struct {
	db               *database
	id               string
	claims, services []kube.Object
	// pods is every pod of the namespace.
	pods []*corev1.Pod
}

// objects returns the Services and then the claims: the data goes last.
func (o *orphans) objects() []kube.Object { return slices.Concat(o.services, o.claims) }

// abandoned reports whether the operator has no more use for the objects, as far as its status says.
func (o *orphans) abandoned() bool {
	group := o.db.group(o.id)
	return (group == nil || group.released()) && !slices.ContainsFunc(o.pods, o.isOwnPod)
}

// diagnose takes the process group that is to be removed now, which may be this one.
func (o *orphans) diagnose(next string) (*analyzer.Diagnosis, analyzer.Plan) {
	group, objects := o.db.group(o.id), o.objects()
	last := objects[len(objects)-1]
	d := &analyzer.Diagnosis{Cause: &leftover, Since: last.GetCreationTimestamp().Time}
	plan := analyzer.NewPlan(finding.DeleteLeftovers, last)
	plan.Delete = objects
	if group == nil {
		d.Summary = fmt.Sprintf("process group %q has no pod and is not in the cluster's status, but has %s", o.id, namesOf(objects))
		d.Fix = "find out why before deleting anything: the claim may hold data that is needed"
		d.SkipReason = "a process group that is missing from the status is no evidence that its data is safe"
		return d, plan
	}
	d.Since = group.releasedAt()
	d.Summary = fmt.Sprintf("process group %q is marked for removal and its pod is gone, but the operator has not deleted %s",
		o.id, namesOf(objects))
	d.SkipReason = o.skipReason(group)
	switch {
	case d.SkipReason != "":
		d.Fix = "delete nothing yet: " + d.SkipReason + "; " + askTheOperator
	case next != o.id && next != "":
		plan.AfterGroup = next
		d.Fix = fmt.Sprintf("delete nothing before process group %q has gone; %s", next, askTheOperator)
	case o.optedOut():
		d.Fix = askTheOperator
	default:
		d.Fix = askTheOperator + "; on an earlier one, check with fdbcli that the process is fully excluded, and delete them"
		for _, obj := range objects {
			kind := strings.ToLower(kube.KindOf(obj).Name)
			d.Commands = append(d.Commands, text.Kubectl(obj.GetNamespace(), "delete %s %s", kind, obj.GetName()))
		}
	}
	return d, plan
}

const askTheOperator = "an operator of v1.3.0 or later deletes them itself unless it is holding back, failing or down, " +
	`so read its log for "not removing" or "Block removal of Coordinator"`

func (o *orphans) optedOut() bool {
	return facts.OptedOut(o.db.object) || slices.ContainsFunc(o.objects(), facts.OptedOut)
}

// nextToRemove returns the one process group that may be deleted from, or that the others wait for.
// A group whose objects have gone comes first for as long as the status lists it: until the operator
// has dropped it, the health in the status may date from before the deletion.
func nextToRemove(db *database, groups map[string]*orphans, pods []*corev1.Pod) string {
	var next *processGroup
	for i := range db.Status.ProcessGroups {
		group := &db.Status.ProcessGroups[i]
		left := cmp.Or(groups[group.ID], &orphans{db: db, id: group.ID, pods: pods})
		switch {
		case !group.released() || !left.abandoned():
		case len(left.objects()) == 0:
			return group.ID
		case left.skipReason(group) != "" || left.optedOut():
		case next == nil || group.releasedAt().Before(next.releasedAt()):
			next = group
		}
	}
	if next == nil {
		return ""
	}
	return next.ID
}

// isOwnPod goes by the name too, in case the cluster's label settings have changed.
func (o *orphans) isOwnPod(pod *corev1.Pod) bool {
	return o.db.groupOf(pod) == o.id || o.isPodName(pod.Name)
}

func (o *orphans) isPodName(name string) bool {
	return slices.ContainsFunc(o.objects(), func(obj kube.Object) bool { return strings.TrimSuffix(obj.GetName(), "-data") == name })
}

func (o *orphans) mountsClaim(pod *corev1.Pod) bool {
	return slices.ContainsFunc(o.claims, func(claim kube.Object) bool { return facts.MountsClaim(pod, claim.GetName()) })
}

func namesOf(objects []kube.Object) string {
	var names []string
	for _, obj := range objects {
		names = append(names, fmt.Sprintf("%s %q", kube.KindOf(obj).Name, obj.GetName()))
	}
	return strings.Join(names, " and ")
}
