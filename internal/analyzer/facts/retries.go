package facts

import (
	"cmp"
	"math"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/wellknown"
)

// ConfigIssue is the pod condition that Kubernetes' documentation has a podFailurePolicy match.
const ConfigIssue = "ConfigIssue"

// killedCodes are how a container ends when its pod is failed. The kubelet gives the first to one that never started.
var killedCodes = []int32{137, 143}

// FailureRule returns the first rule of the Job's podFailurePolicy that the pod would match as a failed one, or nil.
// It may be given the condition ConfigIssue, and the exit codes that killing it would add.
func (s *Subject) FailureRule(configIssue, killed bool) *batchv1.PodFailurePolicyRule {
	if s.Job == nil || s.Job.Spec.PodFailurePolicy == nil {
		return nil
	}
	rules := s.Job.Spec.PodFailurePolicy.Rules
	for i, rule := range rules {
		for _, pattern := range rule.OnPodConditions {
			status := cmp.Or(pattern.Status, corev1.ConditionTrue)
			added := configIssue && pattern.Type == ConfigIssue && status == corev1.ConditionTrue
			if added || s.Pod != nil && Condition(s.Pod, pattern.Type).Status == status {
				return &rules[i]
			}
		}
		if rule.OnExitCodes != nil && s.Find(func(c *Container) bool { return s.exitMatches(c, rule.OnExitCodes, killed) }) != nil {
			return &rules[i]
		}
	}
	return nil
}

func (s *Subject) exitMatches(c *Container, on *batchv1.PodFailurePolicyOnExitCodesRequirement, killed bool) bool {
	var codes []int32
	switch exit := c.Status.State.Terminated; {
	case ptr.Deref(on.ContainerName, c.Name) != c.Name:
	case exit != nil:
		codes = []int32{exit.ExitCode}
	case killed && c.Running():
		codes = killedCodes
	case killed && s.OnNode():
		codes = killedCodes[:1]
	}
	return slices.ContainsFunc(codes, func(code int32) bool {
		return code != 0 && slices.Contains(on.Values, code) == (on.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn)
	})
}

// RuleAction returns what a rule does. Where none matches, a failure is counted.
func RuleAction(rule *batchv1.PodFailurePolicyRule) batchv1.PodFailurePolicyAction {
	if rule == nil {
		return batchv1.PodFailurePolicyActionCount
	}
	return rule.Action
}

// LastRetry reports whether failing the pod could make its Job fail, and so remove the other pods.
func (s *Subject) LastRetry(configIssue bool) bool { return s.RetriesLeft(configIssue) <= 0 }

// RetriesLeft returns how many pods like this one can surely fail without failing the Job.
func (s *Subject) RetriesLeft(configIssue bool) int {
	if RuleAction(s.FailureRule(configIssue, true)) == batchv1.PodFailurePolicyActionFailJob {
		return 0
	}
	spec, status := &s.Job.Spec, &s.Job.Status
	failures := int(status.Failed) + len(s.Siblings.Ending) + s.JustEnded()
	if status.UncountedTerminatedPods != nil {
		failures += len(status.UncountedTerminatedPods.Failed)
	}
	// Each failed index has had at least one failed pod.
	return int(min(BackoffLimit(s.Job), ptr.Deref(spec.MaxFailedIndexes, math.MaxInt32))) - failures
}

// JustEnded returns how many pods have ended that the Job's status still counts as active.
func (s *Subject) JustEnded() int {
	if len(s.Siblings.All) == 0 {
		return 0 // They were not listed.
	}
	return max(int(s.Job.Status.Active)-len(s.Siblings.All), 0)
}

// The Job controller's pause before it replaces a failed pod doubles from the first to the longest.
const firstJobBackOff, longestJobBackOff = 10 * time.Second, 10 * time.Minute

// BackOffAfter returns a pause that doubles with each failure, from the first to the longest.
func BackOffAfter(failures int, first, longest time.Duration) time.Duration {
	return min(first<<min(max(failures-1, 0), 16), longest)
}

// MayCreatePod reports whether a Job's controller may not have come to its next pod yet.
// Once it has had the time, something else keeps that pod away, such as a quota.
func (s *Subject) MayCreatePod() bool {
	const reactsWithin = time.Minute
	changed, pause := ChangedAt(s.Job, "status"), reactsWithin
	if failed := s.Job.Status.Failed; failed > 0 {
		pause += BackOffAfter(int(failed), firstJobBackOff, longestJobBackOff)
	}
	return changed.IsZero() || s.Now.Sub(changed) < pause
}

// Predecessor returns the pod whose place this one took after unstick failed it for this cause, or nil.
func (s *Subject) Predecessor(cause finding.Cause) *corev1.Pod {
	// The failed pod has to stop before the controller's back-off begins.
	const replacedWithin = longestJobBackOff + 5*time.Minute
	if s.Pod == nil {
		return nil
	}
	index := CompletionIndex(s.Pod)
	for _, earlier := range s.Siblings.remedied[index] {
		gap := s.Pod.CreationTimestamp.Sub(earlier.actedAt)
		follows := gap >= 0 && gap <= replacedWithin
		// Without indexes any later pod is the retry, and one that has succeeded shows that a retry can.
		retryWorked := index == "" && !s.Siblings.NewestSucceeded.Before(earlier.actedAt)
		if follows && !retryWorked && earlier.Annotations[wellknown.Cause] == string(cause) {
			return earlier.Pod
		}
	}
	return nil
}
