package guard

import (
	"context"

	"github.com/unstick/unstick/internal/finding"
)

var onlyAGuess = objection{
	rule:    ruleGuess,
	release: "if you know better, end the workload by hand",
}

// weakEvidence stops at a diagnosis that its own detector is not sure of.
func weakEvidence(_ context.Context, r *request) *finding.Remedy {
	if reason := r.Diagnosis.SkipReason; reason != "" {
		return r.explain(onlyAGuess, "%s", reason)
	}
	return nil
}
