package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// shortfall says how an object that has no finding falls short of its spec now. It is empty if it does not.
func shortfall(ctx context.Context, scope *analyzer.Scope, obj kube.Object) string {
	if obj.GetDeletionTimestamp() != nil {
		return "it is being deleted"
	}
	var own string
	switch o := obj.(type) {
	case *corev1.Pod:
		return podShortfall(ctx, scope, o)
	case *corev1.PersistentVolumeClaim:
		if o.Status.Phase != corev1.ClaimBound {
			own = "it is not bound yet"
		}
	case *batchv1.CronJob:
		own = lastRunFailed(ctx, scope, o)
	case *batchv1.Job:
		if facts.JobActive(o) && o.Status.Active == 0 {
			own = "it has no active pod"
		}
	default:
		replicas, _ := facts.ReplicasOf(obj)
		own = replicas.Shortfall()
	}
	below := firstPodShortfall(ctx, scope, obj)
	if own == "" || below == "" {
		return own + below
	}
	return own + "; " + below
}

func firstPodShortfall(ctx context.Context, scope *analyzer.Scope, obj kube.Object) string {
	if pod, ok := obj.(*corev1.Pod); ok && pod.DeletionTimestamp == nil {
		if short := podShortfall(ctx, scope, pod); short != "" {
			return fmt.Sprintf("in Pod %q, %s", pod.Name, short)
		}
	}
	kind, ok := kube.KindOf(obj).Owns()
	if !ok || obj.GetUID() == "" {
		return ""
	}
	// The tree has reported a list that failed.
	children, _ := scope.Reader.List(ctx, kind, kube.Query{Namespace: scope.Namespace, Owner: obj.GetUID()})
	for _, child := range children {
		if short := firstPodShortfall(ctx, scope, child); short != "" {
			return short
		}
	}
	return ""
}

// podShortfall describes trouble that has no finding, because it is still an ordinary delay or the policy ignores it.
func podShortfall(ctx context.Context, scope *analyzer.Scope, pod *corev1.Pod) string {
	if kube.Finished(pod) {
		return ""
	}
	if facts.HealthyOrFinished(pod) {
		return recentCrashes(pod, scope.Reader.Now())
	}
	s := owners.NewPodSubject(ctx, scope, pod)
	if s == nil {
		return "it is " + podStatus(pod)
	}
	initialising := s.Find(func(c *facts.Container) bool { return c.IsInitContainer() && c.Running() }) != nil
	switch d := cmp.Or(causes.Diagnose(s), causes.Symptom(s)); {
	case initialising, d == nil && pod.Status.Phase == corev1.PodRunning:
		return "" // It is at work, and is counted as not ready.
	case d != nil && d.Cause.Name != messages.NotStarting && s.OnNode():
		return d.Summary
	default:
		return "it is " + podStatus(pod)
	}
}

// recentCrashes tells of a container that is ready for the moment, between two crashes.
func recentCrashes(pod *corev1.Pod, now time.Time) string {
	for _, status := range pod.Status.ContainerStatuses {
		exit := status.LastTerminationState.Terminated
		if exit != nil && status.RestartCount > 1 && now.Sub(exit.StartedAt.Time) < facts.HealthyRun {
			ago := text.Span(now.Sub(exit.FinishedAt.Time))
			return fmt.Sprintf("container %q has restarted %d times, the last %s ago", status.Name, status.RestartCount, ago)
		}
	}
	return ""
}

func lastRunFailed(ctx context.Context, scope *analyzer.Scope, cronJob *batchv1.CronJob) string {
	status := cronJob.Status
	if cronJob.UID == "" {
		return ""
	}
	jobs, _ := kube.List[*batchv1.Job](ctx, scope.Reader, kube.Jobs, kube.Query{Namespace: scope.Namespace, Owner: cronJob.UID})
	jobs = slices.DeleteFunc(jobs, func(job *batchv1.Job) bool {
		return facts.JobCondition(job, batchv1.JobComplete, batchv1.JobFailed) == nil
	})
	if len(jobs) > 0 {
		last := slices.MaxFunc(jobs, func(a, b *batchv1.Job) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		failure := facts.JobCondition(last, batchv1.JobFailed)
		if failure != nil && !failure.LastTransitionTime.Before(status.LastSuccessfulTime) {
			return fmt.Sprintf("its last run, Job %q, has %s", last.Name, statusOf(last))
		}
		return ""
	}
	unsuccessful := status.LastSuccessfulTime == nil || status.LastSuccessfulTime.Before(status.LastScheduleTime)
	if status.LastScheduleTime != nil && len(status.Active) == 0 && unsuccessful && cronJob.Annotations[kube.FromText] == "" {
		return "its status shows no success of its last run"
	}
	return ""
}
