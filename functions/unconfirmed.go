package functions

import (
	"time"

	"github.com/unstick/unstick/internal/finding"
)

// unconfirmed returns copies of the findings that wait for an attempt to fail, due a minute from now.
// The kubelet repeats a pull, and lets an Event through, about as often as sweeps come.
// So sweeps alone could meet an attempt that may be under way every time.
func unconfirmed(report *finding.Report) []*finding.Finding {
	var later []*finding.Finding
	for _, f := range report.Findings {
		if f.Remedy.Guard == finding.GuardUnconfirmed {
			f.Due = report.Time.Add(time.Minute)
			later = append(later, &f)
		}
	}
	return later
}
