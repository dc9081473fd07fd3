package causes

import (
	"fmt"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

var containerFailed = analyzer.CauseSpec{
	Name: "container-failed", Grace: 15 * time.Minute, Action: policy.Remedy,
	Remedies: []finding.Action{finding.FailPod},
}

func detectContainerFailed(s *facts.Subject) *analyzer.Diagnosis {
	hasFailed := func(c *facts.Container) bool { return !c.Init && s.Ended(c) && !c.Succeeded() }
	failed := s.Find(func(c *facts.Container) bool { return c.IsWork() && hasFailed(c) })
	if main := s.Main(); main != nil && hasFailed(main) {
		failed = main
	}
	if failed == nil {
		failed = s.Find(hasFailed)
	}
	running := s.Find(func(c *facts.Container) bool { return c.IsWork() && c.Running() })
	if failed == nil || running == nil || s.OwnerProfile.Supervised || failed.LastExit().FinishedAt.IsZero() {
		return nil
	}
	exit := failed.LastExit()
	return &analyzer.Diagnosis{
		Class: analyzer.WorkFailed, Since: s.StatusTime(exit.FinishedAt), Container: failed.Name, Message: exit.Message,
		Summary:  fmt.Sprintf("%s %s while %q runs on, so the pod cannot succeed", named(failed), Ending(exit), running.Name),
		Fix:      fmt.Sprintf("mend what the log of %q complains of, and have %q end when it fails", failed.Name, running.Name),
		Commands: []string{logsCommand(s, failed)},
	}
}
