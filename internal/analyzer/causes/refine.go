package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

// Refine improves the summary and the fix of a pod's diagnosis, which may be nil, from its other Events and its node.
// It never makes an action possible.
func Refine(s *facts.Subject, d *analyzer.Diagnosis) *analyzer.Diagnosis {
	if kube.Finished(s.Pod) && s.Pod.DeletionTimestamp == nil {
		return d
	}
	// What a lost kubelet last said of a pod is stale, unless it is that the work is done.
	if s.Pod.DeletionTimestamp == nil && s.Pod.Spec.NodeName != "" && (d == nil || d.Class != analyzer.WorkDone) {
		d = cmp.Or(detectNodeLost(s, d), d)
	}
	if d == nil {
		return nil
	}
	switch d.Cause {
	case &crashLoop:
		refineCrash(s, d, s.Container(d.Container))
	case &unschedulable:
		refineUnschedulable(s, d)
	case &notStarting:
		refineNotStarting(s, d)
	case &terminating:
		refineTerminating(s, d)
	}
	applyDeploymentState(s, d)
	return d
}

// applyDeploymentState reports a Deployment that stays down while its pods are replaced,
// although each new pod starts its grace afresh.
func applyDeploymentState(s *facts.Subject, d *analyzer.Diagnosis) {
	if s.Deployment == nil || s.Pod.DeletionTimestamp != nil || d.Since.After(s.Now) {
		return
	}
	replicas, _ := facts.ReplicasOf(s.Deployment)
	d.ReportNow = d.ReportNow || replicas.DeadlineExceeded
	grace := s.Grace(d.Cause.Name)
	down := cmp.Or(replicas.DownSince, replicas.Stalled.Since)
	if !down.IsZero() && !s.Now.Before(replicas.ProgressDue) && s.Pod.CreationTimestamp.Sub(down) > grace {
		d.Overdue = true
	}
}

// refineCrash names what stops a container, where that is not the program itself.
func refineCrash(s *facts.Subject, d *analyzer.Diagnosis, c *facts.Container) {
	if c == nil {
		return
	}
	exit := ptr.Deref(c.LastExit(), corev1.ContainerStateTerminated{})
	waiting := ptr.Deref(c.Status.State.Waiting, corev1.ContainerStateWaiting{})
	hook := facts.Last(eventsAbout(c, s.EventsWith("FailedPostStartHook")))
	killer, killed := killedByProbe(s, c)
	switch {
	case exit.Reason == "OOMKilled":
	case hook != nil || waiting.Reason == "PostStartHookError":
		// The message quotes the hook's command, which has no place in a summary that goes to logs and chat.
		d.Message = ptr.Deref(hook, facts.Event{Message: waiting.Message}).Message
		d.Summary += "; the kubelet stops it because its postStart hook fails"
		d.Fix = "mend the postStart hook, which runs beside the program and so may start before that is ready"
	case killed:
		d.Summary += fmt.Sprintf("; the kubelet stops it for failing its %s", killer)
		d.Fix, d.Message = killer.fix(), killer.message()
	case exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun" || waiting.Reason == "RunContainerError":
		if message := cmp.Or(exit.Message, waiting.Message); message != "" {
			appendDetail(d, &classify(s, messages.Start, c, facts.Event{Message: message})[0])
		}
	case c.IsInitContainer() && redirectsTraffic(c.Name):
		d.Fix = "this container sets up or checks the mesh's traffic redirection: check that the mesh's CNI agent is ready " +
			"on the pod's node, and then delete the pod, as the redirection is made only when a pod is created"
	case c.IsInitContainer() && wellknown.IsWait(s.Pod, &c.Container):
		d.Fix = "this container only waits, so the fault is elsewhere: see in its log what for, such as a database or " +
			"a migration Job that has not run (Helm runs a post-install hook only after --wait has ended)"
	case exit.ExitCode == sigkill && (c.LivenessProbe != nil || c.StartupProbe != nil):
		d.Fix = "it was killed, and not for its memory limit: see in the pod's Events whether its liveness or startup probe fails"
	}
}

func refineUnschedulable(s *facts.Subject, d *analyzer.Diagnosis) {
	promised := s.LastSeen("TriggeredScaleUp", "Nominated")
	refusals := slices.DeleteFunc(slices.Clone(s.Events), func(e facts.Event) bool {
		fromKarpenter := e.Reason == "FailedScheduling" && strings.Contains(e.Source, "karpenter")
		return !fromKarpenter && e.Reason != "FailedScaleUp" && e.Reason != "NotTriggerScaleUp" || e.Last.Before(promised)
	})
	// The failure says why, and the back-off that follows it does not.
	failures := slices.DeleteFunc(slices.Clone(refusals), func(e facts.Event) bool { return e.Reason != "FailedScaleUp" })
	if refusal := cmp.Or(facts.Last(failures), facts.Last(refusals)); refusal != nil {
		fix := d.Fix
		if refusal.Message == d.Message {
			d.Summary = "the pod has no node"
		}
		appendDetail(d, &classify(s, messages.ScaleUp, nil, *refusal)[0])
		d.Fix += "; or " + fix
		if d.SkipReason != "" {
			d.SkipReason = "a node may still come, or room be made"
		}
	}
	if s.Pod.Labels["spark-role"] == "executor" && strings.Contains(d.Message, "Insufficient") {
		d.Fix += "; if Spark drivers that wait for their executors have taken the room, none will ever end: " +
			"run fewer applications at once, or use a gang scheduler"
	}
}

func refineNotStarting(s *facts.Subject, d *analyzer.Diagnosis) {
	if d.Message != "" {
		return
	}
	if failure := s.LatestEvent("FailedPrepareDynamicResources"); failure != nil {
		event := classify(s, messages.Devices, nil, *failure)[0]
		d.Summary, d.Fix, d.Commands = event.Summary, event.Fix, event.Commands
		d.Message, d.ReportNow = event.Message, true
		return
	}
	warning := s.LatestWarning()
	if warning != nil && !warning.Last.Before(d.Since) && warning.Reason != "FailedScheduling" {
		d.Summary, d.Message = "the pod is on a node, but nothing runs: "+warning.Message, warning.Message
	}
}

func refineTerminating(s *facts.Subject, d *analyzer.Diagnosis) {
	if s.Node != nil && !nodeReady(s.Node) || s.NodeGone {
		d.LostNode = s.Pod.Spec.NodeName
	} else if failure := s.LatestEvent("FailedKillPod"); failure != nil && failure.Message == d.Message {
		appendDetail(d, &classify(s, messages.Kill, nil, *failure)[0])
	}
}

// appendDetail adds a further message to the summary. It is nearer to the root cause, so its fix replaces the first.
func appendDetail(d *analyzer.Diagnosis, event *classifiedEvent) {
	d.Summary, d.Fix, d.Commands = d.Summary+"; "+event.Summary, event.Fix, slices.Concat(event.Commands, d.Commands)
}
