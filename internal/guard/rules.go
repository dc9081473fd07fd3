package guard

import "github.com/unstick/unstick/internal/finding"

// The rules of action, as findings and the manual name them.
const (
	ruleWork     = "running work is never killed"
	ruleAttempt  = "a real attempt failed after the grace"
	ruleAuthor   = "the author's word stands"
	ruleSmallest = "the smallest remedy first"
	ruleOutage   = "many at once is an outage"
	ruleSuccess  = "success is never invented"
	ruleGuess    = "a guess is only explained"
	ruleSwitch   = "one stop switch"
)

// objection is what a finding says of the guard that stopped its action. The zero value names no rule.
type objection struct {
	guard finding.Guard
	rule  string
	// release is what a person can do to get past the guard.
	release string
}

func (o objection) hold(remedy *finding.Remedy, reason string) {
	remedy.Hold(o.guard, reason)
	remedy.Rule, remedy.Release = o.rule, o.release
}
