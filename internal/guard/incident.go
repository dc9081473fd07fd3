package guard

import (
	"context"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/incident"
)

var inOutage = objection{
	guard: finding.GuardIncident, rule: ruleOutage,
	release: "mend what they fail on and they go on by themselves; or run unstick approve, or shorten guards.sharedCause.hold in the policy",
}

// recordedIncident holds a workload that is known to be part of an incident, although others may have recovered since.
func recordedIncident(ctx context.Context, r *request) *finding.Remedy {
	member := incident.MemberOf(r.Subject, r.Diagnosis)
	if !mayBeHeld(r, member) {
		return nil
	}
	if r.Finding.Incident != "" {
		return holdForIncident(r, r.Finding.Incident)
	}
	// The budget reports a Lease that cannot be read.
	leases, _ := r.env.Leases(ctx)
	for _, stored := range leases {
		if dependency := member.RecordedOn(stored); dependency != "" {
			return holdForIncident(r, dependency)
		}
	}
	return nil
}

// currentIncident holds an action while many workloads fail on the same thing: someone may be mending it.
func currentIncident(ctx context.Context, r *request) *finding.Remedy {
	if !mayBeHeld(r, incident.MemberOf(r.Subject, r.Diagnosis)) {
		return nil
	}
	switch dependency, err := r.env.Incident(ctx, r.Verdict); {
	case err != nil:
		return r.hold(notKnown, "an outage cannot be ruled out: %s", err)
	case dependency != "":
		return holdForIncident(r, dependency)
	default:
		return nil
	}
}

func mayBeHeld(r *request, member incident.Member) bool {
	return r.ApprovedBy == "" && len(member.Dependencies) > 0 && r.Subject.Now.Before(holdEnds(r))
}

func holdEnds(r *request) time.Time {
	return incident.StuckSince(r.Subject, r.Diagnosis).Add(time.Duration(r.Subject.Policy.Guards.SharedCause.Hold))
}

func holdForIncident(r *request, dependency string) *finding.Remedy {
	r.Finding.Incident = dependency
	return r.hold(inOutage, "many workloads fail on %s, so remedies wait until %s", dependency, holdEnds(r).Format(time.RFC3339))
}
