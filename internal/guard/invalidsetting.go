package guard

import (
	"context"

	"github.com/unstick/unstick/internal/finding"
)

var badSetting = objection{
	guard: finding.GuardUnknown, rule: ruleAuthor,
	release: "correct or remove the label or annotation",
}

// invalidSetting holds an action on a workload with an invalid label or annotation for unstick,
// which may have been meant to prevent or delay it.
func invalidSetting(_ context.Context, r *request) *finding.Remedy {
	if err := r.Subject.InvalidSetting(); err != nil {
		return r.hold(badSetting, "%s", err)
	}
	return nil
}
