package facts

import (
	"cmp"
	"slices"
	_ "time/tzdata" // A CronJob may name any time zone, and a static image has no zone files.

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/wellknown"
)

// JobCondition returns a Job's condition if it is true.
func JobCondition(job *batchv1.Job, names ...batchv1.JobConditionType) *batchv1.JobCondition {
	for i, condition := range job.Status.Conditions {
		if condition.Status == corev1.ConditionTrue && slices.Contains(names, condition.Type) {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}

// EndingCondition returns the condition that tells the Job controller to end a Job, if there is one.
func EndingCondition(job *batchv1.Job) *batchv1.JobCondition {
	return JobCondition(job, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet)
}

// JobSuspendedOrExternal reports whether a Job is suspended, or run by another controller than the built-in one.
func JobSuspendedOrExternal(job *batchv1.Job) bool {
	return ptr.Deref(job.Spec.Suspend, false) || ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName
}

// JobActive reports whether a Job is unstick's to evaluate: it is not suspended, external,
// finished, or being ended by anyone else.
func JobActive(job *batchv1.Job) bool {
	return job.DeletionTimestamp == nil && !JobSuspendedOrExternal(job) &&
		JobCondition(job, batchv1.JobComplete, batchv1.JobFailed) == nil &&
		(EndingCondition(job) == nil || job.Annotations[wellknown.ActedAt] != "")
}

// BackoffLimit returns how many failures a Job tolerates.
func BackoffLimit(job *batchv1.Job) int32 {
	const kubernetesDefault = 6
	return ptr.Deref(job.Spec.BackoffLimit, kubernetesDefault)
}

// Succeeded returns how many of a Job's pods have succeeded, those that it is still counting included.
func Succeeded(job *batchv1.Job) int32 {
	if uncounted := job.Status.UncountedTerminatedPods; uncounted != nil {
		return job.Status.Succeeded + int32(len(uncounted.Succeeded))
	}
	return job.Status.Succeeded
}

// CompletionIndex returns the index of an Indexed Job's pod, and nothing for any other.
func CompletionIndex(pod *corev1.Pod) string {
	return cmp.Or(pod.Annotations[batchv1.JobCompletionIndexAnnotation], pod.Labels[batchv1.JobCompletionIndexAnnotation])
}

// QueueDrained reports whether a Job of a work queue has had the one success that completes it once its other pods end.
func QueueDrained(job *batchv1.Job) bool {
	return job.Spec.Completions == nil && ptr.Deref(job.Spec.Parallelism, 1) > 1 && Succeeded(job) > 0
}
