package main

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// row is the findings of one workload that have one cause. The worst stands for them all.
type row struct {
	*finding.Finding
	findings, pods int
}

// rowsOf groups sorted findings. A workload's rows stay together, where its worst one is.
func rowsOf(findings []finding.Finding) []*row {
	type workload struct{ namespace, name string }
	var order []workload
	rows := map[workload][]*row{}
	for i := range findings {
		f := &findings[i]
		key := workload{f.Namespace, f.Workload}
		if rows[key] == nil {
			order = append(order, key)
		}
		at := slices.IndexFunc(rows[key], func(r *row) bool { return r.Cause == f.Cause })
		if at < 0 {
			at, rows[key] = len(rows[key]), append(rows[key], &row{Finding: f})
		}
		rows[key][at].findings++
		rows[key][at].pods += podsOf(f)
	}
	var all []*row
	for _, key := range order {
		all = append(all, rows[key]...)
	}
	return all
}

func podsOf(f *finding.Finding) int {
	if f.Kind == "Pod" {
		return 1
	}
	return f.Pods
}

func (r *row) cells(now time.Time) []string {
	name, pods := r.Workload, "-"
	if r.findings == 1 && r.Owner == r.Object() {
		name = strings.ToLower(r.Kind) + "/" + r.Name
	}
	if r.pods > 0 {
		pods = strconv.Itoa(r.pods)
	}
	age := text.Span(now.Sub(r.Since))
	if r.Over {
		age = "over"
	}
	return []string{r.Namespace, name, string(r.Cause), pods, age, remedyCell(r.Finding, now)}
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

func (s *screen) report(report *finding.Report, format string, end closing) {
	switch {
	case len(report.Findings) == 0:
	case format == "markdown":
		s.markdown(report)
		s.line()
	case format == "wide":
		s.wide(report)
		s.line()
	default:
		s.table(report)
		s.line()
	}
	end.show(s, report, format == "markdown")
}

func (s *screen) table(report *finding.Report) {
	rows := rowsOf(report.Findings)
	cells := [][]string{headings}
	for _, r := range rows {
		cells = append(cells, r.cells(report.Time))
	}
	widths := widthsOf(cells)
	// Only the namespace and the workload can be long, so they give way.
	for excess := total(widths) - columns; excess > 0; excess-- {
		if widths[0] > max(widths[1]/2, len(headings[0])) {
			widths[0]--
		} else {
			widths[1]--
		}
	}
	s.cells(headings, widths, bold, bold)
	for i, r := range rows {
		s.cells(cells[i+1], widths, plain, styleOf(r.Finding))
		words := r.Summary
		if r.Remedy.Status == finding.Held || r.Remedy.Status == finding.Failed {
			words += fmt.Sprintf(" (%s: %s)", r.Remedy.Status, r.Remedy.Reason)
		}
		s.paragraph("  ", faint, words)
	}
}

// wide has a line for each finding, however long.
func (s *screen) wide(report *finding.Report) {
	cells := [][]string{{"NAMESPACE", "OWNER", "CAUSE", "OBJECT", "STATE", "SINCE", "REMEDY", "SUMMARY", "FIX"}}
	for _, f := range report.Findings {
		cells = append(cells, []string{
			f.Namespace, f.Owner.String(), string(f.Cause), f.Object().String(), string(f.State),
			f.Since.Format(time.RFC3339), remedyCell(&f, report.Time), f.Summary, f.Fix,
		})
	}
	widths := widthsOf(cells)
	s.cells(cells[0], widths, bold, bold)
	for i := range report.Findings {
		s.cells(cells[i+1], widths, plain, styleOf(&report.Findings[i]))
	}
}

const (
	gap         = 2
	causeColumn = 2
)

func (s *screen) cells(cells []string, widths []int, rest, cause style) {
	spans := make([]span, len(cells))
	for i, cell := range cells {
		spans[i] = span{rest, fit(cell, widths[i]) + strings.Repeat(" ", gap)}
	}
	spans[causeColumn].style = cause
	spans[len(spans)-1].text = cells[len(cells)-1]
	s.line(spans...)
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

func (s *screen) markdown(report *finding.Report) {
	s.line(span{text: "| Namespace | Workload | Cause | Pods | For | Remedy | What is wrong | Fix |"})
	s.line(span{text: "|---|---|---|--:|--:|---|---|---|"})
	for _, r := range rowsOf(report.Findings) {
		cells := append(r.cells(report.Time), r.Summary, cmp.Or(r.Fix, "-"))
		for i, cell := range cells {
			cells[i] = text.Markdown(cell)
		}
		s.line(span{text: "| " + strings.Join(cells, " | ") + " |"})
	}
}
