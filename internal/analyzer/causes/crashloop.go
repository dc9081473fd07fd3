package causes

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/policy"
)

var crashLoop = analyzer.CauseSpec{
	Name: "crash-loop", Grace: 15 * time.Minute, Action: policy.Remedy,
	Remedies: failJobOrPod,
}

func detectCrashLoop(s *facts.Subject) *analyzer.Diagnosis {
	c := s.Find(func(c *facts.Container) bool { return looping(s, c) })
	if c == nil {
		return nil
	}
	backOffs := slices.DeleteFunc(eventsAbout(c, s.EventsWith("BackOff")), pullEvent)
	first, _ := facts.Span(backOffs)
	if first.IsZero() {
		first = s.ReachedAt(c)
	}
	d := &analyzer.Diagnosis{
		Class: analyzer.Crashing, Since: facts.Latest(first, crashLoopStart(s, c)), Container: c.Name,
		Summary:     fmt.Sprintf("%s keeps crashing: it has restarted %d times", named(c), c.Status.RestartCount),
		Fix:         "read the container's log, and mend what it complains of",
		Commands:    []string{logsCommand(s, c)},
		LastAttempt: lastRun(s, c),
	}
	if c.Status.RestartCount == 0 {
		d.Summary = named(c) + " keeps crashing"
	}
	if exit := c.LastExit(); exit != nil {
		d.Summary += ", and last " + Ending(exit)
		d.Message = exit.Message
		switch {
		case exit.Reason == "OOMKilled":
			d.Fix = "raise the container's memory limit, or make it use less"
		case exit.ExitCode == 0:
			d.Fix = "keep the program in the foreground, or run it as a Job if it is meant to end"
		}
	}
	return d
}

func looping(s *facts.Subject, c *facts.Container) bool {
	exit := c.LastExit()
	switch {
	case s.FromText != "" && c.Status.RestartCount == 0 && c.Waiting() == "CrashLoopBackOff":
		// The text does not show the restarts, of which a back-off needs at least one.
		return true
	case c.Status.RestartCount < facts.CrashLoopRestarts, s.Ended(c), c.IsInitContainer() && c.Succeeded():
		return false
	case c.Status.State.Waiting != nil && c.Waiting() != "CrashLoopBackOff" && c.Waiting() != "RunContainerError":
		return false
	case exit == nil:
		return c.Waiting() != ""
	case c.Running() && s.Now.Sub(s.NodeTime(c.Status.State.Running.StartedAt)) >= facts.HealthyRun:
		return false
	}
	// Both of the runs that the status remembers must be short.
	return runTime(exit) < facts.HealthyRun && runTime(c.Status.LastTerminationState.Terminated) < facts.HealthyRun
}

// runTime is zero for a container that could not be started, whose start is given as 1970.
func runTime(exit *corev1.ContainerStateTerminated) time.Duration {
	if exit == nil || exit.StartedAt.Unix() <= 0 {
		return 0
	}
	return exit.FinishedAt.Sub(exit.StartedAt.Time)
}

// crashLoopStart returns the earliest that the present run of crashes can have begun. The kubelet
// counts a relapse into the Event of an earlier loop, but its back-off starts again from the shortest.
func crashLoopStart(s *facts.Subject, c *facts.Container) time.Time {
	exit := c.LastExit()
	if exit == nil || exit.FinishedAt.IsZero() {
		return time.Time{}
	}
	run, pause := runTime(exit), backOff(c)
	length := time.Duration(c.Status.RestartCount) * (longestBackOff + run)
	// A kubelet may be set to cap the pause. It then restarts more often than the usual series allows.
	capped := time.Duration(c.Status.RestartCount-2*facts.CrashLoopRestarts)*(longestBackOff*4/5) > s.Now.Sub(s.PlacedAt())
	if pause > 0 && pause < longestBackOff*4/5 && !capped {
		length = 0
		for earlier := firstBackOff; earlier <= pause; earlier *= 2 {
			length += earlier + run
		}
	}
	return s.NodeTime(exit.FinishedAt).Add(-length)
}

// backOff returns the pause before the container's most recent run, or zero if the status does not tell.
func backOff(c *facts.Container) time.Duration {
	state, previous := c.Status.State, c.Status.LastTerminationState.Terminated
	switch {
	case state.Waiting != nil:
		// The message names the pause that follows the run. One outside the usual series is a cap that the cluster sets.
		for pause := firstBackOff; pause < longestBackOff; pause *= 2 {
			if strings.HasPrefix(state.Waiting.Message, "back-off "+pause.String()+" ") {
				return pause / 2
			}
		}
	case previous == nil:
	case state.Running != nil:
		return max(state.Running.StartedAt.Sub(previous.FinishedAt.Time), time.Second)
	case state.Terminated != nil:
		return max(state.Terminated.FinishedAt.Add(-runTime(state.Terminated)).Sub(previous.FinishedAt.Time), time.Second)
	}
	return 0
}
