package guard

import (
	"context"

	"github.com/unstick/unstick/internal/finding"
)

// grace waits until the cause has held for long enough.
func grace(_ context.Context, r *request) *finding.Remedy {
	nothingOldEnough := r.Plan.GarbageCollect && len(r.Plan.Delete) == 0
	if (r.Due() || r.Plan.Done) && !nothingOldEnough {
		return nil
	}
	remedy := r.explain(objection{}, "the grace has not ended")
	if remedy.Guard == "" {
		remedy.Next = r.Plan.Action
	}
	return remedy
}
