package causes

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var probeFailing = analyzer.CauseSpec{
	Name: "probe-failing", Grace: 10 * time.Minute, Action: policy.Explain, ReportAfter: time.Minute,
}

// The exit codes of a program that a signal has ended.
const sigkill, sigterm = 137, 143

// probe is one of a container's probes, with the Events in which it failed. The spec may be nil, as in pasted text.
type probe struct {
	kind     string
	spec     *corev1.Probe
	failures []facts.Event
}

func probeOf(s *facts.Subject, c *facts.Container, kind string, spec *corev1.Probe) probe {
	failures := slices.DeleteFunc(eventsAbout(c, s.EventsWith("Unhealthy")), func(e facts.Event) bool {
		return !strings.Contains(strings.ToLower(e.Message), kind+" probe ")
	})
	return probe{kind, spec, failures}
}

func (p probe) exists() bool { return p.spec != nil || len(p.failures) > 0 }

// String names the probe, what it asks, and its last answer.
func (p probe) String() string {
	words := p.kind + " probe"
	switch spec := ptr.Deref(p.spec, corev1.Probe{}); {
	case spec.HTTPGet != nil:
		path, _, _ := strings.Cut(spec.HTTPGet.Path, "?")
		words += fmt.Sprintf(" (GET %s on port %s)", cmp.Or(path, "/"), &spec.HTTPGet.Port)
	case spec.TCPSocket != nil:
		words += fmt.Sprintf(" (TCP port %s)", &spec.TCPSocket.Port)
	case spec.GRPC != nil:
		words += fmt.Sprintf(" (gRPC port %d)", spec.GRPC.Port)
	}
	if answer := p.answer(); answer != "" {
		words += ": " + answer
	}
	return words
}

func (p probe) message() string { return ptr.Deref(facts.Last(p.failures), facts.Event{}).Message }

func (p probe) answer() string {
	const longest = 300
	_, answer, _ := strings.Cut(strings.TrimPrefix(p.message(), "(combined from similar events): "), ":")
	return text.Cut(strings.TrimSpace(answer), longest)
}

func (p probe) fix() string {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(p.answer()), phrase) })
	}
	switch {
	case says("connection refused"):
		return "nothing listens on the probe's port: check the port, that the program listens on all addresses, " +
			"and in its log that it has started"
	case says("statuscode: 401", "statuscode: 403", "statuscode: 404"):
		return "point the probe at a path that exists and needs no login"
	case says("deadline exceeded", "timed out", "timeout"):
		return "the answer comes too late: raise the probe's timeoutSeconds, or see whether the program is short of CPU or hangs"
	default:
		return "see in the container's log why it fails the probe, and check the probe's own settings"
	}
}

func detectProbeFailing(s *facts.Subject) *analyzer.Diagnosis {
	for i := range s.Containers {
		c := &s.Containers[i]
		if c.IsInitContainer() || c.Status.Ready || s.Ended(c) {
			continue
		}
		d := &analyzer.Diagnosis{Since: unreadySince(s), Container: c.Name, Commands: []string{logsCommand(s, c)}}
		if killer, ok := killedByProbe(s, c); ok && !c.Running() {
			d.Summary = fmt.Sprintf("%s is restarted for failing its %s", named(c), killer)
			d.Fix, d.Message, d.ReportNow = killer.fix(), killer.message(), c.Status.RestartCount > 0
			return d
		}
		failing, allowed := awaitedProbe(s, c)
		if !c.Running() || !failing.exists() {
			continue
		}
		if c.Status.RestartCount == 0 || wasReadyInLastRun(s, c) {
			d.Since = facts.Latest(d.Since, s.NodeTime(c.Status.State.Running.StartedAt).Add(allowed))
		}
		if first, _ := facts.Span(failing.failures); c.StartupProbe != nil && failing.kind == "readiness" {
			d.Since = facts.Latest(d.Since, first) // It was not asked before the startup probe had passed.
		}
		d.Summary = fmt.Sprintf("%s runs, but does not pass its %s", named(c), failing)
		d.Fix, d.Message = failing.fix(), failing.message()
		return d
	}
	return nil
}

// wasReadyInLastRun tells a service that starts afresh, and has its whole delay again, from one that never comes up.
func wasReadyInLastRun(s *facts.Subject, c *facts.Container) bool {
	exit := c.LastExit()
	return exit != nil && !exit.StartedAt.IsZero() && unreadySince(s).Sub(s.NodeTime(exit.StartedAt)) >= facts.HealthyRun
}

// awaitedProbe returns the probe that a running container has yet to pass, and how long its spec allows for that.
func awaitedProbe(s *facts.Subject, c *facts.Container) (probe, time.Duration) {
	startup, readiness := probeOf(s, c, "startup", c.StartupProbe), probeOf(s, c, "readiness", c.ReadinessProbe)
	if started := ptr.Deref(c.Status.Started, len(readiness.failures) > 0); !started && startup.exists() {
		spec := ptr.Deref(startup.spec, corev1.Probe{})
		seconds := int64(spec.InitialDelaySeconds) + int64(spec.PeriodSeconds)*int64(spec.FailureThreshold)
		return startup, time.Duration(min(seconds, math.MaxInt32)) * time.Second
	}
	return readiness, time.Duration(ptr.Deref(readiness.spec, corev1.Probe{}).InitialDelaySeconds) * time.Second
}

// killedByProbe returns the probe for which the kubelet stopped the container's last run. A failed
// probe alone is no proof, as the program may have died first.
func killedByProbe(s *facts.Subject, c *facts.Container) (probe, bool) {
	exit := c.LastExit()
	if exit != nil && exit.Reason == "OOMKilled" {
		return probe{}, false
	}
	signalled := exit != nil && slices.Contains([]int32{0, sigkill, sigterm}, exit.ExitCode)
	for _, p := range []probe{probeOf(s, c, "liveness", c.LivenessProbe), probeOf(s, c, "startup", c.StartupProbe)} {
		killed := slices.ContainsFunc(eventsAbout(c, s.EventsWith("Killing")), func(e facts.Event) bool {
			ofLastRun := signalled || exit == nil || !e.Last.Before(s.NodeTime(exit.StartedAt))
			return ofLastRun && strings.Contains(e.Message, "failed "+p.kind+" probe")
		})
		if killed || signalled && len(p.failures) > 0 {
			return p, true
		}
	}
	return probe{}, false
}
