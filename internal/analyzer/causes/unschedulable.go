package causes

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var unschedulable = analyzer.CauseSpec{
	Name: messages.Unschedulable, Grace: 15 * time.Minute, Action: policy.Explain,
	Remedies: failJobOrPod,
}

func detectUnschedulable(s *facts.Subject) *analyzer.Diagnosis {
	event, since := schedulingCause(s)
	if event == nil {
		return detectNoSchedulerAnswer(s)
	}
	if event.Cause != messages.Unschedulable {
		return nil
	}
	d := event.diagnosis(since)
	if selector := s.Pod.Spec.NodeSelector; len(selector) > 0 {
		d.Summary += fmt.Sprintf("; its node selector is %s", labels.Set(selector))
		d.Commands = append(d.Commands, "kubectl get nodes -l "+text.Name(labels.Set(selector).String()))
	}
	// Autoscalers repeat these Events for as long as they count on a node for the pod.
	const nodeComesWithin = 15 * time.Minute
	promised := s.LastSeen("TriggeredScaleUp", "Nominated")
	coming := s.Pod.Status.NominatedNodeName != "" || s.Now.Sub(promised) < nodeComesWithin
	d.NoNodeFits, d.UnnamedTaints = event.NoNodeFits && !coming, event.UnnamedTaints
	switch {
	case coming:
		d.SkipReason = "a node is being made ready for the pod"
	case event.Ambiguous:
		d.SkipReason = "the scheduler's message does not show whether the wait will end by itself"
	case event.Transient:
		d.SkipReason = "the pod is waiting its turn"
	default:
		d.Field = analyzer.SpecField{Part: analyzer.PlacementField}
	}
	return d
}

// schedulingCause returns why the pod has no node, and since when. It prefers the condition
// PodScheduled, as the Event can go twenty minutes without an update.
func schedulingCause(s *facts.Subject) (*classifiedEvent, time.Time) {
	if s.OnNode() {
		return nil, time.Time{}
	}
	condition := facts.Condition(s.Pod, corev1.PodScheduled)
	all := classify(s, messages.Schedule, nil, s.EventsWith("FailedScheduling")...)
	event := latestSpecific(all)
	if condition.Status == corev1.ConditionFalse && condition.Message != "" {
		current := facts.Event{Message: condition.Message}
		if event != nil {
			current.Last = event.Last
		}
		event = &classify(s, messages.Schedule, nil, current)[0]
	}
	if event == nil {
		return nil, time.Time{}
	}
	return event, facts.Latest(event.onset(all), condition.LastTransitionTime.Time, s.Pod.CreationTimestamp.Time, ungatedAt(s, all))
}

// ungatedAt stands in for the Events of a pod that has none. PodScheduled has been False since
// the pod was created, also while a scheduling gate held it.
func ungatedAt(s *facts.Subject, all []classifiedEvent) time.Time {
	if len(all) > 0 {
		return time.Time{}
	}
	return facts.ChangedAt(s.Pod, "")
}

func detectNoSchedulerAnswer(s *facts.Subject) *analyzer.Diagnosis {
	const ordinaryDelay = 2 * time.Minute
	since := facts.Latest(s.Pod.CreationTimestamp.Time, ungatedAt(s, nil))
	// A pasted row may not name the node, but only a pod that has one can be Unknown.
	if s.OnNode() || s.Pod.Status.Phase == corev1.PodUnknown || s.Now.Sub(since) < ordinaryDelay {
		return nil
	}
	scheduler := cmp.Or(s.Pod.Spec.SchedulerName, corev1.DefaultSchedulerName)
	d := &analyzer.Diagnosis{
		Class: analyzer.Blocked, Since: since,
		Summary:    fmt.Sprintf("the pod has no node, and scheduler %q has not said why", scheduler),
		Fix:        "check that this scheduler is running, and that no queue holds the pod",
		SkipReason: "a gang or queue scheduler may be holding the pod on purpose",
	}
	if s.NoEvents {
		d.Summary, d.Fix = "the pod has no node, and the input does not show why", "add the pod's Events to the input"
		d.Commands = []string{describeCommand(s)}
	}
	return d
}
