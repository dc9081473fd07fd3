package controllers

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// ordinaryStart is the longest that a pod is not ready before it has a finding of its own, unless it is initialising.
const ordinaryStart = 3 * time.Minute

func (w *workload) diagnose() *analyzer.Diagnosis {
	if d := w.refused(); d != nil {
		return d
	}
	unready := slices.DeleteFunc(slices.Clone(w.pods), func(pod *corev1.Pod) bool {
		gone := kube.Finished(pod) && pod.DeletionTimestamp == nil
		return gone || facts.HealthyOrFinished(pod) || len(pod.Spec.SchedulingGates) > 0 && pod.DeletionTimestamp == nil
	})
	lasting := slices.ContainsFunc(unready, func(pod *corev1.Pod) bool {
		return w.Now.Sub(pod.CreationTimestamp.Time) >= ordinaryStart
	})
	if w.podReported || lasting {
		return nil
	}
	if d := w.rejected(); d != nil {
		return d
	}
	// A new pod is progress, unless the Deployment was already down or had given up.
	if len(unready) > 0 && w.DownSince.IsZero() && !w.DeadlineExceeded {
		return nil
	}
	return w.unavailable()
}

// unavailable reports the shortfall itself, with whatever Kubernetes says about it.
func (w *workload) unavailable() *analyzer.Diagnosis {
	ready := 0
	for _, pod := range w.pods {
		if !kube.Finished(pod) && facts.HealthyOrFinished(pod) {
			ready++
		}
	}
	statusLags := ready > 0 && ready >= int(w.Wanted) && w.Outdated == 0 && !w.Unobserved
	if statusLags && !w.DeadlineExceeded || w.Now.Before(w.ProgressDue) {
		return nil
	}
	d := &analyzer.Diagnosis{
		Cause: &replicasUnavailable, Since: w.onset(), Overdue: w.DeadlineExceeded, Summary: w.shortfall(),
		Fix:      "see its Events and those of its pods",
		Commands: []string{text.Kubectl(w.Namespace(), "describe %s %s", strings.ToLower(w.Ref().Kind), w.Ref().Name)},
	}
	d.ReportNow = d.Since.IsZero()
	gated := slices.IndexFunc(w.pods, func(pod *corev1.Pod) bool { return len(pod.Spec.SchedulingGates) > 0 })
	switch warning := w.latestWarning(); {
	case gated >= 0:
		pod := w.pods[gated]
		d.Summary += fmt.Sprintf(": scheduling gate %q holds Pod %q", pod.Spec.SchedulingGates[0].Name, pod.Name)
		d.Fix = "see why the controller that set the gate has not lifted it"
	case w.Unobserved:
		d.Fix = "check that kube-controller-manager is running, and read its log"
	case w.Failure.Message != "":
		d.Message = w.Failure.Message
	case warning != nil:
		d.Message = warning.Message
	case w.Stalled.Reason != "":
		d.Message = strings.TrimSuffix(w.Stalled.Reason+": "+w.Stalled.Message, ": ")
	}
	if d.Message != "" {
		d.Summary += ": " + d.Message
	}
	if len(w.pods) == 0 && w.NoEvents {
		d.Fix = "add its pods, ReplicaSets and Events to the input, as they hold the cause"
		d.Commands = []string{text.Kubectl(w.Namespace(), "get deployments,statefulsets,daemonsets,replicasets,pods,events -o yaml")}
	}
	return d
}

// onset returns when the workload last made progress. It is zero for a rollout or a scale-up that shows no time, and may be moving.
func (w *workload) onset() time.Time {
	if w.DeadlineExceeded && !w.Stalled.Since.IsZero() {
		return w.Stalled.Since
	}
	if !w.DownSince.IsZero() {
		return facts.Latest(w.DownSince, w.Progressed)
	}
	moved := facts.Latest(w.Progressed, facts.ChangedAt(w.Object, "status"))
	if w.Unobserved {
		moved = facts.Latest(moved, facts.ChangedAt(w.Object, ""))
	}
	for _, creator := range w.creators {
		moved = facts.Latest(moved, creator.LastSeen("SuccessfulCreate", "SuccessfulDelete", "ScalingReplicaSet"))
	}
	for _, pod := range w.pods {
		moved = facts.Latest(moved, pod.CreationTimestamp.Time)
		if ready := facts.Condition(pod, corev1.PodReady); ready.Status == corev1.ConditionTrue {
			moved = facts.Latest(moved, ready.LastTransitionTime.Add(w.MinReady))
		}
	}
	// Scaling leaves no time in a Deployment's conditions, nor a new node in a DaemonSet's.
	undated := len(w.pods) == 0 && moved.Equal(w.Progressed) && facts.ChangedAt(w.Object, "status").IsZero()
	if undated && w.Available > 0 && w.Outdated == 0 && w.Stalled.Reason == "" && w.ProgressDue.IsZero() {
		return time.Time{}
	}
	if moved.IsZero() && w.Available > 0 && (w.Outdated > 0 || w.Unobserved || w.FromText != "") {
		return moved
	}
	return facts.Latest(moved, w.Object.GetCreationTimestamp().Time)
}

func (w *workload) latestWarning() *facts.Event {
	var latest *facts.Event
	for _, creator := range w.creators {
		if warning := creator.LatestWarning(); warning != nil && (latest == nil || warning.Last.After(latest.Last)) {
			latest = warning
		}
	}
	return latest
}
