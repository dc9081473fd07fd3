package guard

import (
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
)

// otherPods holds an action that could end a Job while another of its pods works, or is about to.
func otherPods(_ context.Context, r *request) *finding.Remedy {
	s := r.Subject
	if s.Job == nil || s.Pod == nil {
		return nil
	}
	if working := s.Other(s.Siblings.Working); working != nil && r.Plan.Action == finding.FailPod && lastRetry(s) {
		return r.hold(finding.GuardWork, "one more failure could end the Job while Pod %q is running work", working.Name)
	}
	// Waiting for a mount and pulling an image look alike in the status, until the sandbox is up.
	ahead := s.Siblings.Starting
	if s.OnNode() && s.Find(func(c *facts.Container) bool { return c.Started() || !facts.OrdinaryWait(c.Waiting()) }) == nil {
		ahead = s.Siblings.Sandboxed
	}
	if starting := s.Other(ahead); starting != nil && r.Plan.Action == finding.FailJob {
		return r.hold(finding.GuardWork, "Pod %q of the same Job may be about to start", starting.Name)
	}
	return nil
}

// lastRetry reports whether failing one more pod could make the Job fail, and remove the others.
func lastRetry(s *facts.Subject) bool {
	spec, status := &s.Job.Spec, &s.Job.Status
	failures := status.Failed + 1 + int32(len(s.Siblings.Ending))
	if status.UncountedTerminatedPods != nil {
		failures += int32(len(status.UncountedTerminatedPods.Failed))
	}
	failsJob := func(rule batchv1.PodFailurePolicyRule) bool {
		return rule.Action == batchv1.PodFailurePolicyActionFailJob
	}
	if spec.PodFailurePolicy != nil && slices.ContainsFunc(spec.PodFailurePolicy.Rules, failsJob) {
		return true
	}
	// Each failed index has had at least one failed pod.
	return failures > facts.BackoffLimit(s.Job) || spec.MaxFailedIndexes != nil && failures > *spec.MaxFailedIndexes
}
