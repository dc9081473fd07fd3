package tracker

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// nextRunWithin is how long an episode waits for the next run of an engine that does not say how its runs end.
const nextRunWithin = 15 * time.Minute

// ending is how an episode ends.
type ending struct {
	outcome episode.Outcome
	reason  episode.Reason
	// at is zero if nothing in the cluster tells when.
	at time.Time
	// action is one that the cluster shows and the episode lacks.
	action *episode.Action
}

func healed(edited bool, at time.Time) *ending {
	if edited {
		return &ending{outcome: episode.Healed, reason: episode.Edited, at: at}
	}
	return &ending{outcome: episode.Healed, reason: episode.Unchanged, at: at}
}

func deleted(reason episode.Reason, at time.Time) *ending {
	return &ending{outcome: episode.Deleted, reason: reason, at: at}
}

func (end *ending) apply(e *episode.Episode, now time.Time) {
	status := &e.Status
	if end.action != nil {
		status.AddAction(*end.action)
	}
	status.Outcome, status.Reason, status.Ended = end.outcome, end.reason, now
	if status.Applied > 0 && len(status.Actions) > 0 && end.reason != episode.Ignored {
		status.Outcome = episode.Remedied
		// A remedy itself fails or deletes the work, and lets its next run succeed.
		if slices.Contains([]episode.Reason{episode.Failed, episode.Gone, episode.Unchanged}, end.reason) {
			status.Reason = ""
		}
		status.Finding.Remedy = episode.Remedy{Action: status.Actions[len(status.Actions)-1].Action, Status: finding.Applied}
	}
	// A node's clock may be wrong either way.
	if !end.at.IsZero() && end.at.Before(now) {
		status.Ended = facts.Latest(end.at, status.Observed).UTC()
	}
	status.Observed = now
}

// endOf returns how an open episode has ended, or nil if it has not, or if that cannot be told.
// A finding that has gone proves nothing: Events expire, and a CronJob has no pod between two runs.
func (v *view) endOf(ctx context.Context, e *episode.Episode) (*ending, error) {
	own := v.bySeries[episode.Series{Workload: e.Spec.Workload, Cause: e.Spec.Cause}]
	airflowUnread := e.Spec.Workload == owners.AirflowWorkload && len(v.Scope.Report.Warnings) > 0
	unchecked := slices.ContainsFunc(v.Scope.Report.Unchecked, func(resource string) bool { return dependsOn(e, resource) })
	switch {
	case !v.Started.After(e.Status.Observed), airflowUnread, unchecked:
		return nil, nil
	case slices.ContainsFunc(own, func(verdict *analyzer.Verdict) bool { return !optedOut(verdict) }):
		return nil, nil
	case len(own) > 0:
		return deleted(episode.Ignored, time.Time{}), nil
	}
	w, err := v.read(ctx, e)
	if err != nil {
		// Not wrapped: a workload that may not be read says nothing of the right to episodes.
		return nil, errors.New("cannot tell whether " + e.Name + " has ended: " + err.Error())
	}
	end := v.judge(e, w)
	if end != nil && e.Status.Applied == 0 {
		end.action = markedAction(e, w)
	}
	return end, nil
}

// dependsOn reports whether an episode's finding may be missing because a sweep has left a resource unchecked.
func dependsOn(e *episode.Episode, resource string) bool {
	status := &e.Status
	switch resource {
	case "poddisruptionbudgets", kube.FoundationDBClusters.Resource:
		// A very large namespace leaves these unchecked for good, and no other workload's finding needs them.
		return resource == status.Object.Resource || resource == status.Owner.Resource
	default:
		// A sweep does without the right to most kinds, and then has no finding on them.
		return !slices.Contains([]string{kube.Pods.Name, kube.Jobs.Name, pileKind}, status.Object.Kind)
	}
}

