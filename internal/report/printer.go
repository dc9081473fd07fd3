package report

import (
	"bufio"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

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

// printer writes all output for people, and escapes whatever a terminal would obey.
type printer struct {
	Options
	out *bufio.Writer
}

func newPrinter(out io.Writer, options Options) *printer {
	return &printer{Options: options, out: bufio.NewWriter(out)}
}

// line writes one line. A failure to write shows in Flush.
func (p *printer) line(spans ...span) {
	var line strings.Builder
	for _, next := range spans {
		if p.Colour && next.style != plain {
			line.WriteString("\x1b[" + string(next.style) + "m" + text.Line(next.text) + "\x1b[0m")
		} else {
			line.WriteString(text.Line(next.text))
		}
	}
	_, _ = p.out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
}

// paragraph wraps words. The first line begins with lead, and the others are indented as far.
func (p *printer) paragraph(lead string, in style, words string) {
	for i, line := range wrap(text.Line(words), columns-widthOf(lead)) {
		if i == 1 {
			lead = strings.Repeat(" ", widthOf(lead))
		}
		p.line(span{plain, lead}, span{in, line})
	}
}

func wrap(words string, limit int) []string {
	var (
		lines []string
		line  string
	)
	for word := range strings.FieldsSeq(words) {
		if line != "" && widthOf(line)+1+widthOf(word) <= limit {
			line += " " + word
			continue
		}
		if line != "" {
			lines = append(lines, line)
		}
		for line = word; widthOf(line) > limit; {
			part := head(line, limit)
			lines, line = append(lines, part), line[len(part):]
		}
	}
	return append(lines, line)
}

// head returns as much of the start of s as fits, and at least one character. The library's Truncate
// keeps grapheme clusters whole, and so returns nothing of one that is wider than a line.
func head(s string, limit int) string {
	for i, r := range s {
		limit -= terminal.RuneWidth(r)
		if limit < 0 && i > 0 {
			return s[:i]
		}
	}
	return s
}

// fit pads or cuts a cell. It cuts in the middle, as generated names differ at the end.
func fit(cell string, limit int) string {
	cell = text.Line(cell)
	if widthOf(cell) > limit {
		runes := []rune(cell)
		tail := "…" + string(runes[max(len(runes)-(limit-1)/3, 0):])
		cell = head(cell, limit-widthOf(tail)) + tail
	}
	return cell + strings.Repeat(" ", max(limit-widthOf(cell), 0))
}

// terminal measures text. Unlike the library's default, it does not depend on the locale.
var terminal = &runewidth.Condition{StrictEmojiNeutral: true}

func widthOf(s string) (width int) {
	for _, r := range s {
		width += terminal.RuneWidth(r)
	}
	return width
}

func (p *printer) verbatim(lines string) {
	for line := range strings.Lines(lines) {
		p.line(span{text: line})
	}
}
