package causes

import (
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

var containerConfig = analyzer.CauseSpec{
	Name: messages.ContainerConfig, Grace: 5 * time.Minute, Action: policy.Remedy, Config: true,
	Remedies: failJobOrPod,
}

func createFailure(cause finding.Cause) detectFunc {
	return func(s *facts.Subject) *analyzer.Diagnosis {
		for i := range s.Containers {
			c := &s.Containers[i]
			if reason := c.Waiting(); reason != "CreateContainerConfigError" && reason != "CreateContainerError" {
				continue
			}
			errors := slices.DeleteFunc(eventsAbout(c, s.EventsWith("Failed")), func(e facts.Event) bool {
				return !strings.Contains(e.Message, "Error: ") || pullEvent(e)
			})
			event, since := waitingCause(s, c, messages.Create, errors)
			if event.Cause != cause {
				continue
			}
			d := event.diagnosis(since)
			d.Container, d.LastAttempt = c.Name, lastCreate(s, c, errors)
			return d
		}
		return nil
	}
}
