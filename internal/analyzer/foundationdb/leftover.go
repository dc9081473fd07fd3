package foundationdb

import (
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
	Symptom:  "a FoundationDB process group stays `ResourcesTerminating`",
	Evidence: "it is marked for removal and excluded, its pod is gone, and its claim or Service remains",
	Remedy:   "`delete-leftovers`, under [further conditions](foundationdb.md)",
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
func (r *orphans) objects() []kube.Object { return slices.Concat(r.services, r.claims) }

// diagnose returns nil while the operator still has a use for the objects. It is pure.
func (r *orphans) diagnose() (*analyzer.Diagnosis, analyzer.Plan) {
	group, objects := r.db.group(r.id), r.objects()
	inUse := group != nil && (group.RemovedAt == nil || group.ExcludedAt == nil && !group.ExclusionSkipped)
	if inUse || slices.ContainsFunc(r.pods, r.isOwnPod) {
		return nil, analyzer.Plan{}
	}
	last := objects[len(objects)-1]
	d := &analyzer.Diagnosis{Cause: &leftover, Since: last.GetCreationTimestamp().Time}
	if group == nil {
		d.Summary = fmt.Sprintf("process group %q has no pod and is not in the cluster's status, but has %s", r.id, list(objects))
		d.Fix = "find out why before deleting anything: the claim may hold data that is needed"
		return d, analyzer.NoRemedy("a process group that is missing from the status is no evidence that its data is safe")
	}
	d.Since = group.RemovedAt.Time
	if group.ExcludedAt != nil {
		d.Since = facts.Latest(d.Since, group.ExcludedAt.Time)
	}
	d.Summary = fmt.Sprintf("process group %q is removed and its pod is gone, but the operator waits for ever on %s", r.id, list(objects))
	if doubt := r.doubt(group); doubt != "" {
		d.Fix = "delete nothing yet: " + doubt
		return d, analyzer.NoRemedy("%s", doubt)
	}
	d.Fix = "check with fdbcli that the process is fully excluded, and delete " + list(objects)
	plan := analyzer.Plan{Action: finding.DeleteLeftovers, Target: facts.RefOf(last), Object: last, Delete: objects}
	for _, obj := range objects {
		d.Commands = append(d.Commands, text.Kubectl(obj.GetNamespace(), "delete %s %s", strings.ToLower(kube.KindOf(obj).Name), obj.GetName()))
	}
	return d, plan
}

// doubt returns the first reason why the claim may still be needed. The operator also asks the live
// database before it deletes, and may be holding back on purpose; this is as near as objects can show.
func (r *orphans) doubt(group *processGroup) string {
	health := r.db.Status.Health
	foreign := slices.IndexFunc(r.objects(), func(obj kube.Object) bool { return !r.db.owns(obj) })
	mounter := slices.IndexFunc(r.pods, r.mountsClaim)
	switch {
	case group.ExclusionSkipped:
		return "the exclusion was skipped, so the data was never drained"
	case r.db.Spec.Skip:
		return "the cluster has spec.skip set"
	case slices.Contains(r.db.Spec.Buggify.BlockRemoval, r.id):
		return "spec.buggify.blockRemoval lists the process group"
	case !health.Available:
		return "the database is not available"
	case !health.FullReplication:
		return "the database is not fully replicated"
	case len(r.claims) > 1 || len(r.services) > 1:
		return "more than one claim or Service has the process group's labels"
	case foreign >= 0:
		return fmt.Sprintf("%s is not owned by this cluster", facts.RefOf(r.objects()[foreign]))
	case mounter >= 0:
		return fmt.Sprintf("Pod %q mounts the claim", r.pods[mounter].Name)
	default:
		return ""
	}
}

// isOwnPod goes by the name too, in case the cluster's label settings have changed.
func (r *orphans) isOwnPod(pod *corev1.Pod) bool {
	return r.db.groupOf(pod) == r.id ||
		slices.ContainsFunc(r.objects(), func(obj kube.Object) bool { return strings.TrimSuffix(obj.GetName(), "-data") == pod.Name })
}

func (r *orphans) mountsClaim(pod *corev1.Pod) bool {
	return slices.ContainsFunc(r.claims, func(claim kube.Object) bool { return facts.MountsClaim(pod, claim.GetName()) })
}

func list(objects []kube.Object) string {
	var names []string
	for _, obj := range objects {
		names = append(names, fmt.Sprintf("%s %q", kube.KindOf(obj).Name, obj.GetName()))
	}
	return strings.Join(names, " and ")
}