func (v *view) judge(e *episode.Episode, w *workload) *ending {
	status := &e.Status
	switch {
	case status.Object.Kind == pileKind:
		return deleted(episode.Gone, time.Time{})
	case v.ignores(e, w):
		return deleted(episode.Ignored, time.Time{})
	case status.Object.Resource == "":
		// An Airflow task has left its queue. To count that as a recovery errs against enforcing.
		return v.unlessItRecurs(e, healed(false, time.Time{}))
	case w.owner == nil || w.owner.GetDeletionTimestamp() != nil && status.Owner.UID != status.Object.UID:
		return v.unlessItRecurs(e, deleted(episode.Gone, time.Time{}))
	}
	if other := v.byObject[status.Object.UID]; other != nil {
		switch {
		case other.Finding.State != finding.Stuck || unexplained(other):
			return nil
		case other.Subject.Object.GetDeletionTimestamp() != nil:
			return deleted(episode.Gone, other.Finding.Since)
		default:
			return &ending{outcome: episode.Healed, reason: episode.AnotherCause, at: other.Finding.Since}
		}
	}
	pod, _ := w.object.(*corev1.Pod)
	unproven := func(p *corev1.Pod) bool { return !kube.Finished(p) && !steady(p, v.Started) && !v.stuck(p) }
	switch {
	case pod != nil && unproven(pod), slices.ContainsFunc(w.pods, unproven):
		return nil
	case pod != nil && pod.Status.Phase != corev1.PodFailed:
		// The very pod has recovered, whatever has become of its owner's template.
		return healed(edited(status.Object, pod), recoveredAt(pod, status.Observed))
	}
	switch owner := w.owner.(type) {
	case *batchv1.CronJob:
		return v.judgeCronJob(e, w, owner)
	case *batchv1.Job:
		return v.judgeJob(e, w, owner)
	default:
		return v.judgeOther(e, w)
	}
}

func (v *view) ignores(e *episode.Episode, w *workload) bool {
	subject := &facts.Subject{Policy: v.Scope.Policy, Object: w.object, Owners: []facts.Owner{{Object: w.owner}}}
	if w.object == nil {
		subject.Object = facts.Placeholder(kube.Pods, e.WorkloadNamespace(), e.Status.Object.Name, "")
	}
	return subject.Settings(e.Spec.Cause).Action == policy.Ignore
}

func (v *view) judgeJob(e *episode.Episode, w *workload, job *batchv1.Job) *ending {
	failed := facts.JobCondition(job, batchv1.JobFailed, batchv1.JobFailureTarget)
	complete := facts.JobCondition(job, batchv1.JobComplete)
	switch {
	case failed != nil:
		return deleted(episode.Failed, failed.LastTransitionTime.Time)
	case complete != nil:
		return healed(edited(e.Status.Owner, job), complete.LastTransitionTime.Time)
	case ptr.Deref(job.Spec.Suspend, false):
		return deleted(episode.Suspended, time.Time{})
	default:
		return v.judgeByPods(e, w)
	}
}

// judgeCronJob waits for a run that ends by itself. An edit may be as wrong as what it replaced,
// and a run that has merely started may yet get stuck at its end.
func (v *view) judgeCronJob(e *episode.Episode, w *workload, cronJob *batchv1.CronJob) *ending {
	status := &e.Status
	wasEdited := edited(status.Owner, cronJob)
	succeeded := cronJob.Status.LastSuccessfulTime
	if succeeded != nil && succeeded.Time.Before(status.Observed) {
		succeeded = nil
	}
	var failed *batchv1.JobCondition
	for _, job := range w.jobs {
		if done := job.Status.CompletionTime; done != nil && facts.ActedAt(job).IsZero() && !done.Time.Before(status.Observed) {
			if job.UID == status.Object.UID {
				return healed(false, done.Time)
			}
			if succeeded == nil || done.Before(succeeded) {
				succeeded = done
			}
		}
		// A deadline is how a run ends that never starts.
		end := facts.JobCondition(job, batchv1.JobFailed)
		if end != nil && end.Reason != batchv1.JobReasonDeadlineExceeded && facts.ActedAt(job).IsZero() && job.CreationTimestamp.After(status.Observed) {
			failed = end
		}
	}
	switch {
	case ptr.Deref(cronJob.Spec.Suspend, false) && succeeded == nil:
		return deleted(episode.Suspended, time.Time{})
	case succeeded != nil && !completedByUnstick(w.jobs, succeeded.Time):
		return healed(wasEdited, succeeded.Time)
	case failed != nil:
		return deleted(episode.Failed, failed.LastTransitionTime.Time)
	default:
		return nil
	}
}

// completedByUnstick reports whether a CronJob's last success may be a run that unstick had to complete.
func completedByUnstick(jobs []*batchv1.Job, at time.Time) bool {
	return slices.ContainsFunc(jobs, func(job *batchv1.Job) bool {
		done := job.Status.CompletionTime
		return done != nil && done.Time.Equal(at) && !facts.ActedAt(job).IsZero()
	})
}

func (v *view) judgeOther(e *episode.Episode, w *workload) *ending {
	status := &e.Status
	var replicas *int32
	switch owner := w.owner.(type) {
	case *appsv1.Deployment:
		replicas = owner.Spec.Replicas
	case *appsv1.StatefulSet:
		replicas = owner.Spec.Replicas
	case *appsv1.ReplicaSet:
		replicas = owner.Spec.Replicas
	}
	pod, _ := w.object.(*corev1.Pod)
	runsPods := kube.KindOf(w.owner).IsWorkload() && status.Owner.Kind != kube.Pods.Name
	switch {
	case ptr.Deref(replicas, 1) == 0:
		return deleted(episode.Suspended, time.Time{})
	case runsPods && (status.Object.Kind == kube.Pods.Name || len(w.pods) > 0):
		return v.judgeByPods(e, w)
	case pod != nil:
		return v.unlessItRecurs(e, deleted(episode.Failed, facts.EndedAt(pod)))
	case w.object == nil && !runsPods:
		return v.unlessItRecurs(e, deleted(episode.Gone, time.Time{}))
	default:
		return healed(edited(status.Owner, w.owner), time.Time{})
	}
}

