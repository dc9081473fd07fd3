package functions

import (
	"time"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/finding"
)

// recheckAfter has the guards whose holds end without anyone acting, and how soon to check each again.
var recheckAfter = map[finding.Guard]time.Duration{
	finding.GuardUnconfirmed: time.Minute,
	// These hold many workloads at once.
	finding.GuardBudget:   5 * time.Minute,
	finding.GuardIncident: 5 * time.Minute,
}

// heldToRecheck returns copies of the held findings that need a timer, with the time for it as their Due.
func (l *live) heldToRecheck(origin events.Hint, report *finding.Report) []*finding.Finding {
	var later []*finding.Finding
	for _, f := range report.Findings {
		delay, temporary := recheckAfter[f.Remedy.Guard]
		// Under Serving the timer keeps the function awake, and watching for the Event that releases the remedy.
		awaited := temporary && l.underServing && f.Pods == 0 && finding.Enforced(report, f.Namespace)
		// The kubelet's longest back-off, and its rate limit on Events, are about as long as the time between sweeps.
		// So every sweep could fall just when a new attempt may be under way, and the remedy would never be released.
		mayAlwaysMiss := origin.Sweep && f.Remedy.Guard == finding.GuardUnconfirmed
		if awaited || mayAlwaysMiss {
			f.Due = report.Time.Add(delay)
			later = append(later, &f)
		}
	}
	return later
}
