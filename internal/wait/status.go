package wait

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// status is where a workload stands, with that in words.
type status struct {
	outcome finding.WaitOutcome
	words   string
}

func underWay(format string, args ...any) status {
	return status{finding.WaitUnfinished, fmt.Sprintf(format, args...)}
}

var (
	rolledOut  = status{finding.WaitDone, "rolled out"}
	complete   = status{finding.WaitDone, "complete"}
	unobserved = underWay("its controller has not yet seen the new spec")
	onDelete   = status{finding.WaitError, "it has no rollout to wait for, as its update strategy is OnDelete; " +
		"name its pods instead, or leave it out"}
)

// statusOf reads the workload alone. A rollout is done exactly when kubectl rollout status says so.
func statusOf(obj kube.Object) status {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return deploymentStatus(o)
	case *appsv1.StatefulSet:
		return statefulSetStatus(o)
	case *appsv1.DaemonSet:
		return daemonSetStatus(o)
	case *batchv1.Job:
		return jobStatus(o)
	case *corev1.Pod:
		return podStatus(o)
	default:
		return status{finding.WaitError, "it is no workload"}
	}
}

// deploymentStatus leaves a passed deadline to deadlinePassed, which needs the newest ReplicaSet.
func deploymentStatus(d *appsv1.Deployment) status {
	if d.Status.ObservedGeneration < d.Generation {
		return unobserved
	}
	wanted, updated, available := ptr.Deref(d.Spec.Replicas, 0), d.Status.UpdatedReplicas, d.Status.AvailableReplicas
	old := d.Status.Replicas - updated
	if updated >= wanted && old <= 0 && available >= updated && timedOut(d) == nil {
		return rolledOut
	}
	s := underWay("%d of %s updated, %d available", updated, text.Count(int(wanted), "pod"), available)
	if old > 0 {
		s.words += fmt.Sprintf(", %d old", old)
	}
	if d.Spec.Paused {
		s.words = "paused; " + s.words
	}
	return s
}

func timedOut(d *appsv1.Deployment) *appsv1.DeploymentCondition {
	i := slices.IndexFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentProgressing && c.Reason == "ProgressDeadlineExceeded"
	})
	if i < 0 {
		return nil
	}
	return &d.Status.Conditions[i]
}

// deadlinePassed reports whether the present rollout has run out of time. After a rollback the controller
// carries the condition of the failed rollout into the new generation, until the first pod has moved.
// It also keeps the condition over a change that starts no rollout, which counts once it is older than a time.
func deadlinePassed(d *appsv1.Deployment, newest *appsv1.ReplicaSet, settled time.Time) bool {
	condition := timedOut(d)
	if condition == nil || d.Status.ObservedGeneration < d.Generation {
		return false
	}
	if changed := facts.ChangedAt(d, ""); condition.LastUpdateTime.Time.Before(changed) && changed.After(settled) {
		return false
	}
	named, ok := strings.CutPrefix(condition.Message, `ReplicaSet "`)
	return !ok || newest == nil || strings.HasPrefix(named, newest.Name+`"`)
}

func statefulSetStatus(set *appsv1.StatefulSet) status {
	strategy, now := set.Spec.UpdateStrategy, set.Status
	if strategy.Type != appsv1.RollingUpdateStatefulSetStrategyType {
		return onDelete
	}
	if now.ObservedGeneration == 0 || now.ObservedGeneration < set.Generation {
		return unobserved
	}
	wanted := ptr.Deref(set.Spec.Replicas, 0)
	toUpdate, updated := wanted, now.UpdateRevision == now.CurrentRevision
	if rolling := strategy.RollingUpdate; rolling != nil {
		toUpdate = max(wanted-ptr.Deref(rolling.Partition, 0), 0)
		updated = rolling.Partition == nil || now.UpdatedReplicas >= toUpdate
	}
	switch {
	case !updated || now.ReadyReplicas < wanted:
		return underWay("%d of %s updated, %d of %d ready",
			min(now.UpdatedReplicas, toUpdate), text.Count(int(toUpdate), "pod"), now.ReadyReplicas, wanted)
	case toUpdate < wanted:
		return status{finding.WaitDone, "rolled out as far as its partition"}
	default:
		return rolledOut
	}
}

func daemonSetStatus(set *appsv1.DaemonSet) status {
	wanted, updated, available := set.Status.DesiredNumberScheduled, set.Status.UpdatedNumberScheduled, set.Status.NumberAvailable
	switch {
	case set.Spec.UpdateStrategy.Type != appsv1.RollingUpdateDaemonSetStrategyType:
		return onDelete
	case set.Status.ObservedGeneration < set.Generation:
		return unobserved
	case updated < wanted || available < wanted:
		return underWay("%d of %s updated, %d available", updated, text.Count(int(wanted), "pod"), available)
	case wanted == 0:
		return status{finding.WaitDone, "rolled out, though it matches no node"}
	default:
		return rolledOut
	}
}

func jobStatus(job *batchv1.Job) status {
	// FailureTarget is final, and comes before the pods have been stopped.
	failure := facts.JobCondition(job, batchv1.JobFailed, batchv1.JobFailureTarget)
	switch {
	case facts.JobCondition(job, batchv1.JobComplete) != nil:
		return complete
	case failure != nil:
		return failed(failure.Reason, failure.Message)
	case ptr.Deref(job.Spec.Suspend, false):
		return underWay("suspended")
	default:
		return underWay("%d active, %d succeeded, %d failed", job.Status.Active, job.Status.Succeeded, job.Status.Failed)
	}
}

// podStatus waits for the end of a pod that can end, and for any other to be Ready.
func podStatus(pod *corev1.Pod) status {
	switch ready := facts.Condition(pod, corev1.PodReady).Status == corev1.ConditionTrue; {
	case ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0:
		return deleted // A program that is told to stop often ends with 0. A pod that had ended gets no grace period.
	case pod.Status.Phase == corev1.PodSucceeded && canEnd(pod):
		return complete
	case kube.Finished(pod):
		return failed(pod.Status.Reason, pod.Status.Message)
	case ready && !canEnd(pod) && pod.DeletionTimestamp == nil:
		return status{finding.WaitDone, "ready"}
	default:
		return underWay("%s", strings.ToLower(string(cmp.Or(pod.Status.Phase, corev1.PodPending))))
	}
}

func canEnd(pod *corev1.Pod) bool { return pod.Spec.RestartPolicy != corev1.RestartPolicyAlways }

func failed(reason, message string) status {
	parts := slices.DeleteFunc([]string{reason, strings.TrimRight(message, ". ")}, func(part string) bool { return part == "" })
	return status{finding.WaitFailed, cmp.Or(strings.Join(parts, ": "), "it has ended without success")}
}
