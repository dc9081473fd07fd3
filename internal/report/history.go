package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/history"
	"github.com/unstick/unstick/internal/text"
)

// HTML is a format of the history alone.
const HTML Format = "html"

// episodesInTable keeps the sums and the advice on the screen.
const episodesInTable = 25

// WriteHistory writes a history.
func WriteHistory(out io.Writer, h *history.History, options Options) error {
	p := newPrinter(out, options)
	switch {
	case options.Format.Structured():
		return encode(out, options.Format, h)
	case options.Format == HTML:
		return history.WritePage(out, h)
	case len(h.Episodes) == 0:
		p.paragraph("", plain, "No episodes are on record"+scopeOf(h)+". That shows nothing about whether enforce is safe.")
	case options.Format == Markdown:
		p.historyMarkdown(h)
	default:
		p.historyTable(h)
	}
	return p.out.Flush()
}

func scopeOf(h *history.History) (words string) {
	if h.Namespace != "" {
		words = " in namespace " + h.Namespace
	}
	if !h.From.IsZero() {
		words += " since " + h.From.UTC().Format(time.RFC3339)
	}
	return words
}

func historyTotals(h *history.History) string {
	t := h.Totals
	return fmt.Sprintf("%s%s: %d open, %d healed, %d remedied, %d deleted.",
		text.Count(t.Episodes, "episode"), scopeOf(h), t.Open, t.Healed, t.Remedied, t.Deleted)
}

func historyManual(h *history.History) string {
	var causes []finding.Cause
	for i := range h.Causes {
		causes = append(causes, h.Causes[i].Cause)
	}
	return Manual(causes)
}

func episodeCells(h *history.History, r *episode.Record) []string {
	return []string{
		cmp.Or(r.Namespace, "-"), r.Workload, string(r.Cause),
		text.Span(h.Time.Sub(r.Since)), text.Span(h.Duration(r)), string(r.Outcome),
	}
}

// episodeSummary says what unstick did or would have done, and what the outcome alone does not tell.
func episodeSummary(r *episode.Record) string {
	switch {
	case r.WrongKill:
		return history.Done(r) + "; that would have been wrong, as " + r.Ending()
	case r.Reason != "":
		return history.Done(r) + "; " + r.Ending()
	default:
		return history.Done(r)
	}
}

func causeCells(c *history.Cause) []string {
	return []string{
		cmp.Or(c.Namespace, "-"), string(c.Cause), strconv.Itoa(c.Episodes), strconv.Itoa(c.Open),
		text.Span(time.Duration(c.LongestSeconds) * time.Second),
		strconv.Itoa(c.Acted), strconv.Itoa(c.WouldHaveActed), strconv.Itoa(c.WrongKills),
	}
}

func (p *printer) historyTable(h *history.History) {
	shown := h.Episodes[:min(len(h.Episodes), episodesInTable)]
	cells := [][]string{{"NAMESPACE", "WORKLOAD", "CAUSE", "AGE", "FOR", "OUTCOME"}}
	for i := range shown {
		cells = append(cells, episodeCells(h, &shown[i]))
	}
	widths := narrowed(cells)
	p.cells(cells[0], widths, bold, bold)
	for i := range shown {
		r, in := &shown[i], plain
		if r.WrongKill {
			in = red
		} else if r.Outcome == episode.Open {
			in = yellow
		}
		p.cells(cells[i+1], widths, plain, in)
		p.paragraph("  ", faint, r.Finding.Summary+"; "+episodeSummary(r))
	}
	if more := len(h.Episodes) - len(shown); more > 0 {
		p.line(span{faint, fmt.Sprintf("and %d more, which -o html, markdown and json list", more)})
	}
	p.line()

	cells = [][]string{{"NAMESPACE", "CAUSE", "EPISODES", "OPEN", "LONGEST", "ACTED", "WOULD ACT", "WRONG"}}
	for i := range h.Causes {
		cells = append(cells, causeCells(&h.Causes[i]))
	}
	widths = narrowed(cells)
	p.cells(cells[0], widths, bold, bold)
	for i, c := range h.Causes {
		p.cells(cells[i+1], widths, plain, plain)
		if c.Advice.Verdict != history.NoCases {
			p.paragraph("  ", faint, c.Advice.Text)
		}
	}
	p.line()
	p.paragraph("", faint, historyManual(h))
	p.paragraph("", plain, historyTotals(h))
	p.paragraph("", bold, h.Conclusion())
	if h.SuggestedPolicy != "" {
		p.line()
		p.line(span{text: "Before you enforce, add this to the policy:"})
		p.line()
		p.verbatim(h.SuggestedPolicy)
	}
}

func (p *printer) historyMarkdown(h *history.History) {
	p.line(span{text: text.Markdown(historyTotals(h) + " " + h.Conclusion())})
	p.line()
	p.line(span{text: "| Namespace | Cause | Episodes | Open | Longest | Acted | Would act | Wrong | Advice |"})
	p.line(span{text: "|---|---|--:|--:|--:|--:|--:|--:|---|"})
	for i := range h.Causes {
		p.markdownRow(append(causeCells(&h.Causes[i]), h.Causes[i].Advice.Text))
	}
	if h.SuggestedPolicy != "" {
		p.verbatim("\n```yaml\n" + h.SuggestedPolicy + "```")
	}
	p.line()
	p.line(span{text: "| Namespace | Workload | Cause | Began | For | Outcome | What was wrong | unstick | Fix |"})
	p.line(span{text: "|---|---|---|---|--:|---|---|---|---|"})
	for i := range h.Episodes {
		r := &h.Episodes[i]
		cells := episodeCells(h, r)
		cells[3] = r.Since.UTC().Format(time.RFC3339) // A ticket is read later.
		p.markdownRow(append(cells, r.Finding.Summary, episodeSummary(r), cmp.Or(r.Finding.Fix, "-")))
	}
	p.line()
	p.line(span{text: text.Markdown(historyManual(h))})
}
