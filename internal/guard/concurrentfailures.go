package guard

import (
	"cmp"
	"context"
	"slices"

	"github.com/unstick/unstick/internal/finding"
)

// concurrentFailures keeps replicas that each fail one pod of a Job from together using its last retry beside running work.
// The namespace's Lease puts their reservations in order, and each counts those before its own.
func concurrentFailures(ctx context.Context, r *request) *finding.Remedy {
	s := r.Subject
	working := cmp.Or(s.Other(s.Siblings.Working), s.Siblings.Busy)
	if s.Job == nil || r.Plan.Action != finding.FailPod || working == nil {
		return nil
	}
	// The budget reports a Lease that cannot be read.
	leases, _ := r.env.Leases(ctx)
	if len(leases) == 0 {
		return nil
	}
	left, ahead := s.RetriesLeft(r.Diagnosis.Cause.Config), leases[0].ReservedBefore(s.Pod.UID, s.Policy)
	for _, uid := range slices.Compact(slices.Sorted(slices.Values(ahead))) {
		if s.Siblings.NotEnding(uid) {
			left--
		}
	}
	if left <= 0 {
		return r.hold(workInJob, "another pod is being failed, and one more could end the Job while Pod %q is running work", working.Name)
	}
	return nil
}
