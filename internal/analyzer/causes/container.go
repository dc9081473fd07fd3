package causes

import (
	"cmp"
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
			errors := slices.DeleteFunc(about(c, s.EventsWith("Failed")), func(e facts.Event) bool {
				return !strings.Contains(e.Message, "Error: ") || pullEvent(e)
			})
			h, since := containerSays(s, c, messages.Create, errors)
			if h.Cause != cause {
				continue
			}
			d := h.diagnosis(since)
			d.Container, d.LastAttempt = c.Name, lastCreate(s, c, errors)
			return d
		}
		return nil
	}
}

// containerSays returns why a container waits, and since when. The status is the current word.
// The Event that says why is soon crowded out by generic ones, and expires after an hour.
func containerSays(s *facts.Subject, c *facts.Container, stage messages.Stage, events []facts.Event) (*classifiedEvent, time.Time) {
	all := classify(s, stage, c, events...)
	waiting := c.Status.State.Waiting
	h := &classify(s, stage, c, facts.Event{Message: cmp.Or(waiting.Message, waiting.Reason)})[0]
	if earlier := latestSpecific(all); earlier != nil && !earlier.Generic && (h.Generic || waiting.Message == "") {
		h = earlier
	}
	since := h.onset(all)
	if since.IsZero() {
		since = s.ReachedAt(c)
	}
	if exit := c.LastExit(); exit != nil {
		since = facts.Latest(since, s.NodeTime(exit.FinishedAt))
	}
	return h, facts.Latest(since, s.Pod.CreationTimestamp.Time)
}
