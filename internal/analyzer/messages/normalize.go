package messages

import (
	"bytes"
	"strings"
)

// normalized is a message, or a part of one, on a single line and ready for matching.
type normalized struct {
	// text is as it was written. Captures are taken from it.
	text string
	// masked is what patterns are matched on: text in lower case with
	// its object names masked, byte for byte at the same positions.
	masked string
}

// normalize masks quoted names, and the unquoted ones that nameCaptures capture as {name}.
func normalize(message string, nameCaptures []pattern) normalized {
	text := strings.Join(strings.Fields(message), " ")
	masked := []byte(text)
	for i, c := range masked {
		if 'A' <= c && c <= 'Z' {
			masked[i] = c - 'A' + 'a'
		}
	}
	maskQuoted(masked)

	lower := string(masked)
	for _, capture := range nameCaptures {
		m := capture.matcher()
		if !m.possibleIn(lower) {
			continue
		}
		name := 2 * m.regexp().SubexpIndex("name")
		for _, at := range m.regexp().FindAllStringSubmatchIndex(lower, -1) {
			mask(masked[at[name]:at[name+1]])
		}
	}
	return normalized{text: text, masked: string(masked)}
}

// maskQuoted takes a single word in quotes for a name, unless it is a value
// in JSON or an error's code, which is how cloud APIs say what went wrong.
func maskQuoted(masked []byte) {
	for open := 0; open < len(masked); open++ {
		quote := masked[open]
		if quote != '"' && quote != '\'' {
			continue
		}
		length := bytes.IndexAny(masked[open+1:], ` "'`)
		if length < 0 || masked[open+1+length] != quote {
			continue
		}
		before := bytes.TrimRight(masked[:open], `\`)
		if !bytes.HasSuffix(before, []byte(`":`)) && !bytes.HasSuffix(before, []byte("code=")) {
			mask(bytes.TrimRight(masked[open+1:open+1+length], `\`))
		}
		open += length + 1
	}
}

func mask(name []byte) {
	for i := range name {
		name[i] = '_'
	}
}

// slice returns the bytes from start to end, without the punctuation that joined them to the rest.
func (msg normalized) slice(start, end int) normalized {
	start = end - len(strings.TrimLeft(msg.masked[start:end], " :,;"))
	end = start + len(strings.TrimRight(msg.masked[start:end], " :,;"))
	return normalized{text: msg.text[start:end], masked: msg.masked[start:end]}
}

func (msg normalized) from(start int) normalized { return msg.slice(start, len(msg.masked)) }

// before returns what precedes the first of the separators.
func (msg normalized) before(separators ...string) normalized {
	for _, separator := range separators {
		if at := strings.Index(msg.masked, separator); at >= 0 {
			msg = msg.slice(0, at)
		}
	}
	return msg
}

// split divides at each separator after which starts reports that a new part begins.
func (msg normalized) split(separator string, starts func(rest string) bool) []normalized {
	var parts []normalized
	start := 0
	for at := range len(msg.masked) {
		rest, ok := strings.CutPrefix(msg.masked[at:], separator)
		if ok && at >= start && starts(rest) {
			parts = append(parts, msg.slice(start, at))
			start = at + len(separator)
		}
	}
	return append(parts, msg.from(start))
}

func always(string) bool { return true }

// aggregated returns the inside of the brackets of an Aggregate, in which Kubernetes joins several errors.
func (msg normalized) aggregated() (normalized, bool) {
	if len(msg.masked) < 2 || msg.masked[0] != '[' || msg.masked[len(msg.masked)-1] != ']' {
		return msg, false
	}
	return msg.slice(1, len(msg.masked)-1), true
}

// truncated reports whether the message was cut short before it reached us,
// as by the size limit of an Event or the width of a terminal.
func (msg normalized) truncated() bool {
	return strings.HasSuffix(msg.masked, "...") || strings.HasSuffix(msg.masked, "…") ||
		strings.Count(msg.masked, "[") > strings.Count(msg.masked, "]")
}
