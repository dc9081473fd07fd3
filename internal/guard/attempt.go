package guard

import (
	"context"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// failedAttempt stands in for reading a Secret or asking a registry, which unstick never does:
// Kubernetes must have tried again, and failed, after the grace ended and not long ago.
func failedAttempt(_ context.Context, r *request) *finding.Remedy {
	s, attempt := r.Subject, r.Diagnosis.LastAttempt
	switch {
	case attempt == nil:
		return nil
	case attempt.Recovering != "":
		return r.hold(finding.GuardUnconfirmed, "%s", attempt.Recovering)
	case s.NoEvents:
		return nil // The status in a file supports a plan, and nothing acts on a file.
	case attempt.At.Before(r.Finding.Due):
		return r.hold(finding.GuardUnconfirmed, "Kubernetes has not repeated its complaint since the grace ended")
	case s.Now.Sub(attempt.At) > time.Duration(s.Policy.Guards.ComplaintWithin):
		return r.hold(finding.GuardUnconfirmed, "Kubernetes has not repeated its complaint for %s", text.Span(s.Now.Sub(attempt.At)))
	default:
		return nil
	}
}
