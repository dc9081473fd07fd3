package guard

import (
	"context"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

var notKnown = objection{
	guard: finding.GuardUnknown, rule: ruleGuess,
	release: "let unstick read what is missing; it goes on by itself once it can",
}

// unreadable holds an action for which something could not be read, or is not in the input.
func unreadable(_ context.Context, r *request) *finding.Remedy {
	s := r.Subject
	jobOmitted := s.Job == nil && s.OwnedBy(kube.Jobs)
	switch {
	case len(s.Unreadable) > 0:
		return r.hold(notKnown, "%s", s.Unreadable[0])
	case s.FromText != "":
		return r.hold(notKnown, "%s", s.FromText)
	case jobOmitted && r.Plan.Action == finding.CompleteJob:
		return r.hold(notKnown, "it is not known how many completions the Job needs")
	case jobOmitted && r.Plan.Action == finding.FailJob && r.Diagnosis.Class == analyzer.Crashing:
		return r.hold(notKnown, "it is not known whether the Job's own backoffLimit will end it")
	default:
		return nil
	}
}

// HoldUnread holds an action whose object could not be evaluated again.
func HoldUnread(remedy *finding.Remedy, problem string) { notKnown.hold(remedy, problem) }
