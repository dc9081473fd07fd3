package input

import (
	"slices"
	"strings"

	"github.com/unstick/unstick/internal/lazy"
)

// tableAt returns the table that the current line starts, if any, and whether the line is its header.
func (f *file) tableAt(line string) (t *table, isHeader bool) {
	line = f.unwrap(line)
	if t := tableForHeader(line); t != nil {
		return t, true
	}
	return f.headerless(line), false
}

var (
	// wrapping is what grep, lists, quotes and the frames of terminal dashboards put around a line.
	wrapping = lazy.Regexp("^(?:[\\w./-]+\\.[a-z]+:(?:\\d+:)?\\s*|\\d+:\\s*|\\d+-\\s+|[-*•│] +|`+|\")+|(?:\\s*│|```)$")
	codeSpan = lazy.Regexp("`+([^`]+)`+")
)

// unwrap returns the header or row that a line holds, or else the line.
func (f *file) unwrap(line string) string {
	if strings.Contains(line, "`") {
		for _, span := range codeSpan().FindAllStringSubmatch(line, 8) {
			if code := strings.TrimSpace(span[1]); tableForHeader(code) != nil || f.headerless(code) != nil {
				return code
			}
		}
	}
	if inner := strings.TrimSpace(wrapping().ReplaceAllString(line, "")); inner != line && (tableForHeader(inner) != nil || f.headerless(inner) != nil) {
		return inner
	}
	return line
}

func (f *file) readTable() {
	_, line := unindent(f.peek())
	t, isHeader := f.tableAt(line)
	if t == nil {
		f.report(errorAt(f.line, "this row is too long for a table"))
		f.next()
		return
	}
	if isHeader {
		if f.line > f.prompt.line+1 {
			f.prompt.words = nil
		}
		f.nextOutputLine()
	}
	switch {
	case t.ofEvents():
		f.readEventTable(t, isHeader)
	case t.printer != nil:
		f.readObjectTable(t, isHeader)
	default:
		f.skipTable(t)
	}
}

// skipTable keeps the rows of another kind from being taken for rows without a header.
func (f *file) skipTable(t *table) {
	f.skip("a table of another kind")
	for ; !f.done(); f.next() {
		_, line := unindent(f.peek())
		if other := f.headerless(line); other == nil || other.printer == nil || other.ofPods() && !t.has("READY") {
			return
		}
	}
}

// eachRow consumes the lines up to the start of anything else. Without a header,
// that includes a row of any other table.
func (f *file) eachRow(t *table, hasHeader bool, read func(textLine) error) {
	for !f.done() {
		indent, text := unindent(f.peek())
		text = f.unwrap(text)
		_, fits := t.parse(text)
		if (!fits || !hasHeader) && !f.continuesTable(t, hasHeader, text) {
			return
		}
		line := textLine{f.line, indent, text}
		f.report(f.consumeRow(line, read))
	}
}

func (f *file) consumeRow(line textLine, read func(textLine) error) error {
	if line.text == "" {
		f.next()
	} else {
		f.nextOutputLine()
	}
	if f.broken() {
		return nil
	}
	return read(line)
}

func (f *file) continuesTable(t *table, hasHeader bool, line string) bool {
	if other := f.headerless(line); other != nil {
		// Under a header that has AGE, a row of pods without one was cut.
		return other == t || hasHeader && t.ofPods() && other.ofPods() && !other.has("AGE")
	}
	return f.form() == prose
}

var looksLikeRow = lazy.Regexp(`^(?:\S+\s+){1,3}\d+/\d*(?:\s{2,}|\s[A-Z]|$)`)

func (f *file) readObjectTable(t *table, hasHeader bool) {
	// A table that has no row that fits may be of a custom kind with the same header.
	sure, inside := t.ofPods() || len(t.columns) > 5, hasHeader
	f.eachRow(t, hasHeader, func(line textLine) error {
		r, ok := t.parse(line.text)
		inside = inside && line.text != ""
		switch {
		case ok && (t.ofPods() || f.lists(t.printer, r)):
			sure = true
			return f.readRow(r, line)
		case ok || !sure:
			f.skip("a table of another kind")
		case looksLikeRow().MatchString(line.text), !t.ofPods() && inside && looksLikeName().MatchString(line.text):
			return errorAt(line.number, "this row of the table of %s is cut short or damaged", t.printer.plural())
		default:
			f.noteMessage(line.text)
		}
		return nil
	})
}

var looksLikeName = lazy.Regexp(`^[a-z0-9][a-z0-9./-]*(?:\s{2,}|\t|$)`)

var listedMetadata = mapping{
	{"NAME", "metadata.name", matching(`([^/]*)$`)},
	{"NAMESPACE", "metadata.namespace", scalar},
	{"LABELS", "metadata.labels", labels},
}

func (f *file) readRow(r row, line textLine) error {
	s := &partialObject{source: fromTable, created: parseAge(r.get("AGE")), gone: r.get("EVENT") == "DELETED"}
	if err := f.addPartial(s, r.printer, slices.Concat(listedMetadata, r.printer.columns), r.entries(line)); err != nil {
		return err
	}
	markAsText(s.object, "a table of "+r.printer.plural()+" does not show "+r.printer.tableLacks)
	return nil
}
