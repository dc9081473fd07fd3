// Package owners chooses the remedy that a pod's owner will notice. Deleting a Job's pod
// only brings an identical pod, and Airflow does not notice a Pending pod's deletion at all.
// Each owner is a file of its own and one row of Table.
package owners

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Table lists the owners in the order in which they are tried. The last one takes any pod.
var Table = []*Handler{
	&foundationDB,
	&job,
	&deployment,
	&statefulSet,
	&daemonSet,
	&sparkExecutor,
	&sparkDriver,
	&airflowWorker,
	&airflowOperator,
	&argo,
	&tekton,
	&flyte,
	&gitLab,
	&custom,
	&bare,
	&unknown,
}

// Handler describes one kind of thing that runs pods.
type Handler struct {
	Name string
	// RecognisedBy and Remedy are the owner's row on the reference page.
	RecognisedBy, Remedy string

	// Kinds are the custom kinds in its chains. They are read, for their opt-out.
	Kinds []kube.Kind
	// RetainsFailedPods means that it reads its finished pods, which are then no pile.
	RetainsFailedPods bool
	OwnerProfile      facts.OwnerProfile
	// Workload, if set, names the group of ownerless pods that count as one workload.
	Workload func(*corev1.Pod) string

	Runs   func(*facts.Subject) bool
	Choose func(*facts.Subject, *analyzer.Diagnosis) analyzer.Plan
}

// Of returns what runs a pod. It needs the chain of owners, and no other facts.
func Of(s *facts.Subject) *Handler {
	return Table[slices.IndexFunc(Table, func(o *Handler) bool { return o.Runs(s) })]
}

// known returns a kind with its resource, if it is one whose place in a chain of owners is understood.
func known(p *policy.Policy, kind kube.Kind) (kube.Kind, bool) {
	if kind.Builtin() {
		return kind, kind.IsWorkload()
	}
	kinds := declaredKinds(p)
	for _, owner := range Table {
		kinds = append(kinds, owner.Kinds...)
	}
	i := slices.IndexFunc(kinds, kind.Is)
	if i < 0 {
		return kind, false
	}
	kind.Resource, kind.MetadataOnly = kinds[i].Resource, true
	return kind, true
}

func declaredKinds(p *policy.Policy) []kube.Kind {
	var kinds []kube.Kind
	for _, owner := range p.Owners {
		kind, _ := kube.KindFor(owner.APIVersion, owner.Kind)
		guessed, _ := meta.UnsafeGuessKindToResource(kind.GVK())
		kind.Resource = cmp.Or(owner.Resource, guessed.Resource)
		kinds = append(kinds, kind)
	}
	return kinds
}

// exempt reports whether an object is never reported: a static pod, a pod with a scheduling gate,
// or anything of a Job that is not active.
func exempt(s *facts.Subject) bool {
	if pod, ok := s.Object.(*corev1.Pod); ok {
		if pod.Annotations[corev1.MirrorPodAnnotationKey] != "" || s.OwnedBy(kube.Nodes) {
			return true
		}
		if pod.DeletionTimestamp != nil {
			return false
		}
		if len(pod.Spec.SchedulingGates) > 0 || facts.Condition(pod, corev1.PodScheduled).Reason == corev1.PodReasonSchedulingGated ||
			pod.Status.Reason == corev1.PodReasonSchedulingGated {
			return true
		}
	}
	return s.Job != nil && !facts.JobActive(s.Job)
}

// Choose returns the remedy that the owner of a pod or a Job would notice.
func Choose(s *facts.Subject, d *analyzer.Diagnosis) analyzer.Plan {
	switch {
	case d.Class == analyzer.Terminated:
		return DeleteFinished(s, d)
	case s.Pod == nil:
		return job.Choose(s, d)
	default:
		return Of(s).Choose(s, d)
	}
}

func label(s *facts.Subject, key string) string { return s.Object.GetLabels()[key] }
