package causes

import (
	"cmp"
	"slices"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
)

// classifiedEvent is a message of Kubernetes and what it means.
type classifiedEvent struct {
	facts.Event
	messages.Meaning
}

// classify reads the messages of Events. The container may be nil.
func classify(s *facts.Subject, stage messages.Stage, c *facts.Container, events ...facts.Event) []classifiedEvent {
	where := messages.Context{Namespace: s.Namespace()}
	if s.Pod != nil {
		where.Pod, where.Node = s.Pod.Name, s.Pod.Spec.NodeName
	}
	if c != nil {
		where.Container, where.Image = c.Name, c.Image
	}
	all := make([]classifiedEvent, len(events))
	for i, event := range events {
		all[i] = classifiedEvent{event, messages.Read(stage, event.Message, where, s.Policy.Messages)}
	}
	return all
}

// diagnosis says that the work cannot start, for the reason in the message.
func (event *classifiedEvent) diagnosis(since time.Time) *analyzer.Diagnosis {
	return &analyzer.Diagnosis{
		Class: analyzer.Blocked, Since: since,
		Summary: event.Summary, Fix: event.Fix, Commands: event.Commands, Message: event.Message,
		Dependency: event.Dependency, Transient: event.Transient, ClusterScoped: event.ClusterScoped, NodeLocal: event.NodeLocal,
	}
}

// onset returns when the messages began to show this cause. A message with another cause
// starts the count again: a registry that was down has not been refusing the image.
func (event *classifiedEvent) onset(all []classifiedEvent) time.Time {
	var (
		same, generic []facts.Event
		otherwise     time.Time
	)
	for _, other := range all {
		switch {
		case other.Cause == event.Cause && other.Missing == event.Missing:
			same = append(same, other.Event)
		case other.Generic:
			generic = append(generic, other.Event)
		default:
			otherwise = facts.Latest(otherwise, other.Last)
		}
	}
	if len(same) == 0 {
		same = generic
	}
	first, _ := facts.Span(same)
	return facts.Latest(first, otherwise)
}

// latestSpecific returns the most recent message that names a cause, or else the most recent.
func latestSpecific(all []classifiedEvent) *classifiedEvent {
	for i := range slices.Backward(all) {
		if !all[i].Generic {
			return &all[i]
		}
	}
	if len(all) == 0 {
		return nil
	}
	return &all[len(all)-1]
}

// eventsAbout returns the Events that concern a container.
func eventsAbout(c *facts.Container, events []facts.Event) []facts.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e facts.Event) bool { return !e.About(c.Name) })
}

// waitingCause returns why a container waits, and since when. The status is always current.
// The Event that says why is soon crowded out by generic ones, and expires after an hour.
func waitingCause(s *facts.Subject, c *facts.Container, stage messages.Stage, events []facts.Event) (*classifiedEvent, time.Time) {
	all := classify(s, stage, c, events...)
	waiting := c.Status.State.Waiting
	event := &classify(s, stage, c, facts.Event{Message: cmp.Or(waiting.Message, waiting.Reason)})[0]
	if earlier := latestSpecific(all); earlier != nil && !earlier.Generic && (event.Generic || waiting.Message == "") {
		event = earlier
	}
	since := event.onset(all)
	if since.IsZero() {
		since = s.ReachedAt(c)
	}
	if exit := c.LastExit(); exit != nil {
		since = facts.Latest(since, s.NodeTime(exit.FinishedAt))
	}
	return event, facts.Latest(since, s.Pod.CreationTimestamp.Time)
}
