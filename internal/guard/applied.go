package guard

import (
	"context"

	"github.com/unstick/unstick/internal/finding"
)

// alreadyApplied stops an action that is written and has yet to take effect.
func alreadyApplied(_ context.Context, r *request) *finding.Remedy {
	if !r.Plan.Done {
		return nil
	}
	remedy := r.planned()
	remedy.Status = finding.Applied
	return remedy
}
