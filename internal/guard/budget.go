package guard

import (
	"cmp"
	"context"
	"errors"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/lease"
)

var budgetSpent = objection{
	guard: finding.GuardBudget, rule: ruleOutage,
	release: "wait until then, run unstick approve, or raise guards.budget or guards.clusterBudget in the policy",
}

// budget holds an action for which the namespace's budget, or the cluster's, has no capacity.
// Deleting finished pods is not counted, nor what a person has approved.
func budget(ctx context.Context, r *request) *finding.Remedy {
	if r.Plan.GarbageCollect || r.ApprovedBy != "" {
		return nil
	}
	leases, err := r.env.Leases(ctx)
	for _, stored := range leases {
		err = cmp.Or(err, stored.CheckBudget(r.Plan.Object.GetUID(), r.Subject.Policy))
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
		budgetSpent.hold(remedy, err.Error())
	} else {
		notKnown.hold(remedy, "no place in the budget could be reserved: "+err.Error())
	}
}
