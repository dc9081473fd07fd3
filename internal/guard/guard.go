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
	inventedSuccess,
	ownLimits,
	podFailurePolicy,
	policyAction,

	// It is not yet time, or the action is already written.
	grace,
	alreadyApplied,

	// The action is held by what was read about the workload.
	optOut,
	invalidSetting,
	ownMode,
	unreadable,
	otherPods,
	relaunchedTask,
	oneAtATime,
	oneGroupAtATime,
	failedAttempt,

	// The action is held by the state of the cluster. These make requests, the cheapest first.
	mode,
	recordedIncident,
	budget,
	concurrentFailures,
	currentIncident,
}

// Environment is what guards know beyond the verdict.
type Environment interface {
	Mode() Mode
	// Leases returns those that there are to consult: the namespace's, and then the cluster's.
	Leases(context.Context) ([]*lease.Lease, error)
	// Incident returns what the verdict's workload and many others fail on, if anything.
	Incident(context.Context, *analyzer.Verdict) (string, error)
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
		if stopped := check(ctx, r); stopped != nil {
			remedy = stopped
			break
		}
	}
	v.Finding.Remedy = *remedy
	if remedy.Status == finding.Applied {
		v.Finding.State = finding.Stuck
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
func (r *request) hold(why objection, format string, args ...any) *finding.Remedy {
	remedy := r.planned()
	why.hold(remedy, fmt.Sprintf(format, args...))
	return remedy
}

// explain drops the action. An opt-out is shown in place of any other reason.
func (r *request) explain(why objection, format string, args ...any) *finding.Remedy {
	remedy := &finding.Remedy{Action: finding.None, Reason: fmt.Sprintf(format, args...), Rule: why.rule, Release: why.release}
	if reason := optedOut(r.Subject); reason != "" {
		remedy.Guard, remedy.Reason, remedy.Rule, remedy.Release = hasOptedOut.guard, reason, hasOptedOut.rule, hasOptedOut.release
	}
	return remedy
}
