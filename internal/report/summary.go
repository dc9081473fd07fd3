package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// summary writes what stands under a table.
func (p *printer) summary(report *finding.Report) {
	markdown := p.Format == Markdown
	for _, sentence := range p.sentences(report) {
		if markdown {
			p.line(span{text: text.Markdown(sentence)})
		} else {
			p.paragraph("", plain, sentence)
		}
	}
	for i, command := range p.Next {
		lead := "      "
		switch {
		case markdown && i == 0:
			p.line()
		case i == 0:
			lead = "Next: "
		}
		if markdown {
			lead = "    "
		}
		p.line(span{plain, lead}, span{bold, command})
	}
}

func (p *printer) sentences(report *finding.Report) []string {
	counts := Count(report.Findings)
	sentences := []string{p.conclusion(report, counts) + remedies(counts)}
	for _, incident := range report.Incidents {
		sentences = append(sentences,
			fmt.Sprintf("Incident in %s: %d workloads fail on %s.", placeOf(incident), len(incident.Workloads), incident.Shared))
	}
	if len(report.Unchecked) > 0 {
		sentences = append(sentences, unchecked(report.Unchecked))
	}
	if len(report.Skipped) > 0 {
		skipped := text.Cut(strings.Join(report.Skipped, ", "), 200)
		sentences = append(sentences, "Not scanned, as their mode is off: "+skipped+". Name one with -n to see it.")
	}
	if p.Files {
		at := report.Time.UTC().Format(time.RFC3339)
		sentences = append(sentences, "Judged at "+at+" from the input alone; nothing was changed.")
	}
	var causes []finding.Cause
	for i := range report.Findings {
		causes = append(causes, report.Findings[i].Cause)
	}
	if len(causes) > 0 {
		sentences = append(sentences, Manual(causes))
	}
	return sentences
}

// Manual names the entries of some causes, each once. They are all on one page.
func Manual(causes []finding.Cause) string {
	var anchors []string
	for _, cause := range slices.Compact(slices.Sorted(slices.Values(causes))) {
		anchors = append(anchors, "#"+string(cause))
	}
	return "Manual: " + finding.ManualPage + strings.Join(anchors, ", ")
}

func (p *printer) conclusion(report *finding.Report, counts Counts) string {
	undated := func(f finding.Finding) bool {
		return f.State != finding.Stuck && f.UID == "" && f.Since.Equal(report.Time)
	}
	if p.Files && counts.Stuck == 0 && slices.ContainsFunc(report.Findings, undated) {
		return text.Count(counts.Waiting, "workload") + " may be stuck: the input does not show for how long."
	}
	words := text.Count(counts.Stuck, "workload") + " stuck"
	if counts.Stuck == 0 {
		words = "Nothing is stuck"
		switch {
		case len(report.Unchecked) > 0:
			words = "No finding is past its grace in what could be read"
		case len(report.Errors) > 0:
			words += " in what could be read"
		case counts.Waiting > 0:
			words = "No finding is past its grace yet"
		case p.Namespace != "":
			words += " in namespace " + p.Namespace
		}
	}
	if counts.Waiting > 0 {
		words += fmt.Sprintf(", %d still within the grace", counts.Waiting)
	}
	if counts.Over > 0 {
		words += fmt.Sprintf(", %d since healed or gone", counts.Over)
	}
	if len(report.Findings) == 0 {
		words += fmt.Sprintf(" (%s judged", text.Count(report.Judged, "object"))
		if report.Pending > 0 {
			words += fmt.Sprintf(", of which %d Pending with no sign of trouble so far", report.Pending)
		}
		if report.Unready > 0 {
			words += fmt.Sprintf(", with %s running and not Ready", text.Count(report.Unready, "pod"))
		}
		words += ")"
	}
	return words + "."
}

func remedies(counts Counts) string {
	var parts []string
	for _, status := range []finding.Status{finding.Applied, finding.Failed, finding.Planned, finding.Held} {
		if counts.Remedies[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts.Remedies[status], status))
		}
	}
	if counts.Deleted > 0 {
		parts = append(parts, text.Count(counts.Deleted, "object")+" deleted")
	}
	if len(parts) == 0 {
		return ""
	}
	return " Remedies: " + strings.Join(parts, ", ") + "."
}

func placeOf(incident finding.Incident) string {
	if len(incident.Namespaces) > 0 {
		return text.Count(len(incident.Namespaces), "namespace")
	}
	return incident.Namespace
}

func unchecked(resources []string) string {
	return "Not checked, for want of the right to list them: " + strings.Join(resources, ", ") + "."
}
