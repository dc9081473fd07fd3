package cronjobs

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

var runsFailing = analyzer.CauseSpec{
	Name: "runs-failing", Grace: 15 * time.Minute, Action: policy.Explain,
}

// runs is what is left of a CronJob's runs since its last success.
type runs struct {
	cronJob *batchv1.CronJob
	// succeeded is when the last success ended, or zero.
	succeeded time.Time
	// failed are the Jobs that have failed since, the oldest first. Kubernetes keeps only one by default.
	failed []*batchv1.Job
	// complete means that all of its Jobs were listed.
	complete bool
}

func readRuns(ctx context.Context, scope *analyzer.Scope, cronJob *batchv1.CronJob) (*runs, error) {
	r := &runs{cronJob: cronJob, succeeded: timeOf(cronJob.Status.LastSuccessfulTime)}
	if cronJob.UID == "" {
		return r, nil
	}
	jobs, err := kube.List[*batchv1.Job](ctx, scope.Reader, kube.Jobs, kube.Query{Namespace: cronJob.Namespace, Owner: cronJob.UID})
	if kube.Unreadable(err) {
		return nil, err
	}
	r.complete = err == nil
	slices.SortStableFunc(jobs, func(a, b *batchv1.Job) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, job := range jobs {
		switch failure := failureOf(job); {
		case facts.JobCondition(job, batchv1.JobComplete) != nil:
			r.failed, r.succeeded = nil, facts.Latest(r.succeeded, timeOf(job.Status.CompletionTime), job.CreationTimestamp.Time)
		case failure != nil && !facts.Latest(failure.LastTransitionTime.Time, job.CreationTimestamp.Time).Before(r.succeeded):
			r.failed = append(r.failed, job)
		}
	}
	return r, nil
}

func failureOf(job *batchv1.Job) *batchv1.JobCondition {
	return facts.JobCondition(job, batchv1.JobFailed, batchv1.JobFailureTarget)
}

func (r *runs) diagnose(ctx context.Context, scope *analyzer.Scope) *analyzer.Diagnosis {
	d := &analyzer.Diagnosis{Cause: &runsFailing, Summary: "no run has ever succeeded"}
	if !r.succeeded.IsZero() {
		d.Summary = "no run has succeeded since " + r.succeeded.UTC().Format(time.RFC3339)
	} else if r.cronJob.Annotations[kube.FromText] != "" {
		d.Summary = "its runs fail"
	}
	if len(r.failed) == 0 {
		return r.diagnoseWithoutJobs(d)
	}
	last := r.failed[len(r.failed)-1]
	first, scheduled := r.scheduledUpTo(last.CreationTimestamp.Time)
	if r.keepsEveryFailure() {
		scheduled = 0 // The other runs never started, as while it was suspended.
	}
	d.Since = r.failed[0].CreationTimestamp.Time
	if scheduled > 0 && first.Before(d.Since) {
		d.Since = first
	}
	exit, podEnded := lastExit(ctx, scope, last)
	// Enforcing must not hide the fault that it has met.
	d.Overdue = podEnded || last.Annotations[wellknown.ActedAt] != ""
	if max(scheduled, len(r.failed)) < 2 && !d.Overdue {
		return nil
	}

	failure := failureOf(last)
	d.Message = failure.Message
	d.Summary += fmt.Sprintf("; Job %q failed with %s", last.Name, cmp.Or(failure.Reason, "no reason given"))
	d.Fix = "read the log of the last run, and mend what it complains of"
	d.Commands = []string{text.Kubectl(last.Namespace, "logs %s --tail 20", "job/"+last.Name)}
	if remedy := failedByUnstick(r.cronJob); podEnded && remedy.Job == last.Name && remedy.Summary != "" {
		exit += ": " + remedy.Summary
	}
	if detail := cmp.Or(exit, failure.Message); detail != "" {
		d.Summary += ": " + detail
	}
	if d.Overdue || exit == "" {
		d.Fix = "mend what made the run fail; this finding ends when a run succeeds"
		d.Commands = []string{text.Kubectl(last.Namespace, "describe job %s", last.Name)}
	}
	return d
}

// keepsEveryFailure reports whether no failed Job can have been removed since the last success.
func (r *runs) keepsEveryFailure() bool {
	spec := r.cronJob.Spec
	removed := spec.JobTemplate.Spec.TTLSecondsAfterFinished != nil || spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent
	return r.complete && !removed && len(r.failed) < int(ptr.Deref(spec.FailedJobsHistoryLimit, 1))
}

// diagnoseWithoutJobs serves a CronJob whose failed Jobs are removed, or are not in the input.
func (r *runs) diagnoseWithoutJobs(d *analyzer.Diagnosis) *analyzer.Diagnosis {
	cronJob := r.cronJob
	d.Commands = []string{describeCommand(cronJob)}
	lastStart := timeOf(cronJob.Status.LastScheduleTime)
	first, scheduled := r.scheduledUpTo(lastStart)
	d.Since = first
	if last := failedByUnstick(cronJob); last.At.After(r.succeeded) {
		d.Since, d.Overdue = cmp.Or(first, last.At), true
		d.Summary += strings.TrimSuffix(fmt.Sprintf("; unstick has failed Job %q for %s: %s", last.Job, last.Cause, last.Summary), ": ")
		d.Fix = "mend that cause; this finding ends when a run succeeds"
		return d
	}

	// The controller may never see the success of a Job that is removed the moment it ends.
	const seenWithin = 30
	ttl := cronJob.Spec.JobTemplate.Spec.TTLSecondsAfterFinished
	replaced := cronJob.Spec.ConcurrencyPolicy == batchv1.ReplaceConcurrent
	removed := ttl != nil || replaced || ptr.Deref(cronJob.Spec.FailedJobsHistoryLimit, 1) == 0
	switch active := len(cronJob.Status.Active); {
	case ptr.Deref(ttl, seenWithin) < seenWithin, cronJob.Annotations[kube.FromText] != "":
		return nil
	case r.complete && !removed, scheduled-active < 2:
		return nil
	case active > 0 && (!r.complete || facts.ChangedAt(cronJob, "").After(first)):
		return nil // It may just have been resumed.
	}
	d.Summary += ", and no failed Job is at hand to say why"
	d.Fix = "keep failed Jobs with failedJobsHistoryLimit and a longer ttlSecondsAfterFinished, and read the log of the next"
	if replaced {
		d.Fix = "see whether a run takes longer than the schedule allows, as concurrencyPolicy: Replace then ends it"
	}
	if !r.complete {
		d.Fix = "add its Jobs and their pods to the input"
		d.Commands = []string{text.Kubectl(cronJob.Namespace, "get cronjobs,jobs,pods,events -o yaml")}
	}
	return d
}

// scheduledUpTo returns the first of the runs that were due between the last success and a time, and counts a few of them.
func (r *runs) scheduledUpTo(end time.Time) (first time.Time, count int) {
	const enough = 100
	start := facts.Latest(r.succeeded, r.cronJob.CreationTimestamp.Time)
	due := facts.RunsBetween(r.cronJob, start, end, enough)
	if start.IsZero() || len(due) == 0 {
		return time.Time{}, 0
	}
	return due[0], len(due)
}

// failedByUnstick returns the remedy with which unstick last failed a run, or zero.
func failedByUnstick(cronJob *batchv1.CronJob) wellknown.LastRemedy {
	last := wellknown.ReadLastRemedy(cronJob.Annotations[wellknown.Evidence])
	// A Job of which only a pod was failed may still succeed.
	retrying := last.Action == finding.FailPod &&
		slices.ContainsFunc(cronJob.Status.Active, func(job corev1.ObjectReference) bool { return job.Name == last.Job })
	if last.Action == finding.CompleteJob || retrying {
		return wellknown.LastRemedy{}
	}
	return last
}

// lastExit says how the newest failed pod of a Job ended, and whether unstick ended it.
func lastExit(ctx context.Context, scope *analyzer.Scope, job *batchv1.Job) (how string, byUnstick bool) {
	if job.UID == "" {
		return "", false
	}
	query := kube.Query{Namespace: job.Namespace, Owner: job.UID, OwnerSelector: job.Spec.Selector, Troubled: true}
	// The pods only add to the Job's own condition.
	pods, _ := kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, query)
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.Status.Phase != corev1.PodFailed })
	if len(pods) == 0 {
		return "", false
	}
	pod := slices.MaxFunc(pods, func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	if cause := pod.Annotations[wellknown.Cause]; cause != "" {
		return "unstick failed its pod for " + cause, true
	}
	if container, exit := facts.FirstFailure(pod); exit != nil && pod.Status.Message == "" {
		return fmt.Sprintf("container %q ended with exit code %d (%s)", container, exit.ExitCode, exit.Reason), false
	}
	return pod.Status.Message, false
}
