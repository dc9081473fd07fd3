package facts

import (
	"cmp"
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
func (s *Subject) LastRetry(configIssue bool) bool {
	if RuleAction(s.FailureRule(configIssue, true)) == batchv1.PodFailurePolicyActionFailJob {
		return true
	}
	spec, status := &s.Job.Spec, &s.Job.Status
	failures := status.Failed + 1 + int32(len(s.Siblings.Ending))
	if status.UncountedTerminatedPods != nil {
		failures += int32(len(status.UncountedTerminatedPods.Failed))
	}
	// Each failed index has had at least one failed pod.
	return failures > BackoffLimit(s.Job) || spec.MaxFailedIndexes != nil && failures > *spec.MaxFailedIndexes
}

// Succeeded returns how many of a Job's pods have succeeded, those that it is still counting included.
func Succeeded(job *batchv1.Job) int32 {
	if uncounted := job.Status.UncountedTerminatedPods; uncounted != nil {
		return job.Status.Succeeded + int32(len(uncounted.Succeeded))
	}
	return job.Status.Succeeded
}

// IsRetry reports whether the pod took the place of one that unstick failed for this cause.
func (s *Subject) IsRetry(cause finding.Cause) bool {
	// The Job controller waits at most six minutes before it replaces a pod.
	const replacedWithin = 10 * time.Minute
	return slices.ContainsFunc(s.Siblings.Remedied, func(earlier *corev1.Pod) bool {
		gap := s.Pod.CreationTimestamp.Sub(ActedAt(earlier))
		return earlier.Annotations[wellknown.Cause] == string(cause) && CompletionIndex(earlier) == CompletionIndex(s.Pod) &&
			gap >= 0 && gap <= replacedWithin
	})
}

// CompletionIndex returns the index of an Indexed Job's pod, and nothing for any other.
func CompletionIndex(pod *corev1.Pod) string {
	return cmp.Or(pod.Annotations[batchv1.JobCompletionIndexAnnotation], pod.Labels[batchv1.JobCompletionIndexAnnotation])
}

// QueueDrained reports whether a Job of a work queue has had the one success that completes it once its other pods end.
func QueueDrained(job *batchv1.Job) bool {
	return job.Spec.Completions == nil && ptr.Deref(job.Spec.Parallelism, 1) > 1 && Succeeded(job) > 0
}
