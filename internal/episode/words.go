package episode

import (
	"cmp"
	"fmt"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

var endings = map[Reason]string{
	Unchanged:    "it healed with no change to its spec",
	Edited:       "it healed after its spec was edited",
	AnotherCause: "this cause has gone, but it is stuck on another",
	Gone:         "it was deleted",
	Failed:       "it failed by itself",
	Suspended:    "it was suspended or scaled to zero",
	Ignored:      "it has opted out, or the policy now ignores the cause",
}

// Ending says how the episode ended.
func (s *Status) Ending() string {
	switch {
	case s.Outcome == Open:
		return "it is still stuck"
	case s.Outcome == Remedied && s.Reason != "":
		return "unstick acted; " + cmp.Or(endings[s.Reason], string(s.Reason))
	case s.Outcome == Remedied:
		return "unstick remedied it"
	default:
		return cmp.Or(endings[s.Reason], string(s.Outcome))
	}
}

// Response says what unstick did or will do.
func (s *Status) Response() string {
	remedy := s.Finding.Remedy
	switch {
	case len(s.Actions) > 0 && s.Applied > 1:
		return fmt.Sprintf("%s; %s in all", s.Actions[len(s.Actions)-1], text.Count(s.Applied, "action"))
	case len(s.Actions) > 0:
		return s.Actions[len(s.Actions)-1].String()
	case remedy.Status == finding.Held && remedy.Release != "":
		return fmt.Sprintf("%s is held: %s. To release it: %s", remedy.Action, remedy.Reason, remedy.Release)
	case remedy.Status == finding.Held:
		return fmt.Sprintf("%s is held: %s", remedy.Action, remedy.Reason)
	case remedy.Status != "":
		return fmt.Sprintf("%s is %s", remedy.Action, remedy.Status)
	default:
		return "no action: " + cmp.Or(remedy.Reason, "this cause is only explained")
	}
}

func (a Action) String() string {
	words := fmt.Sprintf("applied %s to %s", cmp.Or(string(a.Action), "its remedy"), a.Target)
	if a.Error != "" {
		words = fmt.Sprintf("%s on %s failed: %s", a.Action, a.Target, a.Error)
	}
	if a.ApprovedBy != "" {
		words += ", approved by " + a.ApprovedBy
	}
	return words
}
