package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// closing is the summary under a table.
type closing struct {
	// scope is the namespace, or empty for all.
	scope string
	// files means that the report is a plan, at the time of its input.
	files bool
	next  []string
}

func (c closing) show(s *screen, report *finding.Report, markdown bool) {
	for _, sentence := range c.sentences(report) {
		if markdown {
			s.line(span{text: text.Markdown(sentence)})
		} else {
			s.paragraph("", plain, sentence)
		}
	}
	for i, command := range c.next {
		lead := "      "
		switch {
		case markdown && i == 0:
			s.line()
		case i == 0:
			lead = "Next: "
		}
		if markdown {
			lead = "    "
		}
		s.line(span{plain, lead}, span{bold, command})
	}
}

func (c closing) sentences(report *finding.Report) []string {
	sentences := []string{c.verdict(report) + remedies(report)}
	for _, incident := range report.Incidents {
		sentences = append(sentences, fmt.Sprintf("Incident in %s: %d workloads fail on %s.", incident.Namespace, len(incident.Workloads), incident.Shared))
	}
	if len(report.Skipped) > 0 {
		sentences = append(sentences, "Not scanned, as their mode is off: "+text.Cut(strings.Join(report.Skipped, ", "), 200)+". Name one with -n to see it.")
	}
	if c.files {
		sentences = append(sentences, fmt.Sprintf("Judged at %s from the input alone; nothing was changed.", report.Time.UTC().Format(time.RFC3339)))
	}
	return sentences
}

// verdict counts workloads, each by its worst finding.
func (c closing) verdict(report *finding.Report) string {
	var stuck, waiting, over int
	var last *row
	for _, r := range rowsOf(report.Findings) {
		switch {
		case last != nil && last.Namespace == r.Namespace && last.Workload == r.Workload:
		case r.Over:
			over++
		case r.State == finding.Stuck:
			stuck++
		default:
			waiting++
		}
		last = r
	}
	verdict := text.Count(stuck, "workload") + " stuck"
	if stuck == 0 {
		verdict = "Nothing is stuck"
		if len(report.Errors) > 0 {
			verdict += " in what could be read"
		} else if c.scope != "" {
			verdict += " in namespace " + c.scope
		}
	}
	if waiting > 0 {
		verdict += fmt.Sprintf(", %d still within the grace", waiting)
	}
	if over > 0 {
		verdict += fmt.Sprintf(", %d since healed or gone", over)
	}
	if len(report.Findings) == 0 {
		verdict += fmt.Sprintf(" (%s judged", text.Count(report.Judged, "object"))
		if report.Pending > 0 {
			verdict += fmt.Sprintf(", of which %d Pending with no sign of trouble so far", report.Pending)
		}
		verdict += ")"
	}
	return verdict + "."
}

// remedies counts actions by status, once for each thing that they write to.
func remedies(report *finding.Report) string {
	type write struct {
		namespace string
		target    finding.Ref
		action    finding.Action
	}
	seen, counts, deleted := map[write]bool{}, map[finding.Status]int{}, 0
	for _, f := range report.Findings {
		if f.Remedy.Target == nil {
			continue
		}
		if w := (write{f.Namespace, *f.Remedy.Target, f.Remedy.Action}); !seen[w] {
			seen[w] = true
			counts[f.Remedy.Status]++
			deleted += f.Remedy.Deleted
		}
	}
	var parts []string
	for _, status := range []finding.Status{finding.Applied, finding.Failed, finding.Planned, finding.Held} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	if deleted > 0 {
		parts = append(parts, text.Count(deleted, "object")+" deleted")
	}
	if len(parts) == 0 {
		return ""
	}
	return " Remedies: " + strings.Join(parts, ", ") + "."
}
