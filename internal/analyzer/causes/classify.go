package causes

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/text"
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
func (h *classifiedEvent) diagnosis(since time.Time) *analyzer.Diagnosis {
	return &analyzer.Diagnosis{
		Class: analyzer.Blocked, Since: since,
		Summary: h.Summary, Fix: h.Fix, Commands: h.Commands, Message: h.Message, Dependency: h.Dependency, Transient: h.Transient,
		ClusterScoped: h.ClusterScoped, NodeLocal: h.NodeLocal,
	}
}

// onset returns when the messages began to say what h says. A message that said something
// else starts the count again: a registry that was down has not been refusing the image.
func (h *classifiedEvent) onset(all []classifiedEvent) time.Time {
	var (
		same, generic []facts.Event
		otherwise     time.Time
	)
	for _, other := range all {
		switch {
		case other.Cause == h.Cause && other.Missing == h.Missing:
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

// named calls a container by its name, which a pasted table does not show.
func named(c *facts.Container) string {
	switch {
	case c.Name == "":
		return "a container"
	case c.IsInitContainer():
		return fmt.Sprintf("init container %q", c.Name)
	default:
		return fmt.Sprintf("container %q", c.Name)
	}
}

func quoted(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = strconv.Quote(name)
	}
	return strings.Join(list, ", ")
}

// Ending says how a run ended.
func Ending(exit *corev1.ContainerStateTerminated) string {
	switch {
	case exit.Reason == "OOMKilled":
		return "was killed for lack of memory (OOMKilled)"
	case exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun":
		return fmt.Sprintf("could not be started (exit code %d)", exit.ExitCode)
	case exit.ExitCode < 0:
		return "failed" // A pasted table shows no exit code.
	default:
		return fmt.Sprintf("ended with exit code %d", exit.ExitCode)
	}
}

func logsCommand(s *facts.Subject, c *facts.Container) string {
	command := text.Kubectl(s.Namespace(), "logs %s", s.Pod.Name)
	if c.Name != "" {
		command += " -c " + text.Name(c.Name)
	}
	if c.Running() && c.LastExit() != nil {
		command += " --previous"
	}
	return command
}
