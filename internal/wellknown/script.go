package wellknown

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// These read how a wait is written, where no run has shown how it ends.
var (
	shell = lazy(`^\S*sh(\s+-\w+)+\s+`)
	// firstLoop matches a loop on the loopback with nothing before it that could start a server.
	firstLoop = lazy(`^(\s*((echo|set)\b[^;&|\n]*(;|&&|\n)|#.*\n))*\s*(until|while\s+!)\s+[^!;\n]*` +
		`(\blocalhost\b|\b127\.0\.0\.1\b|\[::1\])`)
	ignoresFailure     = lazy(`\|\|\s*(true|:|exit 0|echo)`)
	ignoresLastFailure = lazy(`\|\|\s*(true|:|exit 0|echo[^;\n]*)[\s;]*$`)
	failsInTheEnd      = lazy(`(?s)\bdo\b.*\bexit\s+[1-9]|^timeout\s.*\bdone['"]?\s*$`)
	bounded            = lazy(`(^|[;&\n])\s*(for|timeout)\s|\s-(lt|le|ge|gt)\s|\(\(`)
	loop               = lazy(`(?s)\bdo\b.*\bdone\b`)
	endlessLoop        = lazy(`\bwhile\s+(true|:)`)
	wayOut             = lazy(`\b(break|exit)\b`)
	endsWell           = lazy(`[;\n]\s*(echo\b[^;\n]*|exit 0|true)[\s;]*$`)
)

func scriptOf(c *corev1.Container) string {
	return shell().ReplaceAllString(strings.Join(slices.Concat(c.Command, c.Args), " "), "")
}

// StartsByWaiting reports whether the first thing that a container does is to wait for a port of its own pod.
func StartsByWaiting(c *corev1.Container) bool { return firstLoop().MatchString(scriptOf(c)) }

// IgnoresFailure reports whether a container's script is written to succeed whatever happens, as with "|| true".
func IgnoresFailure(c *corev1.Container) bool { return ignoresLastFailure().MatchString(scriptOf(c)) }

// MayGiveUp reports whether a wait may succeed without what it waits for. One that fails instead is run again.
func MayGiveUp(c *corev1.Container) bool {
	script := scriptOf(c)
	body := loop().FindString(script)
	waysOut := len(wayOut().FindAllString(body, -1))
	switch {
	case ignoresFailure().MatchString(script):
		return true
	case failsInTheEnd().MatchString(script):
		return false
	case bounded().MatchString(script):
		return true
	case body == "":
		return endsWell().MatchString(script)
	case endlessLoop().MatchString(script):
		// One of them is for success.
		return waysOut > 1
	default:
		return waysOut > 0
	}
}
