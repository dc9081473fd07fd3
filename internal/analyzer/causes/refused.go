package causes

import (
	"slices"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

var podsRefused = analyzer.CauseSpec{
	Name: messages.PodsRefused, Grace: 5 * time.Minute, Action: policy.Remedy, Config: true,
	Remedies: []finding.Action{finding.FailJob},
}

var podsDelayed = analyzer.CauseSpec{
	Name: messages.PodsDelayed, Grace: 15 * time.Minute, Action: policy.Explain,
	Remedies: []finding.Action{finding.FailJob},
}

func createRefusal(cause finding.Cause) detectFunc {
	return func(s *facts.Subject) *analyzer.Diagnosis {
		if s.Job.Status.Active > 0 || len(s.Siblings.All) > 0 {
			return nil
		}
		created := s.LastSeen("SuccessfulCreate")
		refusals := slices.DeleteFunc(s.EventsWith("FailedCreate"), func(e facts.Event) bool { return e.Last.Before(created) })
		all := classify(s, messages.Admit, nil, refusals...)
		event := latestSpecific(all)
		if event == nil || event.Cause != cause {
			return nil
		}
		// The status last changed when the Job was resumed, or when its last pod ended.
		since := facts.Latest(event.onset(all), created, facts.ChangedAt(s.Job, "status"))
		if started := s.Job.Status.StartTime; started != nil {
			since = facts.Latest(since, started.Time)
		}
		d := event.diagnosis(since)
		d.LastAttempt = &analyzer.LastAttempt{At: event.Last}
		if event.Missing.Kind == kube.ServiceAccounts.Name {
			d.Absent, d.LastAttempt = event.Missing, nil
		}
		return d
	}
}
