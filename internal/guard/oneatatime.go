package guard

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
)

var anotherPodFirst = objection{
	guard: finding.GuardWork, rule: ruleSmallest,
	release: "mend that pod first, or delete this one by hand",
}

// oneAtATime replaces a StatefulSet's pods singly, the lowest first: its controller makes no pod
// while a lower one is unready.
func oneAtATime(_ context.Context, r *request) *finding.Remedy {
	s := r.Subject
	if r.Diagnosis.Class != analyzer.Outdated {
		return nil
	}
	ordinal := facts.Ordinal(s.Pod)
	for _, pod := range s.Siblings.Unready {
		updated := pod.Labels[appsv1.StatefulSetRevisionLabel] == s.StatefulSet.Status.UpdateRevision
		if pod.UID != s.Pod.UID && (pod.DeletionTimestamp != nil || updated || facts.Ordinal(pod) < ordinal) {
			return r.hold(anotherPodFirst, "one pod is replaced at a time, and Pod %q is not ready", pod.Name)
		}
	}
	missing := ordinal - facts.FirstOrdinal(s.StatefulSet)
	for _, pod := range s.Siblings.All {
		if facts.Ordinal(pod) < ordinal {
			missing--
		}
	}
	if missing > 0 {
		return r.hold(anotherPodFirst, "one pod is replaced at a time, and a pod before %q is missing", s.Pod.Name)
	}
	return nil
}
