package causes

import (
	"slices"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
)

// detectAfterRestart finds the causes of a pod that does not start in one that has run before:
// after a reboot its volumes are mounted, its sandbox made and its containers created again.
func detectAfterRestart(s *facts.Subject) *analyzer.Diagnosis {
	if d := createFailure(messages.NotStarting)(s); d != nil {
		d.Cause, d.ReportNow = &notStarting, true
		return d
	}
	if !s.Started() || s.Find((*facts.Container).Running) != nil {
		return nil
	}
	ran := s.LastSeen("Pulling", "Pulled", "Created", "Started")
	var stopped time.Time
	for i := range s.Containers {
		if exit := s.Containers[i].LastExit(); exit != nil {
			stopped = facts.Latest(stopped, s.NodeTime(exit.FinishedAt))
		}
	}

	fresh := *s
	fresh.Containers = nil
	lastRun := facts.Latest(ran, stopped)
	fresh.Events = slices.DeleteFunc(slices.Clone(s.Events), func(e facts.Event) bool { return !e.Last.After(lastRun) })
	beforeContainers := []*analyzer.CauseSpec{&volumeSourceMissing, &volumeRefused, &volumeFailing, &sandboxFailing}
	for _, row := range table {
		if !slices.Contains(beforeContainers, row.cause) {
			continue
		}
		if d := row.pod(&fresh); d != nil {
			d.Cause, d.Since = row.cause, facts.Latest(d.Since, stopped)
			return d
		}
	}
	return nil
}
