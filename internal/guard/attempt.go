package guard

import (
	"context"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

var awaitsAttempt = objection{
	guard: finding.GuardUnconfirmed, rule: ruleAttempt,
	release: "wait for the next attempt to fail, which takes up to 5 minutes, or end the workload by hand",
}

// failedAttempt stands in for reading a Secret or asking a registry, which unstick never does:
// Kubernetes must have tried again, and failed, after the grace ended, and must not be trying now.
func failedAttempt(_ context.Context, r *request) *finding.Remedy {
	s, attempt := r.Subject, r.Diagnosis.LastAttempt
	switch {
	case attempt == nil:
		return nil
	case attempt.Recovering != "":
		return r.hold(awaitsAttempt, "%s", attempt.Recovering)
	case s.NoEvents:
		return nil // The status in a file supports a plan, and nothing acts on a file.
	case attempt.At.Before(r.Finding.Due):
		return r.hold(awaitsAttempt, "no attempt is known to have failed since the grace ended")
	case s.Now.Sub(attempt.At) > time.Duration(s.Policy.Guards.ComplaintWithin):
		return r.hold(awaitsAttempt, "no attempt is known to have failed for %s", text.Span(s.Now.Sub(attempt.At)))
	case !attempt.Next.IsZero() && !s.Now.Before(attempt.Next):
		return r.hold(awaitsAttempt, "the back-off after the last failure has ended, so another attempt may be under way")
	default:
		return nil
	}
}
