package input

import (
	"strconv"
	"strings"

	"github.com/unstick/unstick/internal/lazy"
)

// textLine is a line of a description, with its indentation taken off.
type textLine struct {
	number, indent int
	text           string
}

// entry is a "Key: value" line of a description, and the lines indented under it.
type entry struct {
	textLine
	key, value string
	under      []textLine
}

// sections is the entries at one level.
type sections []entry

func parseSections(lines []textLine) sections {
	var entries sections
	for len(lines) > 0 {
		end := 1
		for end < len(lines) && lines[end].indent > lines[0].indent {
			end++
		}
		key, value, _ := strings.Cut(lines[0].text, ":")
		entries = append(entries, entry{lines[0], strings.TrimSpace(key), strings.TrimSpace(value), lines[1:end]})
		lines = lines[end:]
	}
	return entries
}

// get returns the entry with the first of these keys that is there, or the zero entry.
func (o sections) get(keys ...string) entry {
	for _, key := range keys {
		for _, e := range o {
			if strings.EqualFold(e.key, key) {
				return e
			}
		}
	}
	return entry{}
}

func (o sections) has(keys ...string) bool { return o.get(keys...).number > 0 }

func (e entry) entries() sections { return parseSections(e.under) }

// shown returns the value, or nothing for a placeholder.
func (e entry) shown() string { return shown(e.value) }

func shown(value string) string {
	switch value {
	case "<none>", "<unset>", "<nil>", "<unknown>":
		return ""
	}
	return value
}

// list returns the value and the lines under it.
func (e entry) list() []string {
	var values []string
	if e.shown() != "" {
		values = append(values, e.value)
	}
	for _, line := range e.under {
		values = append(values, line.text)
	}
	return values
}

// find returns the entry that a mapping names. "A|B" is the first of two that is there, "A/B" is what
// stands under A or the count in "A: 3 B", and "A/2" is the second number in A's value.
func (o sections) find(key string) entry {
	for alternative := range strings.SplitSeq(key, "|") {
		outer, inner, nested := strings.Cut(alternative, "/")
		e := o.get(outer)
		if under := e.entries(); nested && under.has(inner) {
			e = under.get(inner)
		} else if nested {
			e = e.count(inner)
		}
		if e.number > 0 {
			return e
		}
	}
	return entry{}
}

var counted = lazy.Regexp(`(\d{1,9})(?: ([A-Za-z]+))?`)

func (e entry) count(name string) entry {
	for i, match := range counted().FindAllStringSubmatch(e.value, 16) {
		if strings.EqualFold(match[2], name) || strconv.Itoa(i+1) == name {
			e.value = match[1]
			return e
		}
	}
	return entry{}
}

// keyOf returns the key of the entry that a value was read from, if it is one of these.
func (o sections) keyOf(value node) string {
	for _, e := range o {
		if e.number == value.line && e.value == value.text {
			return e.key
		}
	}
	return ""
}

// count reads digits that a pattern has matched. No digits are zero.
func count(digits string) int32 {
	number, _ := strconv.ParseInt(digits, 10, 32)
	return int32(number)
}
