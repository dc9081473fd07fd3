package causes

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

var notEnding = analyzer.CauseSpec{
	Name: "not-ending", Grace: 30 * time.Minute, Action: policy.Explain, ReportAfter: 2 * time.Minute,
}

// helperWords suggest that a container serves another. That is enough for a report, and never for an action.
var helperWords = []string{"agent", "collector", "exporter", "proxy", "shipper", "sidecar", "tunnel"}

func detectNotEnding(s *facts.Subject) *analyzer.Diagnosis {
	var running []string
	onlyHelpers := true
	for i := range s.Containers {
		if c := &s.Containers[i]; !c.Init && c.Running() {
			running = append(running, c.Name)
			onlyHelpers = onlyHelpers && (!c.IsWork() || looksLikeHelper(c))
		}
	}
	ended := func(c *facts.Container) bool { return !c.Init && s.Ended(c) }
	work := s.Find(func(c *facts.Container) bool { return ended(c) && !c.Succeeded() })
	if work == nil {
		work = lastEnded(s, func(c *facts.Container) bool {
			return ended(c) && (s.NamesMain(c) || onlyHelpers && c.IsWork() && !looksLikeHelper(c))
		})
	}
	if work == nil || len(running) == 0 {
		return nil
	}

	exit := work.LastExit()
	d := &analyzer.Diagnosis{
		Since: facts.Latest(s.NodeTime(exit.FinishedAt), s.PlacedAt()), Container: work.Name, Message: exit.Message,
		Summary:  fmt.Sprintf("%s %s, but %s keeps the pod running", named(work), Ending(exit), quoted(running)),
		Commands: []string{logsCommand(s, s.Container(running[0]))},
	}
	switch {
	case exit.Reason == "OOMKilled":
		d.Fix, d.ReportNow = fmt.Sprintf("raise the memory limit of %q, and start the run again", work.Name), true
	case !work.Succeeded():
		d.Fix, d.Commands = fmt.Sprintf("mend what the log of %q complains of", work.Name), []string{logsCommand(s, work)}
	case s.OwnerProfile.Supervised:
		d.Fix = fmt.Sprintf("the %s's controller should have stopped it: read the log of %q, and that controller's",
			s.Top().Kind, running[0])
	default:
		d.Fix = fmt.Sprintf("if %s only serves the work, make it a native sidecar, or name it in the annotation %s",
			quoted(running), wellknown.Sidecars)
	}
	return d
}

func looksLikeHelper(c *facts.Container) bool {
	return slices.ContainsFunc(strings.Split(c.Name, "-"), func(word string) bool { return slices.Contains(helperWords, word) })
}

func lastEnded(s *facts.Subject, match func(*facts.Container) bool) *facts.Container {
	var latest *facts.Container
	for i := range s.Containers {
		if c := &s.Containers[i]; match(c) && (latest == nil || latest.LastExit().FinishedAt.Before(&c.LastExit().FinishedAt)) {
			latest = c
		}
	}
	return latest
}
