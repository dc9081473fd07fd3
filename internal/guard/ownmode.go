package guard

import (
	"context"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

var loweredMode = objection{
	guard: finding.GuardMode, rule: ruleAuthor,
	release: "remove the label or annotation",
}

// ownMode holds an action on a workload that asks to be only observed. A workload cannot raise its own mode.
func ownMode(_ context.Context, r *request) *finding.Remedy {
	for obj := range r.Subject.ChainAndNamespace() {
		if own := facts.OwnMode(obj); own != policy.Enforce {
			return r.hold(loweredMode, "%s lowers the mode with %s: %s", facts.RefOf(obj), wellknown.Mode, own)
		}
	}
	return nil
}
