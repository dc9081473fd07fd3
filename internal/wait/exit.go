package wait

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/explain"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// lastExit is the container of a Job or a pod that failed last. It is kept, as the pod may go with its Job.
type lastExit struct {
	pod, container string
	state          *corev1.ContainerStateTerminated
	// previous means that the container has been started again.
	previous bool
	log      *finding.Log
}

// noteExit remembers a pod's failed container. What is killed as its pod is deleted is not at fault.
func (w *waiter) noteExit(ctx context.Context, t *target, pod *corev1.Pod) {
	for i, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		c := facts.Container{Status: status}
		state := c.LastExit()
		native := i < len(pod.Spec.InitContainers) && pod.Spec.InitContainers[i].RestartPolicy != nil
		if state == nil || state.ExitCode == 0 || native && status.RestartCount == 0 {
			continue
		}
		if stoppedByDeletion(pod, state) {
			continue
		}
		if t.exit == nil || t.exit.state.FinishedAt.Before(&state.FinishedAt) {
			t.exit = &lastExit{pod: pod.Name, container: status.Name, state: state}
		}
		if t.exit.pod == pod.Name && t.exit.container == status.Name {
			t.exit.previous = c.Running()
		}
	}
	// A Job of many pods must not cost a request for each.
	if t.exit != nil && t.exit.log == nil && losesPods(t.object) && time.Since(t.logRead) >= tick {
		w.readLog(ctx, t)
	}
}

// stoppedByDeletion goes by the time too, as a program that is told to stop may end with any code.
func stoppedByDeletion(pod *corev1.Pod, state *corev1.ContainerStateTerminated) bool {
	if pod.DeletionTimestamp == nil || state.Reason == "OOMKilled" {
		return false
	}
	asked := pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
	return state.FinishedAt.After(asked) || slices.Contains([]int32{137, 143}, state.ExitCode)
}

// awaitExits gives the watch of the pods time to catch up with a failed Job, whose pods no list may show any more.
func (w *waiter) awaitExits(ctx context.Context) {
	lacksExit := func(t *target) bool {
		return t.exit == nil && losesPods(t.object) && statusOf(t.object).outcome == finding.WaitFailed
	}
	for limit := time.After(watchLag); slices.ContainsFunc(w.targets, lacksExit); {
		select {
		case u := <-w.cache.updates:
			w.apply(ctx, u)
		case <-limit:
			return
		case <-ctx.Done():
			return
		}
	}
}

// losesPods reports whether a Job's pods are deleted as soon as it has failed.
func losesPods(obj kube.Object) bool {
	job, ok := obj.(*batchv1.Job)
	return ok && (job.Spec.TTLSecondsAfterFinished != nil || isHook(job) ||
		job.Spec.Template.Spec.RestartPolicy == corev1.RestartPolicyOnFailure)
}

func (w *waiter) readLog(ctx context.Context, t *target) {
	t.exit.log, t.logRead = explain.ReadLog(ctx, w.Cluster, t.Namespace, t.exit.pod, t.exit.container, t.exit.previous), time.Now()
}

// addExit says which container made a Job or a pod fail.
func (w *waiter) addExit(ctx context.Context, t *target, result *finding.Awaited) {
	e := t.exit
	if e.log == nil || e.log.Error != "" {
		w.readLog(ctx, t)
	}
	result.Explanation.Log = e.log
	result.Exit = &finding.Exit{
		Pod: e.pod, Container: e.container, Code: e.state.ExitCode, Reason: e.state.Reason, Message: text.Cut(e.state.Message, 1024),
	}
	result.Message += fmt.Sprintf("; container %q of Pod %s %s", e.container, e.pod, causes.Ending(e.state))
	if result.Exit.Message != "" {
		result.Message += ": " + strings.TrimRight(result.Exit.Message, ". \n")
	}
	result.Fix = "mend what the container's log or its last message complains of"
	if e.state.Reason == "OOMKilled" {
		result.Fix = "raise the container's memory limit, or make it use less"
	}
}
