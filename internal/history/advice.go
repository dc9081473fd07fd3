package history

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// enoughCases is the fewest workloads with a right kill, and none with a wrong one, from which a grace is said to have held.
const enoughCases = 10

// Verdict is what the episodes of a cause say about enforcing it.
type Verdict string

// The verdicts.
const (
	NoCases     Verdict = "no-cases"
	TooThin     Verdict = "too-thin"
	LongerGrace Verdict = "longer-grace"
	GraceHeld   Verdict = "grace-held"
)

// Advice is a verdict, and why.
type Advice struct {
	Verdict Verdict `json:"verdict"`
	// Grace is set with LongerGrace.
	Grace policy.Duration `json:"grace,omitzero"`
	Text  string          `json:"text"`
}

func advise(c *Cause) Advice {
	switch {
	case c.WrongKills > 0:
		// Half as much again, as the slowest recovery so far is unlikely to be the slowest.
		grace := roundUp(c.slowestRecovery * 3 / 2)
		words := fmt.Sprintf("enforce would have acted in %s, and %d then healed with no change to the spec, the slowest after %s. "+
			"A grace of %s would have spared %s.", text.Count(c.WouldHaveActed, "episode"), c.WrongKills,
			text.Span(c.slowestRecovery), spell(policy.Duration(grace)), pronoun(c.WrongKills))
		if c.decided.Len() < enoughCases {
			words += " The evidence is too thin to say that this is long enough."
		}
		return Advice{Verdict: LongerGrace, Grace: policy.Duration(grace), Text: words}
	case c.decided.Len() >= enoughCases:
		// The one-sided 95% bound on a rate of which no case was seen.
		bound := 1 - math.Pow(0.05, 1/float64(c.decided.Len()))
		return Advice{Verdict: GraceHeld, Text: fmt.Sprintf(
			"The present grace held: none of %s healed by itself. With that many, up to %.0f%% of kills could still be wrong.",
			text.Count(c.decided.Len(), "workload"), math.Ceil(100*bound))}
	case c.WouldHaveActed > 0:
		return Advice{Verdict: TooThin, Text: fmt.Sprintf(
			"The evidence is too thin: enforce would have acted in %s. That proved right for %s, and wrong for none so far. "+
				"A verdict takes %d.",
			text.Count(c.WouldHaveActed, "episode"), text.Count(c.decided.Len(), "workload"), enoughCases)}
	default:
		return Advice{Verdict: NoCases, Text: "No remedy was held by the mode alone, so there is no evidence on enforcing."}
	}
}

// roundUp returns the next grace that a person would write.
func roundUp(d time.Duration) time.Duration {
	step := time.Minute
	switch {
	case d >= 2*time.Hour:
		step = time.Hour
	case d >= 10*time.Minute:
		step = 5 * time.Minute
	}
	return d.Truncate(step) + step
}

func pronoun(n int) string {
	if n == 1 {
		return "it"
	}
	return "them"
}

func spell(d policy.Duration) string {
	spelt, _ := d.MarshalText() // It never fails.
	return string(spelt)
}

func suggestPolicy(causes []Cause) string {
	var overrides strings.Builder
	for _, c := range causes {
		if c.Advice.Verdict == LongerGrace && c.Namespace != "" {
			// Quoted, as a namespace may be called "no" or "1e3", and anyone who may write an episode chooses its cause.
			fmt.Fprintf(&overrides, "- namespaces: [%s]\n  causes:\n    %s: {grace: %s}\n",
				strconv.QuoteToASCII(c.Namespace), quoteUnlessPlain(string(c.Cause)), spell(c.Advice.Grace))
		}
	}
	if overrides.Len() == 0 {
		return ""
	}
	return "overrides:\n" + overrides.String()
}

func quoteUnlessPlain(s string) string {
	if s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz-") == "" {
		return s
	}
	return strconv.QuoteToASCII(s)
}

// Conclusion says in a sentence what all the episodes show about enforcing.
func (h *History) Conclusion() string {
	switch totals := h.Totals; {
	case totals.WouldHaveActed == 0:
		return "No remedy was held by the mode alone, so this shows nothing about whether enforce is safe."
	case totals.WrongKills > 0:
		return fmt.Sprintf("enforce would have acted in %s, wrongly in %d that then healed with no change to the spec.",
			text.Count(totals.WouldHaveActed, "episode"), totals.WrongKills)
	default:
		return fmt.Sprintf("enforce would have acted in %s: %d proved right, none wrong so far, and %d prove nothing yet.",
			text.Count(totals.WouldHaveActed, "episode"), totals.RightKills, totals.WouldHaveActed-totals.RightKills)
	}
}

// Done says what unstick did in an episode, and what it would have done.
func Done(r *episode.Record) string {
	if r.WouldHave == nil {
		return r.Response()
	}
	words := fmt.Sprintf("enforce would have applied %s to %s at %s", r.WouldHave.Action, r.WouldHave.Target, r.WouldHave.At.UTC().Format(time.RFC3339))
	if len(r.Actions) > 0 {
		words = r.Response() + "; " + words
	}
	return words
}
