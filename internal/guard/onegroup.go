package guard

import (
	"context"

	"github.com/unstick/unstick/internal/finding"
)

var anotherGroupFirst = objection{
	guard: finding.GuardWork, rule: ruleSmallest,
	release: "wait until that process group has left the cluster's status",
}

// oneGroupAtATime removes a database's process groups singly, so that its health is read afresh after each.
func oneGroupAtATime(_ context.Context, r *request) *finding.Remedy {
	if r.Plan.AfterGroup == "" {
		return nil
	}
	return r.hold(anotherGroupFirst,
		"one process group of a cluster is removed at a time; this one follows once the operator has dropped %q "+
			"from the cluster's status, so check that the operator runs", r.Plan.AfterGroup)
}
