package causes

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

var initRunning = analyzer.CauseSpec{
	Name: "init-running", Grace: time.Hour, Action: policy.Explain, ReportAfter: time.Hour,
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
	// Each run may be too long for a crash loop, and too short for this grace.
	if exit := c.LastExit(); exit != nil && exit.ExitCode != 0 && c.Status.RestartCount > 1 && s.Pod.Status.Phase == corev1.PodPending {
		d.Since = s.PlacedAt()
		d.Summary += fmt.Sprintf("; it has been restarted %d times, and its last run %s", c.Status.RestartCount, Ending(exit))
		d.Fix = "read the log of its last run, and mend what it complains of"
	}
	return d
}
