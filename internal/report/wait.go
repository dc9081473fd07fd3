package report

import (
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// waitWords are the outcomes, in the order in which they are told, as said of one workload and of a number of them.
var waitWords = []struct {
	outcome      finding.WaitOutcome
	one, counted string
}{
	{finding.WaitFailed, "has failed", "failed"},
	{finding.WaitTimedOut, "has timed out", "timed out"},
	{finding.WaitUnfinished, "is not done", "not done"},
	{finding.WaitError, "", "with an error"},
	{finding.WaitDone, "", "done"},
	{finding.WaitSkipped, "", "skipped"},
}

// WriteWait writes how a wait ended. Text leaves the errors to the caller.
func WriteWait(out io.Writer, result *finding.WaitResult, options Options) error {
	if options.Format.Structured() {
		return encode(out, options.Format, result)
	}
	p := newPrinter(out, options)
	var counts []string
	for _, words := range waitWords {
		for _, workload := range result.Workloads {
			if workload.Outcome == words.outcome && words.one != "" {
				p.awaited(&workload, words.one)
			}
		}
		if n := result.Count(words.outcome); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, words.counted))
		}
	}
	p.paragraph("", bold, fmt.Sprintf("Waited %s for %s: %s.",
		time.Duration(result.Seconds)*time.Second, text.Count(len(result.Workloads), "workload"), strings.Join(counts, ", ")))
	return p.out.Flush()
}

func (p *printer) awaited(w *finding.Awaited, outcome string) {
	p.paragraph("", bold, fmt.Sprintf("%s %s %s: %s.", w.Kind, path.Join(w.Namespace, w.Name), outcome, w.Message))
	if w.Explanation != nil {
		p.details(w.Explanation, false)
	}
	if w.Exit != nil {
		p.section("Fix")
		p.paragraph("  ", plain, sentence(w.Fix))
	}
	p.line()
}
