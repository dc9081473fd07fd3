package causes

import (
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/text"
)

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

func describeCommand(s *facts.Subject) string {
	return text.Kubectl(s.Namespace(), "describe pod %s", s.Pod.Name)
}
