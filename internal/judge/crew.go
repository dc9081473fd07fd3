package judge

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
)

// crew is the unfinished pods of one Job or StatefulSet.
type crew struct {
	members []facts.Member
	err     error
}

func hasCrew(s *facts.Subject) bool {
	return s.OwnedBy(kube.Jobs) || s.OwnedBy(kube.StatefulSets)
}

// mayHaveSiblings saves a list for the common Job of one pod. The last look lists them regardless.
func mayHaveSiblings(s *facts.Subject) bool {
	return s.Job == nil || s.Job.Status.Active > 1 || ptr.Deref(s.Job.Spec.Parallelism, 1) > 1
}

// crew reads the crew once for a scope, and notes on the subject if that failed.
func (in *Scope) crew(ctx context.Context, s *facts.Subject) crew {
	query := kube.Query{Namespace: in.Namespace, Owner: s.Object.GetUID(), Unfinished: true}
	if s.Pod != nil {
		query.Owner = s.Owners[0].UID
	}
	found, ok := in.crews[query.Owner]
	if !ok && query.Owner != "" {
		// The selector only spares the API server some work; the owner's UID decides.
		if selector := selectorOf(s); selector != nil && !in.cheap {
			query.Labels, _ = metav1.LabelSelectorAsSelector(selector)
		}
		var pods []*corev1.Pod
		pods, found.err = kube.List[*corev1.Pod](ctx, in.Reader, kube.Pods, query)
		for _, pod := range pods {
			found.members = append(found.members, member(s, pod))
		}
		in.crews[query.Owner] = found
	}
	if kube.Unreadable(found.err) {
		s.Note(found.err)
	}
	return found
}

func selectorOf(s *facts.Subject) *metav1.LabelSelector {
	switch {
	case s.Job != nil:
		return s.Job.Spec.Selector
	case s.StatefulSet != nil:
		return s.StatefulSet.Spec.Selector
	default:
		return nil
	}
}

// member judges a sibling by its status alone.
func member(of *facts.Subject, pod *corev1.Pod) facts.Member {
	s := (&facts.Subject{Now: of.Now, Policy: of.Policy, Owners: of.Owners}).WithPod(pod, facts.Traits{})
	d := causes.Diagnose(s)
	troubled := d != nil && d.Name != messages.NotStarting && pod.DeletionTimestamp == nil
	busy := s.Find(func(c *facts.Container) bool {
		// An init container that waits for what cannot come is not at work.
		waitsInVain := troubled && c.Step() && d.Container == c.Name && d.Outlook == causes.Blocked && d.Doubt == ""
		return (c.Work() || c.Step()) && c.Running() && !waitsInVain
	})
	// A pod whose work is done and uncounted has as much to lose as one that is running.
	done := troubled && d.Outlook == causes.WorkDone
	return facts.Member{
		Pod: pod, Troubled: troubled, OptedOut: facts.OptedOut(pod),
		Working: (busy != nil || done) && pod.DeletionTimestamp == nil,
	}
}

// withFreshCrew judges the case again with its pods as they are now. A write to a Job cannot
// be made conditional on its pods, so this is the last read before one.
func (c *Case) withFreshCrew(ctx context.Context, in *Scope) *Case {
	s := new(*c.Subject)
	crew := in.crew(ctx, s)
	s.Crew, s.Now = crew.members, in.Reader.Now()
	if s.Pod != nil && crew.err == nil {
		i := slices.IndexFunc(crew.members, func(m facts.Member) bool { return m.Pod.UID == s.Pod.UID })
		if i < 0 {
			return nil
		}
		s = s.WithPod(crew.members[i].Pod, s.Traits)
	}
	d := causes.Diagnose(s)
	if d == nil || d.Cause != c.Diagnosis.Cause || d.Absent != c.Diagnosis.Absent {
		return nil
	}
	return Decide(s, d, owners.Choose(s, d))
}
