package guard

import (
	"context"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

var onlyExplained = objection{
	rule:    ruleAuthor,
	release: "set the cause's action to remedy in the policy",
}

// policyAction stops at a cause that the policy only explains.
func policyAction(_ context.Context, r *request) *finding.Remedy {
	cause := r.Finding.Cause
	if r.Subject.Settings(cause).Action != policy.Explain || r.Plan.Done || r.Plan.Superseded {
		return nil
	}
	return r.explain(onlyExplained, "the policy only explains this cause; causes.%s.action: remedy would lead to %s", cause, r.Plan.Action)
}
