package guard

import (
	"context"
	"time"

	"github.com/unstick/unstick/internal/finding"
)

var awaitsAttempt = objection{
	guard: finding.GuardUnconfirmed, rule: ruleAttempt,
	release: "wait for the next attempt to fail, which takes up to 5 minutes, or end the workload by hand",
}

// failedAttempt stands in for reading a Secret or asking a registry, which unstick never does:
// Kubernetes must have tried again, and failed, after the grace ended, and must not be trying now.
func failedAttempt(_ context.Context, r *request) *finding.Remedy {
	s, attempt := r.Subject, r.Diagnosis.LastAttempt
	// The status in a file supports a plan, and nothing acts on a file.
	if attempt == nil || s.NoEvents && attempt.Recovering == "" {
		return nil
	}
	if doubt := attempt.Doubt(r.Finding.Due, s.Now, time.Duration(s.Policy.Guards.ComplaintWithin)); doubt != "" {
		return r.hold(awaitsAttempt, "%s", doubt)
	}
	return nil
}
