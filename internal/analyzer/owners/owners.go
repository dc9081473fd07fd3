// Package owners chooses the remedy that a pod's owner will notice. Deleting a Job's pod
// only buys an identical pod, and Airflow does not hear of a Pending pod's deletion at all.
// Each owner is a file of its own and one row of Table.
package owners

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Table lists the owners in the order in which they are tried. The last one takes any pod.
var Table = []*Owner{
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

// Owner is one kind of thing that runs pods.
type Owner struct {
	Name string
	// RecognisedBy and Remedy are the owner's row on the reference page.
	RecognisedBy, Remedy string

	// Kinds are the custom kinds in its chains. They are read, for their opt-out.
	Kinds []kube.Kind
	// Engine means that it reads its finished pods, which are then no pile.
	Engine bool
	Traits facts.Traits
	// Workload, if set, names the group of ownerless pods that count as one workload.
	Workload func(*corev1.Pod) string

	Runs   func(*facts.Subject) bool
	Choose func(*facts.Subject, *causes.Diagnosis) Plan
}

// Of returns what runs a pod. It needs the chain of owners, and no other facts.
func Of(s *facts.Subject) *Owner {
	return Table[slices.IndexFunc(Table, func(o *Owner) bool { return o.Runs(s) })]
}

// Known returns a kind with its resource, if it is one whose place in a chain of owners is understood.
func Known(p *policy.Policy, kind kube.Kind) (kube.Kind, bool) {
	if kind.Builtin() {
		workloads := []kube.Kind{
			kube.Pods, kube.Jobs, kube.CronJobs,
			kube.ReplicaSets, kube.Deployments, kube.StatefulSets, kube.DaemonSets,
		}
		return kind, slices.Contains(workloads, kind)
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

// Exempt reports whether an object is none of unstick's business, however it looks.
func Exempt(s *facts.Subject) bool {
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
	return s.Job != nil && !facts.JobIsOpen(s.Job)
}

// Workload returns a name that all pods and Jobs of one workload share.
func Workload(s *facts.Subject) string {
	if pod, ok := s.Object.(*corev1.Pod); ok && len(s.Owners) == 0 {
		if group := Of(s).Workload; group != nil {
			return group(pod)
		}
	}
	return strings.ToLower(s.Top().Kind) + "/" + s.Top().Name
}

// Choose returns the remedy for a diagnosis, whatever the policy makes of it.
func Choose(s *facts.Subject, d *causes.Diagnosis) Plan {
	if d.Doubt != "" {
		return explain("%s", d.Doubt)
	}
	var plan Plan
	switch {
	case d.Outlook == causes.Spent:
		plan = deleteSpent(s, d)
	case s.Pod == nil:
		plan = job.Choose(s, d)
	default:
		plan = Of(s).Choose(s, d)
	}
	if plan.Action == finding.None {
		return plan
	}
	if reason := cmp.Or(unsoundChain(s), workAtRisk(s, d)); reason != "" {
		return explain("%s", reason)
	}
	return plan
}

// unsoundChain says why an action might go unnoticed, or against an owner's opt-out.
func unsoundChain(s *facts.Subject) string {
	for _, owner := range s.Owners {
		switch {
		case !owner.Known:
			return unknownKind(owner)
		case owner.Gone && owner.Type.Builtin(), owner.Object != nil && owner.Object.GetDeletionTimestamp() != nil:
			return fmt.Sprintf("its %s %q is deleted, and the garbage collector removes what it owned", owner.Kind, owner.Name)
		}
	}
	return ""
}

// workAtRisk protects a pod whose main work runs or has succeeded, while something beside it is stuck.
func workAtRisk(s *facts.Subject, d *causes.Diagnosis) string {
	if s.Pod == nil || d.Outlook == causes.WorkFailed || d.Outlook == causes.WorkDone || d.Outlook == causes.Spent {
		return ""
	}
	// With a known sidecar stuck, any work counts. With work stuck, the other may be an unknown sidecar.
	stuck := s.Find(func(c *facts.Container) bool { return c.Name == d.Container })
	busy := s.Find(func(c *facts.Container) bool {
		matters := c.Work() && (c == s.Main() || stuck == nil || !stuck.Work()) || c.Step() && c.Running()
		return matters && c != stuck && (c.Running() || c.Succeeded())
	})
	switch {
	case busy == nil:
		return ""
	case busy.Running():
		return fmt.Sprintf("the work in container %q is running", busy.Name)
	default:
		return fmt.Sprintf("the work in container %q has succeeded", busy.Name)
	}
}

func label(s *facts.Subject, key string) string { return s.Object.GetLabels()[key] }
