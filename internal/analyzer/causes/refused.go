package causes

import (
	"slices"
	"time"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

var podsRefused = Cause{
	Name: messages.PodsRefused, Grace: 5 * time.Minute, Action: policy.Remedy, Config: true,
	Symptom:  "a Job with no pod",
	Evidence: "FailedCreate that retrying cannot cure, such as a missing ServiceAccount or a policy's denial",
	Remedy:   "`fail-job`",
	Job:      createRefusal(messages.PodsRefused),
}

var podsDelayed = Cause{
	Name: messages.PodsDelayed, Grace: 15 * time.Minute, Action: policy.Explain,
	Symptom:  "a Job with no pod",
	Evidence: "any other FailedCreate, such as a quota in use or a webhook that is down",
	Remedy:   "`fail-job`",
	Job:      createRefusal(messages.PodsDelayed),
}

func createRefusal(cause finding.Cause) Detector {
	return func(s *facts.Subject) *Diagnosis {
		if s.Job.Status.Active > 0 || len(s.Crew) > 0 {
			return nil
		}
		_, created := facts.Span(s.With("SuccessfulCreate"))
		refusals := slices.DeleteFunc(s.With("FailedCreate"), func(e facts.Event) bool { return e.Last.Before(created) })
		all := hear(s, messages.Admit, nil, refusals...)
		h := clearest(all)
		if h == nil || h.Cause != cause {
			return nil
		}
		// The status last changed when the Job was resumed, or when its last pod ended.
		since := facts.Latest(h.onset(all), created, facts.ChangedAt(s.Job, "status"))
		if started := s.Job.Status.StartTime; started != nil {
			since = facts.Latest(since, started.Time)
		}
		d := h.diagnosis(since)
		d.Complaint = &Complaint{Last: h.Last}
		if h.Missing.Kind == kube.ServiceAccounts.Name {
			d.Absent, d.Complaint = h.Missing, nil
		}
		return d
	}
}