// judgeByPods goes by the pods that have taken the place of the stuck one. Without any, the next may be as stuck.
func (v *view) judgeByPods(e *episode.Episode, w *workload) *ending {
	var end *ending
	for _, pod := range w.pods {
		switch {
		case v.stuck(pod) && unexplained(v.byObject[pod.UID]):
			return nil
		case v.stuck(pod):
			return &ending{outcome: episode.Healed, reason: episode.AnotherCause, at: v.byObject[pod.UID].Finding.Since}
		case !kube.Finished(pod):
			at := recoveredAt(pod, e.Status.Observed)
			if end == nil || at.After(end.at) {
				end = healed(edited(e.Status.Owner, w.owner), at)
			}
		}
	}
	if set, ok := w.owner.(*appsv1.DaemonSet); ok && end == nil && set.Status.DesiredNumberScheduled == 0 {
		return deleted(episode.Gone, time.Time{})
	}
	return end
}

// unlessItRecurs keeps the runs of an engine or of a scheduled custom kind in one episode.
func (v *view) unlessItRecurs(e *episode.Episode, end *ending) *ending {
	owner := e.Status.Owner
	scheduled := slices.Contains([]string{"CronWorkflow", "ScaledJob", "ScheduledSparkApplication"}, owner.Kind)
	grouped := strings.HasPrefix(e.Spec.Workload, "airflow/")
	if (scheduled || grouped) && v.Started.Sub(e.Status.Observed) < nextRunWithin {
		return nil
	}
	return end
}

// steady reports whether a pod is ready, and not merely between two crashes.
func steady(pod *corev1.Pod, now time.Time) bool {
	if pod.DeletionTimestamp != nil || facts.Condition(pod, corev1.PodReady).Status != corev1.ConditionTrue {
		return false
	}
	return !slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		last, running := status.LastTerminationState.Terminated, status.State.Running
		if last == nil || running == nil {
			return false
		}
		enough := min(last.FinishedAt.Sub(last.StartedAt.Time)+time.Minute, facts.HealthyRun)
		return now.Sub(running.StartedAt.Time) < enough
	})
}

// recoveredAt returns when the last container of a pod started. If all had by the time that it was
// last seen stuck, it was stuck on getting ready or on ending.
func recoveredAt(pod *corev1.Pod, seenStuck time.Time) time.Time {
	var started, finished time.Time
	for _, status := range pod.Status.ContainerStatuses {
		if running := status.State.Running; running != nil {
			started = facts.Latest(started, running.StartedAt.Time)
		}
		if ended := status.State.Terminated; ended != nil {
			started, finished = facts.Latest(started, ended.StartedAt.Time), facts.Latest(finished, ended.FinishedAt.Time)
		}
	}
	switch {
	case !started.Before(seenStuck):
		return started
	case kube.Finished(pod):
		return finished
	default:
		return facts.Condition(pod, corev1.PodReady).LastTransitionTime.Time
	}
}

// markedAction finds an action that never reached the episode: that of scan --apply, or of a replica that was killed.
func markedAction(e *episode.Episode, w *workload) *episode.Action {
	candidates := []kube.Object{w.object, w.owner}
	for _, job := range w.jobs {
		candidates = append(candidates, job)
	}
	for _, pod := range w.pods {
		candidates = append(candidates, pod)
	}
	for _, obj := range candidates {
		if obj == nil || obj.GetAnnotations()[wellknown.Cause] != string(e.Spec.Cause) || facts.ActedAt(obj).Before(e.Spec.Since) {
			continue
		}
		action := &episode.Action{
			Action: finding.FailPod, Target: facts.RefOf(obj).String(), At: facts.ActedAt(obj).UTC(),
			ApprovedBy: obj.GetAnnotations()[wellknown.ApprovedBy],
		}
		switch job, isJob := obj.(*batchv1.Job); {
		case isJob && facts.JobCondition(job, batchv1.JobSuccessCriteriaMet) != nil:
			action.Action = finding.CompleteJob
		case isJob:
			action.Action = finding.FailJob
		case kube.KindOf(obj) != kube.Pods:
			continue // A top-level owner only keeps a copy of the mark.
		}
		return action
	}
	return nil
}
