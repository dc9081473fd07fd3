package input

import (
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// pairs reads labels and selectors.
func pairs(list []string) map[string]string {
	if len(list) == 0 {
		return nil
	}
	pairs := make(map[string]string, len(list))
	for _, line := range list {
		for pair := range strings.SplitSeq(line, ",") {
			if key, value, ok := strings.Cut(pair, "="); ok {
				pairs[key] = value
			}
		}
	}
	return pairs
}

var annotationStart = pattern(`^([\w./-]+)(?:=|: +|:$)(.*)`)

// annotations reads "key: value", the older "key=value", and values on lines of their own.
func (e entry) annotations() map[string]string {
	if e.shown() == "" {
		return nil
	}
	// The first key stands after the label, and the others in the same column.
	column := e.indent + len(e.text) - len(e.value)
	annotations := map[string]string{}
	var key string
	var value []string
	for _, line := range append([]textLine{{indent: column, text: e.value}}, e.under...) {
		match := annotationStart().FindStringSubmatch(line.text)
		if match != nil && (line.indent <= column || strings.Contains(e.text, "\t")) {
			annotations[key] = strings.TrimSpace(strings.Join(value, "\n"))
			key, value = match[1], []string{match[2]}
		} else {
			value = append(value, line.text)
		}
	}
	annotations[key] = strings.TrimSpace(strings.Join(value, "\n"))
	delete(annotations, "")
	return annotations
}

// values reads typed values from a description, and remembers the first that is invalid.
type values struct {
	err error
	// newest is the latest time that was read.
	newest time.Time
}

func (v *values) fail(line int, format string, args ...any) {
	if v.err == nil {
		v.err = errorAt(line, format, args...)
	}
}

func (v *values) time(e entry) *metav1.Time {
	if e.shown() == "" {
		return nil
	}
	at, ok := ParseTime(e.value)
	if !ok {
		v.fail(e.number, "%s is %.40q, not a time with its zone, such as Sat, 31 Jan 2026 12:00:00 +0000", e.key, e.value)
	}
	if at.After(v.newest) {
		v.newest = at
	}
	return &metav1.Time{Time: at}
}

func (v *values) number(e entry) *int32 {
	if e.shown() == "" {
		return nil
	}
	number, err := strconv.ParseInt(strings.TrimSuffix(e.value, "s"), 10, 32)
	if err != nil {
		v.fail(e.number, "%s is %.40q, not a whole number", e.key, e.value)
	}
	return new(int32(number))
}

func (v *values) seconds(e entry) *int64 {
	if e.shown() == "" {
		return nil
	}
	number, err := strconv.ParseInt(strings.TrimSuffix(e.value, "s"), 10, 64)
	if err != nil {
		v.fail(e.number, "%s is %.40q, not a number of seconds", e.key, e.value)
	}
	return &number
}

func (v *values) boolean(e entry) *bool {
	// Older versions print the address of an optional flag instead of its value.
	if e.shown() == "" || strings.HasPrefix(e.value, "0x") {
		return nil
	}
	boolean, err := strconv.ParseBool(strings.ToLower(e.value))
	if err != nil {
		v.fail(e.number, "%s is %.40q, not true or false", e.key, e.value)
	}
	return &boolean
}

func (v *values) keyword(e entry, words ...string) string {
	word, ok := canonical(e.value, words...)
	if !ok {
		v.fail(e.number, "%s is %.40q, not one of %s", e.key, e.value, strings.Join(words, ", "))
	}
	return word
}

// orZero returns what a pointer points to, if anything.
func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}
