package causes

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

// symptoms lists what is reported of a pod that falls short of its spec and has no cause in the table.
// They are only explained, so they play no part in how a Job's other pods or an incident are counted.
var symptoms = []row{
	{cause: &notEnding, pod: detectNotEnding},
	{cause: &probeFailing, pod: detectProbeFailing},
	{cause: &initRunning, pod: detectInitRunning},
	{cause: &notReady, pod: detectNotReady},
}

// Symptoms lists the causes that only Symptom and Refine report.
func Symptoms() []*analyzer.CauseSpec {
	all := []*analyzer.CauseSpec{&nodeLost}
	for _, row := range symptoms {
		all = append(all, row.cause)
	}
	return all
}

// Symptom returns what is wrong with a pod in which Diagnose finds nothing, or nil if it meets its spec.
func Symptom(s *facts.Subject) *analyzer.Diagnosis {
	if s.Pod.DeletionTimestamp != nil || kube.Finished(s.Pod) {
		return nil
	}
	if d := detectAfterRestart(s); d != nil {
		return explainOnly(d, "the pod has run before")
	}
	for _, row := range symptoms {
		d := row.pod(s)
		if d == nil {
			continue
		}
		d.Cause = row.cause
		if outer := detectUnreadyOldPod(s, d); outer != nil {
			return outer
		}
		return explainOnly(d, "the pod may yet recover, and nothing shows that ending it would help")
	}
	return nil
}

func explainOnly(d *analyzer.Diagnosis, why string) *analyzer.Diagnosis {
	d.Class, d.SkipReason, d.Dependency = analyzer.NotRemediable, why, ""
	return d
}

// unreadySince returns when the pod stopped being ready, or else when it came to its node.
func unreadySince(s *facts.Subject) time.Time {
	return facts.Latest(s.NodeTime(facts.Condition(s.Pod, corev1.PodReady).LastTransitionTime), s.PlacedAt())
}
