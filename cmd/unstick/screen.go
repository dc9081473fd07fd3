package main

import (
	"bufio"
	"strings"

	"golang.org/x/text/width"

	"github.com/unstick/unstick/internal/text"
)

// columns is how wide a table or a paragraph may be.
const columns = 100

// style is an SGR parameter.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
)

// span is text in one style. The text may come from a cluster.
type span struct {
	style style
	text  string
}

// screen is the only way for words to reach a person, and makes all of them harmless.
type screen struct {
	out    *bufio.Writer
	colour bool
}

func (p *process) screen() *screen {
	return &screen{out: bufio.NewWriter(p.out), colour: wantsColour(isTerminal(p.out), p.env)}
}

func wantsColour(terminal bool, env map[string]string) bool {
	return terminal && env["NO_COLOR"] == "" && env["TERM"] != "dumb"
}

// line writes one line. A failure to write shows in flush.
func (s *screen) line(spans ...span) {
	var line strings.Builder
	for _, next := range spans {
		if s.colour && next.style != plain {
			line.WriteString("\x1b[" + string(next.style) + "m" + text.Line(next.text) + "\x1b[0m")
		} else {
			line.WriteString(text.Line(next.text))
		}
	}
	_, _ = s.out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
}

func (s *screen) flush() error { return s.out.Flush() }

// paragraph wraps words. The first line begins with lead, and the others are indented as far.
func (s *screen) paragraph(lead string, in style, words string) {
	for i, line := range wrap(text.Line(words), columns-widthOf(lead)) {
		if i == 1 {
			lead = strings.Repeat(" ", widthOf(lead))
		}
		s.line(span{plain, lead}, span{in, line})
	}
}

func wrap(words string, room int) []string {
	var (
		lines []string
		line  string
	)
	for word := range strings.FieldsSeq(words) {
		if line != "" && widthOf(line)+1+widthOf(word) <= room {
			line += " " + word
			continue
		}
		if line != "" {
			lines = append(lines, line)
		}
		for line = word; widthOf(line) > room; {
			part := head(line, room)
			lines, line = append(lines, part), line[len(part):]
		}
	}
	return append(lines, line)
}

// head returns as much of the start of s as fits, and at least one character.
func head(s string, room int) string {
	for i, r := range s {
		if room -= runeWidth(r); room < 0 && i > 0 {
			return s[:i]
		}
	}
	return s
}

// fit pads or cuts a cell. It cuts in the middle, as generated names differ at the end.
func fit(cell string, room int) string {
	if cell = text.Line(cell); widthOf(cell) > room {
		runes := []rune(cell)
		tail := "…" + string(runes[max(len(runes)-(room-1)/3, 0):])
		cell = head(cell, room-widthOf(tail)) + tail
	}
	return cell + strings.Repeat(" ", max(room-widthOf(cell), 0))
}

func widthOf(s string) int {
	total := 0
	for _, r := range s {
		total += runeWidth(r)
	}
	return total
}

func runeWidth(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}
