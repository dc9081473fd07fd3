package owners

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

var statefulSet = Owner{
	Name: "StatefulSet", RecognisedBy: "owner `StatefulSet`", Remedy: "`delete-pod` for `rollout-blocked`; `patch-template` on opt-in",
	Runs:   func(s *facts.Subject) bool { return s.OwnedBy(kube.StatefulSets) },
	Choose: chooseForStatefulSet,
}

func chooseForStatefulSet(s *facts.Subject, d *causes.Diagnosis) Plan {
	if d.Outlook != causes.Outdated {
		return replacedByTwin(s, d)
	}
	plan := on(finding.DeletePod, s.Pod)
	plan.Delete = []kube.Object{s.Pod}
	// One at a time, and the lowest first: the controller makes no pod while a lower one is unready.
	missing := facts.Ordinal(s.Pod) - facts.FirstOrdinal(s.StatefulSet)
	for member := range s.Siblings() {
		pod := member.Pod
		lower := facts.Ordinal(pod) < facts.Ordinal(s.Pod)
		unready := facts.Condition(pod, corev1.PodReady).Status != corev1.ConditionTrue
		updated := pod.Labels[appsv1.StatefulSetRevisionLabel] == s.StatefulSet.Status.UpdateRevision
		if pod.DeletionTimestamp != nil || unready && (updated || lower) {
			return plan.held(finding.GuardWork, "one pod is replaced at a time, and Pod %q is not ready", pod.Name)
		}
		if lower {
			missing--
		}
	}
	if missing > 0 {
		return plan.held(finding.GuardWork, "one pod is replaced at a time, and a pod before %q is missing", s.Pod.Name)
	}
	return plan
}
