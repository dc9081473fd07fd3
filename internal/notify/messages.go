package notify

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/lazy"
	"github.com/unstick/unstick/internal/text"
)

// maxWorkloadsListed keeps the message of a large outage short.
const maxWorkloadsListed = 10

// mention is an @ that begins a word. Mattermost and Discord ping for one in plain text.
var mention = lazy.Regexp(`(^|[^\pL\pN])(@+)`)

func withoutMentions(s string) string { return mention().ReplaceAllString(s, "$1$2\u200b") }

var chatEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'")

// plain is text from a cluster as Slack takes it literally. Inside backticks it makes no markup or link either.
func plain(s string) string { return withoutMentions(chatEscapes.Replace(text.Line(s))) }

func code(s string) string { return "`" + plain(s) + "`" }

func block(lines ...string) string {
	for i, line := range lines {
		lines[i] = plain(line)
	}
	return "\n```\n" + strings.Join(lines, "\n") + "\n```"
}

// subject names the workload, its namespace and its team.
func subject(e *episode.Episode) string {
	words := code(e.Spec.Workload)
	if namespace := e.WorkloadNamespace(); namespace != "" {
		words += " in " + code(namespace)
	}
	if len(e.Status.Labels) > 0 {
		words += " (" + code(labels.Set(e.Status.Labels).String()) + ")"
	}
	return words
}

func details(e *episode.Episode, response string) string {
	found := &e.Status.Finding
	return block(found.Summary, "Fix: "+found.Fix, "unstick: "+response, "Manual: "+finding.Manual(e.Spec.Cause))
}

func stuckMessage(e *episode.Episode) string {
	return fmt.Sprintf("Stuck: %s, on %s", subject(e), code(string(e.Spec.Cause))) + details(e, e.Status.Response())
}

func actionMessage(e *episode.Episode) string {
	action, lead := e.Status.Actions[0], "Remedy applied"
	if action.Error != "" {
		lead = "Remedy failed"
	}
	return fmt.Sprintf("%s: %s, stuck on %s", lead, subject(e), code(string(e.Spec.Cause))) + details(e, action.String())
}

func endMessage(e *episode.Episode) string {
	words := fmt.Sprintf("Ended: %s was stuck on %s for %s; %s.",
		subject(e), code(string(e.Spec.Cause)), text.Span(e.Status.Ended.Sub(e.Spec.Since)), plain(e.Status.Ending()))
	if e.Status.Applied > 0 {
		words += details(e, e.Status.Response())
	}
	return words
}

func outageMessage(episodes []*episode.Episode, _ int) string {
	first := episodes[0]
	return fmt.Sprintf("Outage: many workloads fail on %s (%s), among them:", code(first.Status.Incident), code(string(first.Spec.Cause))) +
		list(episodes) + details(first, first.Status.Response())
}

func outageActionMessage(episodes []*episode.Episode, _ int) string {
	first := episodes[0]
	return fmt.Sprintf("Remedies for %s that fail on %s:", text.Count(len(episodes), "workload"), code(first.Status.Incident)) +
		list(episodes) + details(first, first.Status.Actions[0].String())
}

func outageEndMessage(episodes []*episode.Episode, open int) string {
	outcomes := map[episode.Outcome]int{}
	for _, e := range episodes {
		outcomes[e.Status.Outcome]++
	}
	var counts []string
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		counts = append(counts, fmt.Sprintf("%d %s", outcomes[outcome], outcome))
	}
	heading := "Ended"
	if open > 0 {
		heading = "Partly ended"
		counts = append(counts, fmt.Sprintf("%d still stuck", open))
	}
	return fmt.Sprintf("%s: the outage of %s, for %s: %s.", heading, code(episodes[0].Status.Incident),
		text.Count(len(episodes), "workload"), strings.Join(counts, ", ")) + list(episodes)
}

func list(episodes []*episode.Episode) string {
	var words strings.Builder
	for _, e := range episodes[:min(len(episodes), maxWorkloadsListed)] {
		words.WriteString("\n• " + subject(e))
	}
	if more := len(episodes) - maxWorkloadsListed; more > 0 {
		fmt.Fprintf(&words, "\n• and %d more", more)
	}
	return words.String()
}
