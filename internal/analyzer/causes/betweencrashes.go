package causes

import (
	"fmt"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/text"
)

// BetweenCrashes returns the crash loop of a pod that is Ready for the moment, or nil. The function sees
// the next crash soon enough, but a command sees this moment alone.
func BetweenCrashes(s *facts.Subject) *analyzer.Diagnosis {
	for i := range s.Containers {
		c := &s.Containers[i]
		if !c.Running() || c.Status.RestartCount < facts.CrashLoopRestarts {
			continue
		}
		onset := onsetByCount
		if exit := c.LastExit(); exit != nil && !exit.StartedAt.IsZero() {
			onset = onsetByRuns
		}
		since, looping := onset(s, c)
		if !looping {
			continue
		}
		d := &analyzer.Diagnosis{
			Cause: &crashLoop, Since: since, Container: c.Name,
			Summary:  fmt.Sprintf("%s is ready for the moment, but has restarted %d times", named(c), c.Status.RestartCount),
			Fix:      "read the log of the container's previous run, and mend what it complains of",
			Commands: []string{logsCommand(s, c)},
		}
		if exit := c.LastExit(); exit != nil && !exit.FinishedAt.IsZero() {
			d.Summary += ", the last " + text.Span(s.Now.Sub(s.NodeTime(exit.FinishedAt))) + " ago"
			d.Message = exit.Message
		}
		return explainOnly(d, "the pod is Ready, and this run may be the one that lasts")
	}
	return nil
}

// onsetByRuns is for a status that shows how long the last run was.
func onsetByRuns(s *facts.Subject, c *facts.Container) (since time.Time, ok bool) {
	// The kubelet's pause passes this after five crashes in a row, unless it is set to cap it.
	const longPause = 2 * time.Minute
	exit := c.LastExit()
	inARow := backOff(c) >= longPause || crashedAllAlong(s, c)
	// The runtime loses track of a container when its node restarts.
	rebooted := exit.Reason == "Unknown"
	recovered := s.Now.Sub(s.NodeTime(c.Status.State.Running.StartedAt)) >= max(2*runTime(exit), longPause)
	return facts.Latest(crashLoopStart(s, c), s.ReachedAt(c)), looping(s, c) && inARow && !rebooted && !recovered
}

func averageRun(s *facts.Subject, c *facts.Container) time.Duration {
	return s.Now.Sub(s.Pod.CreationTimestamp.Time) / time.Duration(c.Status.RestartCount)
}

// crashedAllAlong reports whether a container has restarted about as often as a crash loop of the pod's age would.
func crashedAllAlong(s *facts.Subject, c *facts.Container) bool {
	// A pod that only waited for its database at the start has not restarted so often.
	const many = 4 * facts.CrashLoopRestarts
	return c.Status.RestartCount >= many && averageRun(s, c) < facts.HealthyRun+longestBackOff
}

// onsetByCount is for a table, which does not show how long the runs were. Only their average can be worked out.
func onsetByCount(s *facts.Subject, c *facts.Container) (since time.Time, ok bool) {
	switch exit := c.LastExit(); {
	case exit == nil:
		return s.Now, crashedAllAlong(s, c)
	case s.Now.Sub(exit.FinishedAt.Time) >= facts.HealthyRun:
		return time.Time{}, false
	case crashedAllAlong(s, c):
		return s.Pod.CreationTimestamp.Time, true
	default:
		// The restarts of an old pod may have been spread over months.
		return exit.FinishedAt.Time, averageRun(s, c) < 24*time.Hour
	}
}
