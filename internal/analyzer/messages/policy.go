package messages

import (
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

func triedOn(stage Stage, cause finding.Cause) bool {
	own, ok := StageOf(cause)
	return ok && (own == stage || cause == ClaimMissing && stage == Mount)
}

// applyPattern overrides the built-in meaning with a policy's pattern. It keeps the dependency
// that was found in the message, so that the guard against outages still sees what the workloads share.
func applyPattern(rule policy.Message, message string, builtIn Meaning) (Meaning, bool) {
	re := rule.Match.Compiled
	if re == nil {
		return Meaning{}, false
	}
	// A pattern may have been written with or without the prefix of an Event.
	subject := unwrap(message)
	at := re.FindStringSubmatchIndex(subject)
	if at == nil {
		subject = message
		if at = re.FindStringSubmatchIndex(subject); at == nil {
			return Meaning{}, false
		}
	}
	expand := func(template string) string {
		return text.Cut(text.Line(string(re.ExpandString(nil, template, subject, at))), 2*maxCapture)
	}

	m := builtIn
	m.Cause, m.Generic = rule.Cause, false
	// The policy's author has settled what the message left open.
	m.Transient, m.Ambiguous = builtIn.Transient && !builtIn.Ambiguous && !permanent(m.Cause), false
	if summary := clause(expand(rule.Summary)); summary != "" {
		m.Summary = summary
	}
	if fix := expand(rule.Fix); fix != "" {
		m.Fix = fix
	}
	// A claim is looked up before anything is done about it, which takes its name.
	if claim := expand("${claim}"); m.Cause == ClaimMissing && claim != "" {
		m.Missing = finding.Ref{Kind: "PersistentVolumeClaim", Name: claim}
		m.Dependency = `PersistentVolumeClaim "` + claim + `"`
		m.ClusterScoped, m.NodeLocal = false, false
	}
	return m, true
}
