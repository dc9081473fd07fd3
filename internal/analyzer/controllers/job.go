package controllers

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// podless reports whether a Job has had no pod at all, by its own count. Pasted text may not show that count.
func podless(job *batchv1.Job) bool {
	status := job.Status
	return facts.JobActive(job) && status.Active+status.Succeeded+status.Failed == 0 && ptr.Deref(job.Spec.Parallelism, 1) > 0 &&
		!job.CreationTimestamp.IsZero() && job.Annotations[kube.FromText] == ""
}

// evaluateJob reports a Job that gets no pod, and of which Kubernetes does not say that it is refused one.
func evaluateJob(ctx context.Context, scope *analyzer.Scope, job *batchv1.Job) *analyzer.Verdict {
	// The start time is set again when the Job is resumed.
	started := ptr.Deref(job.Status.StartTime, job.CreationTimestamp)
	since := facts.Latest(started.Time, facts.ChangedAt(job, "status"))
	if !podless(job) || scope.Reported(job) || scope.Reader.Now().Sub(since) < ordinaryStart {
		return nil
	}
	w := gather(ctx, scope, job, facts.Replicas{Selector: job.Spec.Selector})
	scope.RecordUnreadable(w.Subject)
	if len(w.pods)+len(w.Unreadable)+len(w.EventsWith("FailedCreate")) > 0 {
		return nil
	}
	d := &analyzer.Diagnosis{
		Cause: &replicasUnavailable, Since: since, Summary: "the Job has had no pod",
		Fix:      "see its Events, and check that kube-controller-manager is running",
		Commands: []string{text.Kubectl(job.Namespace, "describe job %s", job.Name)},
	}
	if warning := w.LatestWarning(); warning != nil {
		d.Summary, d.Message = d.Summary+": "+warning.Message, warning.Message
	}
	return analyzer.NewVerdict(w.Subject, d, analyzer.NoRemedy("the cause is not known"))
}
