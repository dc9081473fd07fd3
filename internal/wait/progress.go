package wait

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

// Log is the Observer that writes one line for each change.
type Log struct {
	Out  io.Writer
	said map[analyzer.Key]Row
}

// Show implements Observer. How a workload went wrong is left to the result.
func (l *Log) Show(elapsed time.Duration, rows []Row) {
	if l.said == nil {
		l.said = map[analyzer.Key]Row{}
	}
	for i, name := range names(rows) {
		row, said := rows[i], l.said[rows[i].Key]
		say := func(words string) { l.print(fmt.Sprintf("%s  %s: %s", stopwatch(elapsed), name, words)) }
		if row.Status != said.Status && !row.Outcome.Wrong() {
			say(row.Status)
		}
		if row.Trouble != said.Trouble && row.Trouble != "" {
			say(row.Trouble)
		}
		// A crash is not news again just because its container ran for a moment.
		if row.Trouble == "" {
			row.Trouble = said.Trouble
		}
		l.said[row.Key] = row
	}
}

// Warn implements Observer.
func (l *Log) Warn(message string) { l.print("warning: " + message) }

func (l *Log) print(line string) { fmt.Fprintln(l.Out, text.CILog(text.Line(line))) }

// Screen is the Observer that keeps a few lines of a terminal up to date.
type Screen struct {
	Out io.Writer
	// Size returns the terminal's columns and lines.
	Size  func() (int, int)
	drawn int
}

// Show implements Observer. No line may wrap or scroll away, or it could not be drawn over.
func (s *Screen) Show(elapsed time.Duration, rows []Row) {
	columns, height := s.Size()
	var pending, settled []string
	for i, name := range names(rows) {
		switch row := rows[i]; {
		case row.Outcome.Wrong():
			pending = append(pending, fmt.Sprintf("  %s: %s", name, row.Outcome))
		case row.Outcome != finding.WaitUnfinished:
			settled = append(settled, fmt.Sprintf("  %s: %s", name, row.Status))
		default:
			pending = append(pending, fmt.Sprintf("  %s: %s", name, row.Status))
			if row.Trouble != "" {
				pending = append(pending, "    "+row.Trouble)
			}
		}
	}
	title := fmt.Sprintf("%s  %d of %s done", stopwatch(elapsed), len(settled), text.Count(len(rows), "workload"))
	lines := slices.Concat([]string{title}, pending, settled)
	lines = lines[:min(len(lines), max(height-1, 1))]
	frame := s.erase()
	for _, line := range lines {
		frame += runewidth.Truncate(text.Line(line), columns-1, "…") + "\n"
	}
	s.drawn = len(lines)
	fmt.Fprint(s.Out, frame)
}

// Warn implements Observer. The warning stays, above the progress.
func (s *Screen) Warn(message string) {
	fmt.Fprintf(s.Out, "%swarning: %s\n", s.erase(), text.Line(message))
	s.drawn = 0
}

func (s *Screen) erase() string {
	if s.drawn == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", s.drawn)
}

// names calls workloads as kubectl does, with their namespaces if those differ.
func names(rows []Row) []string {
	several := slices.ContainsFunc(rows, func(row Row) bool { return row.Namespace != rows[0].Namespace })
	list := make([]string, len(rows))
	for i, row := range rows {
		list[i] = text.Line(strings.ToLower(row.Kind.Name) + "/" + row.Name)
		if several {
			list[i] += " in " + text.Line(row.Namespace)
		}
	}
	return list
}

func stopwatch(elapsed time.Duration) string {
	return fmt.Sprintf("%2d:%02d", elapsed/time.Minute, elapsed%time.Minute/time.Second)
}
