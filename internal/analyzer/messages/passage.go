package messages

import (
	"bytes"
	"strings"
)

// passage is a message, or a part of one, on a single line.
type passage struct {
	// text is as it was written. Captures are taken from it.
	text string
	// words is what phrases are matched on: text in lower case with
	// its names blanked out, byte for byte at the same positions.
	words string
}

// newPassage blanks out quoted names, and the bare ones that the slots capture as {name}.
func newPassage(message string, slots []phrase) passage {
	text := strings.Join(strings.Fields(message), " ")
	words := []byte(text)
	for i, c := range words {
		if 'A' <= c && c <= 'Z' {
			words[i] = c - 'A' + 'a'
		}
	}
	blankQuoted(words)

	lower := string(words)
	for _, slot := range slots {
		m := slot.matcher()
		if !m.possibleIn(lower) {
			continue
		}
		name := 2 * m.regexp().SubexpIndex("name")
		for _, at := range m.regexp().FindAllStringSubmatchIndex(lower, -1) {
			blank(words[at[name]:at[name+1]])
		}
	}
	return passage{text: text, words: string(words)}
}

// blankQuoted takes a single word in quotes for a name, unless it is a value
// in JSON or an error's code, which is how cloud APIs say what went wrong.
func blankQuoted(words []byte) {
	for open := 0; open < len(words); open++ {
		quote := words[open]
		if quote != '"' && quote != '\'' {
			continue
		}
		length := bytes.IndexAny(words[open+1:], ` "'`)
		if length < 0 || words[open+1+length] != quote {
			continue
		}
		before := bytes.TrimRight(words[:open], `\`)
		if !bytes.HasSuffix(before, []byte(`":`)) && !bytes.HasSuffix(before, []byte("code=")) {
			blank(bytes.TrimRight(words[open+1:open+1+length], `\`))
		}
		open += length + 1
	}
}

func blank(name []byte) {
	for i := range name {
		name[i] = '_'
	}
}

// slice returns the bytes from start to end, without the punctuation that joined them to the rest.
func (p passage) slice(start, end int) passage {
	start = end - len(strings.TrimLeft(p.words[start:end], " :,;"))
	end = start + len(strings.TrimRight(p.words[start:end], " :,;"))
	return passage{text: p.text[start:end], words: p.words[start:end]}
}

func (p passage) from(start int) passage { return p.slice(start, len(p.words)) }

// before returns what precedes the first of the marks.
func (p passage) before(marks ...string) passage {
	for _, mark := range marks {
		if at := strings.Index(p.words, mark); at >= 0 {
			p = p.slice(0, at)
		}
	}
	return p
}

// split divides at each separator after which starts reports that a new part begins.
func (p passage) split(separator string, starts func(rest string) bool) []passage {
	var parts []passage
	start := 0
	for at := range len(p.words) {
		if rest, ok := strings.CutPrefix(p.words[at:], separator); ok && at >= start && starts(rest) {
			parts = append(parts, p.slice(start, at))
			start = at + len(separator)
		}
	}
	return append(parts, p.from(start))
}

func always(string) bool { return true }

// listed returns the inside of the brackets in which Kubernetes joins several errors.
func (p passage) listed() (passage, bool) {
	if len(p.words) < 2 || p.words[0] != '[' || p.words[len(p.words)-1] != ']' {
		return p, false
	}
	return p.slice(1, len(p.words)-1), true
}

// unclosed reports whether the passage was cut short before it reached us,
// as by the size limit of an Event or the width of a terminal.
func (p passage) unclosed() bool {
	return strings.HasSuffix(p.words, "...") || strings.HasSuffix(p.words, "…") ||
		strings.Count(p.words, "[") > strings.Count(p.words, "]")
}
