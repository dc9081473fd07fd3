package functions

import (
	"time"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/finding"
)

// recheckAfter has the guards that let go of a remedy by themselves, and when to ask each again.
var recheckAfter = map[finding.Guard]time.Duration{
	finding.GuardUnconfirmed: time.Minute,
	// These hold many workloads at once.
	finding.GuardBudget:   5 * time.Minute,
	finding.GuardIncident: 5 * time.Minute,
}

// heldForNow returns copies of the held findings that need a timer, with the time for it as their Due.
func (l *live) heldForNow(origin events.Hint, report *finding.Report) []*finding.Finding {
	var later []*finding.Finding
	for _, f := range report.Findings {
		delay, passes := recheckAfter[f.Remedy.Guard]
		// Under Serving the timer keeps the function awake, and watching for the Event that releases the remedy.
		awaited := passes && l.underServing && f.Pods == 0 && finding.Enforced(report, f.Namespace)
		// The kubelet repeats a pull, and lets an Event through, about as often as sweeps come.
		// So sweeps alone could meet an attempt that may be under way every time.
		inStep := origin.Sweep && f.Remedy.Guard == finding.GuardUnconfirmed
		if awaited || inStep {
			f.Due = report.Time.Add(delay)
			later = append(later, &f)
		}
	}
	return later
}
