package causes

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var notReady = analyzer.CauseSpec{
	Name: "not-ready", Grace: 15 * time.Minute, Action: policy.Explain, ReportAfter: 3 * time.Minute,
}

func detectNotReady(s *facts.Subject) *analyzer.Diagnosis {
	d := &analyzer.Diagnosis{Since: unreadySince(s), Commands: []string{describeCommand(s)}}
	if c := s.Find(func(c *facts.Container) bool { return Crashed(s, c) }); c != nil {
		describeCrash(s, d, c)
		return d
	}
	awaitsScheduler := !s.OnNode() && s.Pod.Status.Phase == corev1.PodPending && s.Now.Sub(d.Since) < notReady.ReportAfter
	if facts.Ready(s.Pod) || awaitsScheduler {
		return nil
	}
	if gate, ok := closedGate(s); ok {
		why := cmp.Or(gate.Message, gate.Reason, "nothing has set its condition")
		d.Summary, d.Message = fmt.Sprintf("readiness gate %q is not met: %s", gate.Type, why), gate.Message
		d.Fix = "see why the controller that owns the gate, such as a load balancer's, does not pass the pod"
		d.Since = facts.Latest(d.Since, facts.Condition(s.Pod, corev1.ContainersReady).LastTransitionTime.Time)
		return d
	}

	behind := s.Find(func(c *facts.Container) bool { return !c.IsInitContainer() && !c.Status.Ready && !s.Ended(c) })
	working := s.Find((*facts.Container).Running) != nil
	switch {
	case behind != nil && behind.Running():
		d.Summary, d.Container = named(behind)+" runs, but is not ready", behind.Name
		d.Since = facts.Latest(d.Since, s.NodeTime(behind.Status.State.Running.StartedAt))
		d.Fix = "see in the pod's Events whether its readiness probe fails"
	case behind != nil:
		waiting := ptr.Deref(behind.Status.State.Waiting, corev1.ContainerStateWaiting{})
		d.Summary, d.Container, d.Message = named(behind)+" does not run", behind.Name, waiting.Message
		if waiting.Reason != "" {
			d.Summary += " (" + waiting.Reason + ")"
		}
		d.Since, d.ReportNow = facts.Latest(d.Since, s.ReachedAt(behind)), !facts.OrdinaryWait(waiting.Reason)
		d.Fix = "see the pod's Events, and read the kubelet's log on its node"
	case working && s.Find(func(c *facts.Container) bool { return !c.Init && s.Ended(c) }) != nil:
		return nil // Part of the work is done, and the rest goes on.
	case working:
		d.Summary = "the pod is not Ready although its containers were, as when its node stops reporting"
		d.Fix = "check the pod's node"
	default:
		d.Summary, d.Fix = "the pod is not Ready, and nothing in it runs", "see the pod's Events, and check its node"
		d.Message = s.Pod.Status.Message
	}
	if warning := s.LatestWarning(); d.Message == "" && warning != nil && !warning.Last.Before(d.Since) {
		d.Message = warning.Message
	}
	if d.Message != "" {
		d.Summary += ": " + d.Message
	}
	return d
}

// Crashed reports whether a container is between a run that ended and the next.
func Crashed(s *facts.Subject, c *facts.Container) bool {
	if c.Running() || s.Ended(c) || c.IsInitContainer() && c.Succeeded() {
		return false
	}
	reasons := []string{"CrashLoopBackOff", "RunContainerError", "PostStartHookError"}
	return c.Status.State.Terminated != nil || slices.Contains(reasons, c.Waiting())
}

func describeCrash(s *facts.Subject, d *analyzer.Diagnosis, c *facts.Container) {
	d.Container, d.Summary = c.Name, named(c)+" crashes"
	d.Fix, d.Commands = "read the container's log, and mend what it complains of", []string{logsCommand(s, c)}
	if exit := c.LastExit(); exit != nil {
		d.Summary, d.Message = named(c)+" "+Ending(exit), exit.Message
		d.Since = facts.Latest(d.Since, s.NodeTime(exit.FinishedAt))
		if exit.Reason == "OOMKilled" {
			d.Fix = "raise the container's memory limit, or make it use less"
		}
	}
	d.Summary += fmt.Sprintf(", and waits to be started again after %s", text.Count(int(c.Status.RestartCount), "restart"))
	// One crash is part of ordinary life, and so are a Job's retries.
	d.ReportNow = (c.Status.RestartCount > 0 || c.Waiting() != "") && !s.OwnedBy(kube.Jobs)
	refineCrash(s, d, c)
}

func closedGate(s *facts.Subject) (corev1.PodCondition, bool) {
	if facts.Condition(s.Pod, corev1.ContainersReady).Status != corev1.ConditionTrue {
		return corev1.PodCondition{}, false
	}
	for _, gate := range s.Pod.Spec.ReadinessGates {
		if condition := facts.Condition(s.Pod, gate.ConditionType); condition.Status != corev1.ConditionTrue {
			condition.Type = gate.ConditionType
			return condition, true
		}
	}
	return corev1.PodCondition{}, false
}
