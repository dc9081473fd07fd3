package guard

import (
	"context"
	"fmt"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

var hasOptedOut = objection{
	guard: finding.GuardOptOut, rule: ruleAuthor,
	release: "remove the label or annotation",
}

// optOut holds an action on a workload that has opted out, or that would remove something that has.
func optOut(_ context.Context, r *request) *finding.Remedy {
	s := r.Subject
	if reason := optedOut(s); reason != "" {
		return r.hold(hasOptedOut, "%s", reason)
	}
	for _, obj := range s.Related {
		if facts.Protected(obj) {
			return r.hold(hasOptedOut, "%s has opted out", facts.RefOf(obj))
		}
	}
	if pod := s.Other(s.Siblings.Protected); pod != nil && endsJob(r) {
		return r.hold(hasOptedOut, "failing the Job would remove Pod %q, which has opted out", pod.Name)
	}
	return nil
}

// optedOut says which of an object, its owners and its Namespace has opted out, if any has.
func optedOut(s *facts.Subject) string {
	for obj := range s.ChainAndNamespace() {
		if facts.OptedOut(obj) {
			return fmt.Sprintf("%s has opted out with %s", facts.RefOf(obj), wellknown.Ignore)
		}
		if facts.OwnMode(obj) == policy.Off {
			return fmt.Sprintf("%s has opted out with %s: off", facts.RefOf(obj), wellknown.Mode)
		}
	}
	return ""
}
