package causes

import (
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/policy"
)

var sandboxFailing = analyzer.CauseSpec{
	Name: messages.SandboxFailing, Grace: 15 * time.Minute, Action: policy.Explain,
	Remedies: failJobOrPod,
}

// sandboxFailed comes only after every volume is mounted.
const sandboxFailed = "FailedCreatePodSandBox"

func detectSandboxFailing(s *facts.Subject) *analyzer.Diagnosis {
	failures := s.EventsWith(sandboxFailed, "NetworkNotReady")
	if len(failures) == 0 || !beforeSandbox(s) {
		return nil
	}
	first, last := facts.Span(failures)
	d := latestSpecific(classify(s, messages.Sandbox, nil, failures...)).diagnosis(first)
	d.LastAttempt = &analyzer.LastAttempt{At: last}
	return d
}
