package guard

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
)

var againstFailurePolicy = objection{
	rule:    ruleAuthor,
	release: "change the rule, for instance by giving it a containerName, or delete the Job by hand",
}

// podFailurePolicy stops an action that would overrule a Job's podFailurePolicy, or set off another of its rules.
func podFailurePolicy(_ context.Context, r *request) *finding.Remedy {
	s, config := r.Subject, r.Diagnosis.Cause.Config
	if r.Plan.Done || r.Plan.Action != finding.FailJob && r.Plan.Action != finding.FailPod {
		return nil
	}
	own := s.FailureRule(config, false)
	if own != nil && own.Action == batchv1.PodFailurePolicyActionIgnore && r.Diagnosis.Class != analyzer.WorkFailed {
		return r.explain(againstFailurePolicy, "the Job's podFailurePolicy ignores this failure, and would only replace the pod")
	}
	if r.Plan.Action != finding.FailPod {
		return nil
	}
	// A pod that never started may be replaced without being counted; work that has failed must get its own rule.
	killed := facts.RuleAction(s.FailureRule(config, true))
	harmless := killed == batchv1.PodFailurePolicyActionIgnore && r.Diagnosis.Class != analyzer.WorkFailed
	// Nor does it lose anything with its retries, if each would meet the same cause.
	harmless = harmless || own == nil && r.Diagnosis.Class == analyzer.Blocked && !r.Diagnosis.NodeLocal
	if killed != facts.RuleAction(own) && !harmless {
		return r.explain(againstFailurePolicy,
			"ending the pod would give its other containers an exit code for which the Job's podFailurePolicy says %s", killed)
	}
	return nil
}
