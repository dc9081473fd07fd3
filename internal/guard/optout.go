package guard

import (
	"context"
	"fmt"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/wellknown"
)

// optOut holds an action on a workload that has opted out, or that would remove something that has.
func optOut(_ context.Context, r *request) *finding.Remedy {
	s := r.Subject
	if reason := optedOut(s); reason != "" {
		return r.hold(finding.GuardOptOut, "%s", reason)
	}
	for _, obj := range s.Related {
		if facts.OptedOut(obj) {
			return r.hold(finding.GuardOptOut, "%s has opted out", facts.RefOf(obj))
		}
	}
	if pod := s.Other(s.Siblings.OptedOut); pod != nil && r.Plan.Action == finding.FailJob {
		return r.hold(finding.GuardOptOut, "failing the Job would remove Pod %q, which has opted out", pod.Name)
	}
	return nil
}

// optedOut says which of an object and its owners has opted out, if any has.
func optedOut(s *facts.Subject) string {
	for obj := range s.Chain() {
		if facts.OptedOut(obj) {
			return fmt.Sprintf("%s has opted out with %s", facts.RefOf(obj), wellknown.Ignore)
		}
	}
	return ""
}
