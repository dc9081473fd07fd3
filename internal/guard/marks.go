package guard

import (
	"context"

	"github.com/unstick/unstick/internal/finding"
)

var badMark = objection{
	guard: finding.GuardUnknown, rule: ruleAuthor,
	release: "correct or remove the mark",
}

// unreadableMark holds an action on a workload with a mark that may have been meant to prevent or delay it.
func unreadableMark(_ context.Context, r *request) *finding.Remedy {
	if err := r.Subject.MarkError(); err != nil {
		return r.hold(badMark, "%s", err)
	}
	return nil
}
