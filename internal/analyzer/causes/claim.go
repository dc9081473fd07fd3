package causes

import (
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/policy"
)

var claimMissing = analyzer.CauseSpec{
	Name: messages.ClaimMissing, Grace: 5 * time.Minute, Action: policy.Remedy, Config: true,
	Remedies: failJobOrPod,
}

func detectClaimMissing(s *facts.Subject) *analyzer.Diagnosis {
	// A pod that names its node skips the scheduler, and the kubelet complains instead.
	d := mountFailure(messages.ClaimMissing)(s)
	if event, since := schedulingCause(s); event != nil && event.Cause == messages.ClaimMissing {
		d = event.diagnosis(since)
		d.Absent = event.Missing
		if d.Absent.Name == "" {
			// A pattern of the policy names no claim to look for, so the scheduler must say it again.
			d.LastAttempt = &analyzer.LastAttempt{At: event.Last}
		}
	}
	if d == nil || d.Absent.Name != "" && s.FromText == "" && !facts.MountsClaim(s.Pod, d.Absent.Name) {
		return nil
	}
	return d
}
