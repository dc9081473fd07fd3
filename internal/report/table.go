package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

func (r *Row) cells(now time.Time) []string {
	name, pods := r.Workload, "-"
	if r.Size == 1 && r.Owner == r.Object() {
		name = strings.ToLower(r.Kind) + "/" + r.Name
	}
	namespace := r.Namespace
	if r.manyWorkloads || r.manyNamespaces {
		name = "node/" + r.LostNode
	}
	if r.manyNamespaces {
		namespace = "(several)"
	}
	if r.AllPods > 0 {
		pods = strconv.Itoa(r.AllPods)
	}
	age := text.Span(now.Sub(r.Since))
	if r.Over {
		age = "over"
	}
	return []string{namespace, name, string(r.Cause), pods, age, remedyCell(r.Finding, now)}
}

var headings = []string{"NAMESPACE", "WORKLOAD", "CAUSE", "PODS", "FOR", "REMEDY"}

func remedyCell(f *finding.Finding, now time.Time) string {
	switch remedy := f.Remedy; {
	case remedy.Status != "":
		return fmt.Sprintf("%s %s", remedy.Action, remedy.Status)
	case f.State == finding.Waiting && !f.Over:
		return "waiting " + text.Span(f.Due.Sub(now))
	default:
		return string(finding.None)
	}
}

func (p *printer) table(report *finding.Report) {
	rows := Group(report.Findings)
	cells := [][]string{headings}
	for _, r := range rows {
		cells = append(cells, r.cells(report.Time))
	}
	widths := narrowed(cells)
	p.cells(headings, widths, bold, bold)
	for i, r := range rows {
		p.cells(cells[i+1], widths, plain, styleOf(r.Finding))
		words := r.Summary
		if r.Remedy.Status == finding.Held || r.Remedy.Status == finding.Failed {
			words += fmt.Sprintf(" (%s: %s)", r.Remedy.Status, r.Remedy.Reason)
		}
		// Every finding of an observed namespace is held by its mode, and the summary says so once.
		if r.Remedy.Status == finding.Held && r.Remedy.Guard != finding.GuardMode {
			words += "." + describeRule(r.Remedy)
		}
		p.paragraph("  ", faint, words)
	}
}

// wide has a line for each finding, however long.
func (p *printer) wide(report *finding.Report) {
	cells := [][]string{{"NAMESPACE", "OWNER", "CAUSE", "OBJECT", "STATE", "SINCE", "REMEDY", "SUMMARY", "FIX"}}
	for _, f := range report.Findings {
		cells = append(cells, []string{
			f.Namespace, f.Owner.String(), string(f.Cause), f.Object().String(), string(f.State),
			f.Since.Format(time.RFC3339), remedyCell(&f, report.Time), f.Summary, f.Fix,
		})
	}
	widths := widthsOf(cells)
	p.cells(cells[0], widths, bold, bold)
	for i := range report.Findings {
		p.cells(cells[i+1], widths, plain, styleOf(&report.Findings[i]))
	}
}

const (
	gap         = 2
	causeColumn = 2
)

func (p *printer) cells(cells []string, widths []int, rest, cause style) {
	spans := make([]span, len(cells))
	for i, cell := range cells {
		spans[i] = span{rest, fit(cell, widths[i]) + strings.Repeat(" ", gap)}
	}
	spans[causeColumn].style = cause
	spans[len(spans)-1].text = cells[len(cells)-1]
	p.line(spans...)
}

func widthsOf(cells [][]string) []int {
	widths := make([]int, len(cells[0]))
	for _, line := range cells {
		for i, cell := range line {
			widths[i] = max(widths[i], widthOf(text.Line(cell)))
		}
	}
	return widths
}

// narrowed returns widths that fit the line. Only the first two columns hold long names, so they give way.
func narrowed(cells [][]string) []int {
	widths := widthsOf(cells)
	for excess := total(widths) - columns; excess > 0; excess-- {
		if widths[0] > max(widths[1]/2, len(cells[0][0])) {
			widths[0]--
		} else if widths[1] > len(cells[0][1]) {
			widths[1]--
		}
	}
	return widths
}

func total(widths []int) int {
	sum := -gap
	for _, width := range widths {
		sum += width + gap
	}
	return sum
}

func styleOf(f *finding.Finding) style {
	switch {
	case f.Over || f.Remedy.Status == finding.Applied:
		return green
	case f.State == finding.Stuck:
		return red
	default:
		return yellow
	}
}

func (p *printer) markdown(report *finding.Report) {
	p.line(span{text: "| Namespace | Workload | Cause | Pods | For | Remedy | What is wrong | Fix |"})
	p.line(span{text: "|---|---|---|--:|--:|---|---|---|"})
	for _, r := range Group(report.Findings) {
		p.markdownRow(append(r.cells(report.Time), r.Summary, cmp.Or(r.Fix, "-")))
	}
}

func (p *printer) markdownRow(cells []string) {
	for i, cell := range cells {
		cells[i] = text.Markdown(cell)
	}
	p.line(span{text: "| " + strings.Join(cells, " | ") + " |"})
}
