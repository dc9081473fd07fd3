package wellknown

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/lazy"
)

// These patterns read an init container's script in a manifest, where no run has shown how it ends.
var (
	shell = lazy.Regexp(`^\S*sh(\s+-\w+)+\s+`)
	// firstLoop matches a loop on the loopback with nothing before it that could start a server.
	firstLoop = lazy.Regexp(`^(\s*((echo|set)\b[^;&|\n]*(;|&&|\n)|#.*\n))*\s*(until|while\s+!)\s+[^!;\n]*` +
		`(\blocalhost\b|\b127\.0\.0\.1\b|\[::1\])`)
	ignoresFailure     = lazy.Regexp(`\|\|\s*(true|:|exit 0|echo)`)
	ignoresLastFailure = lazy.Regexp(`\|\|\s*(true|:|exit 0|echo[^;\n]*)[\s;]*$`)
	failsInTheEnd      = lazy.Regexp(`(?s)\bdo\b.*\bexit\s+[1-9]|^timeout\s.*\bdone['"]?\s*$`)
	bounded            = lazy.Regexp(`(^|[;&\n])\s*(for|timeout)\s|\s-(lt|le|ge|gt)\s|\(\(`)
	loop               = lazy.Regexp(`(?s)\bdo\b.*\bdone\b`)
	endlessLoop        = lazy.Regexp(`\bwhile\s+(true|:)`)
	loopExit           = lazy.Regexp(`\b(break|exit)\b`)
	endsInSuccess      = lazy.Regexp(`[;\n]\s*(echo\b[^;\n]*|exit 0|true)[\s;]*$`)
)

// CommandLine returns a container's command and its arguments as one string.
func CommandLine(c *corev1.Container) string {
	return strings.Join(slices.Concat(c.Command, c.Args), " ")
}

func scriptOf(c *corev1.Container) string {
	return shell().ReplaceAllString(CommandLine(c), "")
}

// StartsByWaiting reports whether the first thing that a container does is to wait for a port of its own pod.
func StartsByWaiting(c *corev1.Container) bool { return firstLoop().MatchString(scriptOf(c)) }

// IgnoresFailure reports whether a container's script is written to succeed whatever happens, as with "|| true".
func IgnoresFailure(c *corev1.Container) bool { return ignoresLastFailure().MatchString(scriptOf(c)) }

// MayGiveUp reports whether a wait may succeed without what it waits for. One that fails instead is run again.
func MayGiveUp(c *corev1.Container) bool {
	script := scriptOf(c)
	body := loop().FindString(script)
	exits := len(loopExit().FindAllString(body, -1))
	switch {
	case ignoresFailure().MatchString(script):
		return true
	case failsInTheEnd().MatchString(script):
		return false
	case bounded().MatchString(script):
		return true
	case body == "":
		return endsInSuccess().MatchString(script)
	case endlessLoop().MatchString(script):
		// One of them is for success.
		return exits > 1
	default:
		return exits > 0
	}
}
