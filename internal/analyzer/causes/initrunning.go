package causes

import (
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

var initRunning = analyzer.CauseSpec{
	Name: "init-running", Grace: time.Hour, Action: policy.Explain, ReportAfter: time.Hour,
	Symptom:  "Init:0/1 for ever",
	Evidence: "an init container has run for all of the grace",
	Remedy:   "none",
}

func detectInitRunning(s *facts.Subject) *analyzer.Diagnosis {
	const ordinaryWait = 3 * time.Minute
	c := s.Find(func(c *facts.Container) bool { return c.IsInitContainer() && c.Running() })
	if c == nil {
		return nil
	}
	d := &analyzer.Diagnosis{
		Since: facts.Latest(s.NodeTime(c.Status.State.Running.StartedAt), s.PlacedAt()), Container: c.Name,
		Summary:  named(c) + " has not ended, so the pod's other containers cannot start",
		Fix:      "see in its log whether it works or waits; " + wellknown.Grace + " allows for one that needs longer",
		Commands: []string{logsCommand(s, c)},
	}
	if wellknown.IsWait(s.Pod, &c.Container) {
		d.Summary = named(c) + " is still waiting, so the pod's other containers cannot start"
		d.Fix = "see in its log what it waits for, and check that this is running and can be reached from the pod"
		d.ReportNow = s.Now.Sub(d.Since) >= ordinaryWait
	}
	return d
}
