package causes

import (
	"time"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/policy"
)

var sandboxFailing = Cause{
	Name: messages.SandboxFailing, Grace: 15 * time.Minute, Action: policy.Explain,
	Symptom:  "ContainerCreating for a long time",
	Evidence: "FailedCreatePodSandBox, or a node whose network is not ready",
	Remedy:   "`fail-job`, `fail-pod`",
	Pod:      detectSandboxFailing,
}

// sandboxFailed comes only after every volume is mounted.
const sandboxFailed = "FailedCreatePodSandBox"

func detectSandboxFailing(s *facts.Subject) *Diagnosis {
	failures := s.With(sandboxFailed, "NetworkNotReady")
	if len(failures) == 0 || !beforeSandbox(s) {
		return nil
	}
	first, last := facts.Span(failures)
	d := clearest(hear(s, messages.Sandbox, nil, failures...)).diagnosis(first)
	d.Complaint = &Complaint{Last: last}
	return d
}
