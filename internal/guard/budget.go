package guard

import (
	"context"
	"errors"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/lease"
)

// budget holds an action for which the namespace's budget has no capacity. Deleting finished pods is not counted.
func budget(ctx context.Context, r *request) *finding.Remedy {
	if r.Plan.GarbageCollect {
		return nil
	}
	stored, err := r.env.Lease(ctx)
	if stored != nil {
		err = stored.CheckBudget(r.Plan.Object.GetUID(), r.Subject.Policy.Guards.Budget)
	}
	if err == nil {
		return nil
	}
	remedy := r.planned()
	HoldUnreserved(remedy, err)
	return remedy
}

// HoldUnreserved holds an action for which no reservation could be made.
func HoldUnreserved(remedy *finding.Remedy, err error) {
	if _, spent := errors.AsType[*lease.SpentError](err); spent {
		remedy.Hold(finding.GuardBudget, err.Error())
	} else {
		remedy.Hold(finding.GuardUnknown, "no place in the budget could be reserved: "+err.Error())
	}
}
