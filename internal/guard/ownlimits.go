package guard

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
)

var underOwnLimit = objection{
	rule:    ruleAuthor,
	release: "lower that limit, or delete the workload by hand",
}

// ownLimits leaves a crash loop to the deadline or the retry limit that its author has set.
func ownLimits(_ context.Context, r *request) *finding.Remedy {
	s := r.Subject
	if r.Diagnosis.Class != analyzer.Crashing || r.Plan.Done || r.Plan.Action == finding.PatchTemplate {
		return nil
	}
	const endsByItself = 10
	switch {
	case s.Job != nil && s.Pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure && facts.BackoffLimit(s.Job) <= endsByItself:
		return r.explain(underOwnLimit, "the Job's own backoffLimit of %d will end it", facts.BackoffLimit(s.Job))
	case s.Job != nil && s.Job.Spec.ActiveDeadlineSeconds != nil && !r.Plan.Deadline:
		return r.explain(underOwnLimit, "the Job's own activeDeadlineSeconds of %d will end it", *s.Job.Spec.ActiveDeadlineSeconds)
	case s.Pod.Spec.ActiveDeadlineSeconds != nil:
		return r.explain(underOwnLimit, "the pod's own activeDeadlineSeconds of %d will end it", *s.Pod.Spec.ActiveDeadlineSeconds)
	default:
		return nil
	}
}
