package guard

import (
	"context"

	"github.com/unstick/unstick/internal/finding"
)

// weakEvidence stops at a diagnosis that its own detector is not sure of.
func weakEvidence(_ context.Context, r *request) *finding.Remedy {
	if reason := r.Diagnosis.SkipReason; reason != "" {
		return r.explain("%s", reason)
	}
	return nil
}
