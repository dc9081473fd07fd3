package guard

import (
	"context"
	"time"

	"github.com/unstick/unstick/internal/finding"
)

// recordedIncident holds a workload that was part of an incident, although others may have recovered since.
func recordedIncident(ctx context.Context, r *request) *finding.Remedy {
	if !mayBeInIncident(r) {
		return nil
	}
	// The budget reports a Lease that cannot be read.
	if stored, _ := r.env.Lease(ctx); stored != nil && stored.InIncident(r.Diagnosis.Dependency, r.Finding.Since) {
		return holdForIncident(r)
	}
	return nil
}

// countedIncident holds an action while many workloads fail on the same thing: someone may be mending it.
func countedIncident(ctx context.Context, r *request) *finding.Remedy {
	if !mayBeInIncident(r) {
		return nil
	}
	switch found, err := r.env.Incident(ctx, r.Verdict); {
	case err != nil:
		return r.hold(finding.GuardUnknown, "an outage cannot be ruled out: %s", err)
	case found != nil:
		return holdForIncident(r)
	default:
		return nil
	}
}

func mayBeInIncident(r *request) bool {
	return r.Diagnosis.Dependency != "" && r.Subject.Now.Before(holdEnds(r))
}

func holdEnds(r *request) time.Time {
	return r.Finding.Since.Add(time.Duration(r.Subject.Policy.Guards.SharedCause.Hold))
}

func holdForIncident(r *request) *finding.Remedy {
	return r.hold(finding.GuardIncident, "many workloads fail on %s, so remedies wait until %s",
		r.Diagnosis.Dependency, holdEnds(r).Format(time.RFC3339))
}
