package judge

import (
	"fmt"
	"time"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

// hold returns the first guard that the facts alone raise against an action.
// Those that need the namespace as a whole are in package guards.
func (c *Case) hold() (finding.Guard, string) {
	s := c.Subject
	if reason := c.optOut(); reason != "" {
		return finding.GuardOptOut, reason
	}
	switch {
	case len(s.Unreadable) > 0:
		return finding.GuardUnknown, s.Unreadable[0]
	case s.FromText != "":
		return finding.GuardUnknown, s.FromText
	case c.Plan.Hold != "":
		return c.Plan.Hold, c.Plan.Reason
	}
	if reason := c.unconfirmed(); reason != "" {
		return finding.GuardUnconfirmed, reason
	}
	return "", ""
}

// optOut says which object of the chain has opted out, if any has.
func (c *Case) optOut() string {
	for obj := range c.Subject.Chain() {
		if facts.OptedOut(obj) {
			return fmt.Sprintf("%s has opted out with %s", facts.RefOf(obj), wellknown.Ignore)
		}
	}
	return ""
}

// unconfirmed stands in for reading a Secret or asking a registry, which unstick never does:
// Kubernetes must have tried again, and failed, after the grace ended and not long ago.
func (c *Case) unconfirmed() string {
	s, complaint := c.Subject, c.Diagnosis.Complaint
	switch {
	case complaint == nil:
		return ""
	case complaint.Lull != "":
		return complaint.Lull
	case s.NoEvents:
		return "" // The status in a file supports a plan, and nothing acts on a file.
	case complaint.Last.Before(c.Finding.Due):
		return "Kubernetes has not repeated its complaint since the grace ended"
	case s.Now.Sub(complaint.Last) > time.Duration(s.Policy.Guards.ComplaintWithin):
		return fmt.Sprintf("Kubernetes has not repeated its complaint for %s", text.Span(s.Now.Sub(complaint.Last)))
	default:
		return ""
	}
}
