package wait

import (
	"cmp"
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/controllers"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

// severity is what a verdict means for a wait.
type severity int

const (
	// outdated is the trouble of a pod of an old revision. It only explains a timeout.
	outdated severity = iota
	// symptom is normal while a pod starts, such as a failing probe. It is shown after a delay.
	symptom
	// transient has a cause that may clear by itself, or is not well understood. It is shown, and fails nothing.
	transient
	// persistent needs something to arrive or to be fixed, and fails the wait after the patience.
	persistent
	// fatal fails it at once.
	fatal
)

// trouble is a verdict with its severity.
type trouble struct {
	*analyzer.Verdict
	severity severity
	since    time.Time
	// attempt, if set, must have failed after the patience.
	attempt *analyzer.LastAttempt
}

func (tr trouble) canFail() bool { return tr.severity >= persistent }

// assess gives a severity to a verdict on a workload, or on a pod of its present revision.
func (w *waiter) assess(ctx context.Context, t *target, v *analyzer.Verdict) trouble {
	s, d := v.Subject, cmp.Or(v.Diagnosis.Inner, v.Diagnosis)
	tr := trouble{Verdict: v, since: v.Finding.Since, attempt: cmp.Or(d.NotFound, d.LastAttempt)}
	// The status tells of the last failure for as long as the next pull takes.
	if d.Image != "" && d.LastAttempt != nil && d.LastAttempt.Recovering != "" {
		v.Finding.Summary += ", but " + d.LastAttempt.Recovering
	}
	c := s.Find(func(c *facts.Container) bool { return c.Name == d.Container })
	crashed := c != nil && causes.Crashed(s, c)
	switch {
	case c != nil && c.Waiting() == "InvalidImageName":
		tr.severity = fatal
	case c != nil && d.Class == analyzer.WorkFailed && t.Kind == kube.Pods:
		tr.severity = fatal // Nothing runs the container again, whenever the others end.
	case crashed && !d.Cause.Config && mayCrash(s, c):
		tr.severity = transient
	case crashed && (s.Job == nil || !d.Cause.Config):
		tr.severity, tr.since, tr.attempt = persistent, t.crashingSince(s), lastRun(s, c)
	case w.isPersistent(ctx, s, d):
		tr.severity = persistent
	case v.Diagnosis.Cause.ReportAfter == 0 || d.ReportNow:
		tr.severity = transient
	default:
		tr.severity = symptom
	}
	return tr
}

// mayCrash reports whether a container's crashes leave the outcome to Kubernetes.
func mayCrash(s *facts.Subject, c *facts.Container) bool {
	// The work of a pod that can end decides alone, once a native sidecar has let it begin.
	begun := s.Find(func(other *facts.Container) bool { return !other.Init && other.Started() }) != nil
	if c.Native && canEnd(s.Pod) && begun {
		return true
	}
	// A Job's backoffLimit says how often, but does not count the restarts of a sidecar under restartPolicy: Never.
	return s.Job != nil && (!c.Native || s.Pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure)
}

// assessOld gives a severity to a verdict on a pod of an old revision. It counts only if the rollout needs that pod to be ready.
func (w *waiter) assessOld(ctx context.Context, t *target, v *analyzer.Verdict) trouble {
	pod := v.Subject.Pod
	set, _ := t.object.(*appsv1.StatefulSet)
	switch {
	case pod.DeletionTimestamp != nil:
		return trouble{Verdict: v, severity: symptom, since: v.Finding.Since}
	case !needsOld(t.object, pod):
		return trouble{Verdict: v, severity: outdated, since: v.Finding.Since}
	}
	tr := w.assess(ctx, t, v)
	tr.severity = min(tr.severity, persistent) // Someone may yet delete the pod.
	if v.Diagnosis.Inner == nil && facts.AwaitsUpdate(set, pod) {
		v.Finding.Summary += "; the StatefulSet will not replace this pod of an old revision until it is ready"
		v.Finding.Fix = "if the new template mends this, delete the pod; or else " + v.Finding.Fix
		v.Finding.Commands = append([]string{text.Kubectl(pod.Namespace, "delete pod %s", pod.Name)}, v.Finding.Commands...)
	}
	return tr
}

// isPersistent reports whether retrying alone cannot cure a cause.
func (w *waiter) isPersistent(ctx context.Context, s *facts.Subject, d *analyzer.Diagnosis) bool {
	switch {
	case d.NotFound != nil:
		return true
	case d.LastAttempt == nil && len(s.Unreadable) > 0:
		return false // What could not be read may show that help is on its way.
	case d.Cause.Name == messages.Unschedulable:
		// A related claim is one that is being provisioned.
		return d.NoNodeFits && len(s.Related) == 0 && !w.nodeMayCome(ctx, s, d)
	case d.Transient || d.SkipReason != "":
		return false
	case d.Cause.Name == controllers.ReplicasRefused:
		return d.LastAttempt != nil
	default:
		return d.Cause.Config || d.Cause.Name == causes.SidecarOutlives
	}
}

// crashingSince returns when this wait first saw a pod crash. A status tells only of the last two runs.
func (t *target) crashingSince(s *facts.Subject) time.Time {
	if t.crashes[s.Pod.UID].IsZero() {
		t.crashes[s.Pod.UID] = s.Now
	}
	return t.crashes[s.Pod.UID]
}

// lastRun dates a crash by the start of its run. A run that began before the patience ended may have
// crashed for lack of something that has arrived since.
func lastRun(s *facts.Subject, c *facts.Container) *analyzer.LastAttempt {
	exit := c.LastExit()
	switch {
	case exit == nil:
		return &analyzer.LastAttempt{}
	case exit.StartedAt.Unix() <= 0: // It could not be started.
		return &analyzer.LastAttempt{At: s.NodeTime(exit.FinishedAt)}
	default:
		return &analyzer.LastAttempt{At: s.NodeTime(exit.StartedAt)}
	}
}

// progressing reports whether a pod that has no persistent trouble is starting, working or ending.
func (t *target) progressing(pod *corev1.Pod, now time.Time) bool {
	if kube.Finished(pod) || pod.DeletionTimestamp != nil {
		return terminating(pod, now)
	}
	_, crashed := t.crashes[pod.UID]
	if crashed && !outlivedLastRun(pod, now) {
		return false
	}
	if facts.Ready(pod) {
		delete(t.crashes, pod.UID) // A later crash gets the whole patience.
	}
	for i, status := range pod.Status.InitContainerStatuses {
		// An init container that waits for a broken database would otherwise excuse that database for ever.
		if status.State.Running != nil && i < len(pod.Spec.InitContainers) && waits(pod, &pod.Spec.InitContainers[i]) {
			return false
		}
	}
	replicas, _ := facts.ReplicasOf(t.object)
	readyFor := now.Sub(facts.Condition(pod, corev1.PodReady).LastTransitionTime.Time)
	return canEnd(pod) || !facts.Ready(pod) || readyFor < replicas.MinReady
}

func waits(pod *corev1.Pod, init *corev1.Container) bool {
	return init.RestartPolicy == nil && wellknown.IsWait(pod, init)
}

func terminating(pod *corev1.Pod, now time.Time) bool {
	return pod.DeletionTimestamp != nil && !kube.Finished(pod) && now.Before(pod.DeletionTimestamp.Time)
}

// outlivedLastRun tells a pod that has got past its crash from one that is on its way to the next.
func outlivedLastRun(pod *corev1.Pod, now time.Time) bool {
	const margin = 10 * time.Second
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for _, status := range statuses {
			running, last := status.State.Running, status.LastTerminationState.Terminated
			if running == nil || last == nil || last.StartedAt.Unix() <= 0 {
				continue
			}
			if now.Sub(running.StartedAt.Time) < last.FinishedAt.Sub(last.StartedAt.Time)+margin {
				return false
			}
		}
	}
	return true
}

// due returns when a trouble's patience ends. It does not run while anything awaited makes progress: that
// may be the database that a pod crashes without, the Job that makes its Secret, or the pod that has its room.
// Only an image is taken to come from elsewhere.
func (w *waiter) due(t *target, tr trouble) time.Time {
	since := facts.Latest(w.began, tr.since, t.progressed)
	if tr.Diagnosis.Image == "" {
		for _, other := range w.targets {
			since = facts.Latest(since, other.progressed)
		}
	}
	return since.Add(max(w.Patience, tr.Diagnosis.MinGrace))
}

// fails reports whether a trouble ends the wait now.
func (w *waiter) fails(t *target, tr trouble) bool {
	if tr.severity != persistent {
		return tr.severity == fatal
	}
	now, due := w.cache.Now(), w.due(t, tr)
	// Progress is noted once a tick, so with a patience of zero even a pod that progresses would otherwise fail.
	if now.Sub(due) < tick {
		return false
	}
	return tr.attempt == nil || tr.attempt.Doubt(due, now, time.Duration(w.policy.Guards.ComplaintWithin)) == ""
}
