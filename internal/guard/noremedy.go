package guard

import (
	"context"

	"github.com/unstick/unstick/internal/finding"
)

// noRemedy stops where the owner would notice no action, or would only make the same pod again.
func noRemedy(_ context.Context, r *request) *finding.Remedy {
	if r.Plan.Action == finding.None {
		return r.explain(objection{}, "%s", r.Plan.Reason)
	}
	return nil
}
