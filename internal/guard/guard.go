// Package guard holds every reason not to act, one in each file, and the order in which they are asked.
// Guards only read.
package guard

import (
	"context"
	"fmt"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/lease"
)

// guards is asked in order, and the first that objects decides.
var guards = []func(context.Context, *request) *finding.Remedy{
	// No action is right, and the finding is only explained.
	weakEvidence,
	noRemedy,
	ownerChain,
	runningWork,
	policyAction,

	// It is not yet time, or the action is already written.
	grace,
	alreadyApplied,

	// The action is held by what was read about the workload.
	optOut,
	unreadable,
	otherPods,
	oneAtATime,
	oneGroupAtATime,
	failedAttempt,

	// The action is held by the state of the namespace. These make requests, the cheapest first.
	mode,
	recordedIncident,
	budget,
	countedIncident,
}

// Environment is what guards know beyond the verdict.
type Environment interface {
	Mode() Mode
	// Lease returns nil and no error where there is none to consult.
	Lease(context.Context) (*lease.Lease, error)
	// Incident returns the incident that the verdict is part of, or nil.
	Incident(context.Context, *analyzer.Verdict) (*finding.Incident, error)
}

type request struct {
	*analyzer.Verdict
	env Environment
}

// Apply gives a verdict's finding its remedy: planned if no guard objects, and otherwise what the first one says.
func Apply(ctx context.Context, env Environment, v *analyzer.Verdict) {
	r := &request{Verdict: v, env: env}
	remedy := r.planned()
	for _, check := range guards {
		if objection := check(ctx, r); objection != nil {
			remedy = objection
			break
		}
	}
	v.Finding.Remedy = *remedy
	if remedy.Status == finding.Applied {
		v.Finding.State = finding.Stuck
	}
	if remedy.Guard == finding.GuardIncident {
		v.Finding.Incident = v.Diagnosis.Dependency
	}
}

func (r *request) planned() *finding.Remedy {
	remedy := &finding.Remedy{Action: r.Plan.Action, Status: finding.Planned, Target: new(r.Plan.Target)}
	switch {
	case r.Plan.Deadline:
		remedy.Step = "deadline"
	case r.Plan.GarbageCollect && r.Subject.Pod == nil && len(r.Plan.Delete) > 0:
		remedy.Step = "from " + r.Plan.Delete[0].GetName()
	}
	return remedy
}

// hold keeps the action, which may be carried out once the reason has gone.
func (r *request) hold(guard finding.Guard, format string, args ...any) *finding.Remedy {
	remedy := r.planned()
	remedy.Hold(guard, fmt.Sprintf(format, args...))
	return remedy
}

// explain drops the action. An opt-out is shown in place of any other reason.
func (r *request) explain(format string, args ...any) *finding.Remedy {
	if reason := optedOut(r.Subject); reason != "" {
		return &finding.Remedy{Action: finding.None, Guard: finding.GuardOptOut, Reason: reason}
	}
	return &finding.Remedy{Action: finding.None, Reason: fmt.Sprintf(format, args...)}
}
