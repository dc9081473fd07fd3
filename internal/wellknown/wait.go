package wellknown

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/lazy"
)

var (
	waitName    = lazy.Regexp(`(^|-)(a?wait(for|er)?|(check|ping)-(db|database)|(db|database)-(check|ready))(-|$)`)
	waitCommand = lazy.Regexp(`\b(until|while\s+!)\s+(nc|pg_isready|mysqladmin|nslookup)\b|` +
		`\bwait-for(-it)?\b|\bdockerize\s+-wait\b|\bdb\s+check-migrations\b`)
	// A script that waits and then migrates or loads may be past its wait, and hard at work.
	afterWait          = lazy.Regexp(`(?s)\bdone\b[\s;&]+[^\s;&]|\bwait-for(-it)?\b.*(\s--\s|&&|;)\s*\S`)
	trailingEchoOrExit = lazy.Regexp(`(\s*(;|&&|\n)\s*(echo|exit)\b[^;&|\n]*)+[\s;]*$`)
)

// IsWait reports whether a container plainly does nothing but wait for a service,
// by its name, its command, or the annotation Waits, which a recording has in place of the command.
func IsWait(pod *corev1.Pod, c *corev1.Container) bool {
	if slices.Contains(List(pod.Annotations[Waits]), c.Name) {
		return true
	}
	command := trailingEchoOrExit().ReplaceAllString(CommandLine(c), "")
	named := waitName().MatchString(c.Name) && !strings.Contains(c.Name, "-and-")
	return (named || waitCommand().MatchString(command)) && !afterWait().MatchString(command)
}

// List splits the value of a label or an annotation at commas and spaces.
func List(value string) []string {
	return strings.Fields(strings.ReplaceAll(value, ",", " "))
}
