package causes

import (
	"fmt"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var scheduleBlocked = analyzer.CauseSpec{
	Name: "schedule-blocked", Grace: 15 * time.Minute, Action: policy.Explain,
	Remedies: []finding.Action{finding.FailJob},
}

func detectScheduleBlocked(s *facts.Subject) *analyzer.Diagnosis {
	const tolerated = 3
	missed := s.MissedRuns()
	if len(missed) < tolerated || len(s.Siblings.Troubled) > 0 {
		return nil
	}
	age := s.Now.Sub(s.Job.CreationTimestamp.Time)
	return &analyzer.Diagnosis{
		Class: analyzer.Blocked, Since: missed[tolerated-1],
		Summary:  fmt.Sprintf("the Job has been active for %s, and nothing shows that it is stuck", text.Span(age)),
		Fix:      "see whether it is making progress; activeDeadlineSeconds in the job template bounds every run",
		Commands: []string{text.Kubectl(s.Namespace(), "logs %s --tail 20", "job/"+s.Job.Name)},
	}
}
