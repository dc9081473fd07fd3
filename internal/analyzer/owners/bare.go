package owners

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
)

var bare = Handler{
	Name: "bare pod", RecognisedBy: "no owner", Remedy: "`fail-pod`, unless its restartPolicy is Always",
	Runs:   func(s *facts.Subject) bool { return len(s.Owners) == 0 },
	Choose: failPod,
}

// failPod is the remedy for every pod that is meant to run to completion and is watched by itself.
func failPod(s *facts.Subject, d *analyzer.Diagnosis) analyzer.Plan {
	switch {
	case s.Pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		return analyzer.NoRemedy("the pod is meant to run for ever, so nothing is waiting for it to fail")
	case d.Class == analyzer.WorkDone:
		return analyzer.NoRemedy("the work succeeded, and a pod cannot be marked so")
	}
	plan := analyzer.NewPlan(finding.FailPod, s.Pod)
	plan.Done = facts.Failing(s.Pod)
	return plan
}
