package controllers

import (
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// longestBackOff is more than the Job controller waits before it replaces a failed pod.
const longestBackOff = 11 * time.Minute

// podless reports whether an unfinished Job has no active pod, by its own count. Pasted text may not show that count.
func podless(job *batchv1.Job) bool {
	return facts.JobActive(job) && job.Status.Active == 0 && ptr.Deref(job.Spec.Parallelism, 1) > 0 &&
		!job.CreationTimestamp.IsZero() && job.Annotations[kube.FromText] == ""
}

// evaluateJob reports a Job that gets no pod, and of which Kubernetes does not say that it is refused one.
func evaluateJob(ctx context.Context, scope *analyzer.Scope, job *batchv1.Job) *analyzer.Verdict {
	// The start time is set again when the Job is resumed.
	started := ptr.Deref(job.Status.StartTime, job.CreationTimestamp)
	changed := facts.ChangedAt(job, "status")
	since, wait, summary := facts.Latest(started.Time, changed), ordinaryStart, "the Job has had no pod"
	if job.Status.Succeeded+job.Status.Failed > 0 {
		// Without that time, the Job may be between two pods.
		if changed.IsZero() {
			return nil
		}
		wait, summary = longestBackOff, "the Job is not finished, and gets no further pod"
	}
	if !podless(job) || scope.Reported(job) || scope.Reader.Now().Sub(since) < wait {
		return nil
	}
	w := gather(ctx, scope, job, facts.Replicas{Selector: job.Spec.Selector})
	scope.RecordUnreadable(w.Subject)
	uncounted := len(w.pods) > int(job.Status.Succeeded+job.Status.Failed)
	unfinished := slices.ContainsFunc(w.pods, func(pod *corev1.Pod) bool { return !kube.Finished(pod) })
	if uncounted || unfinished || w.podReported || len(w.Unreadable)+len(w.EventsWith("FailedCreate")) > 0 {
		return nil
	}
	d := &analyzer.Diagnosis{
		Cause: &replicasUnavailable, Since: since, Summary: summary,
		Fix:      "see its Events, and check that kube-controller-manager is running",
		Commands: []string{text.Kubectl(job.Namespace, "describe job %s", job.Name)},
	}
	if warning := w.LatestWarning(); warning != nil {
		d.Summary, d.Message = d.Summary+": "+warning.Message, warning.Message
	}
	return analyzer.NewVerdict(w.Subject, d, analyzer.NoRemedy("the cause is not known"))
}
