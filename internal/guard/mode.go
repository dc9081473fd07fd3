package guard

import (
	"context"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

var notEnforced = objection{
	guard: finding.GuardMode, rule: ruleAuthor,
	release: "label the Namespace unstick/mode=enforce, or run unstick approve",
}

var stopped = objection{
	guard: finding.GuardMode, rule: ruleSwitch,
	release: "set maxMode: enforce in the policy",
}

// mode holds every action in a namespace that is not enforced.
func mode(_ context.Context, r *request) *finding.Remedy {
	if current := r.env.Mode(); current.Mode != policy.Enforce {
		why := notEnforced
		if current.capped {
			why = stopped
		}
		return r.hold(why, "%s", current.Why)
	}
	return nil
}

// HoldStopped holds an action that the stop switch has cut short.
func HoldStopped(remedy *finding.Remedy, err error) { stopped.hold(remedy, err.Error()) }
