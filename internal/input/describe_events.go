package input

import (
	"slices"
	"strings"
)

// describedEvents reads the lines from "Events:" on.
func (f *file) describedEvents(v *values, lines []textLine) []*partialEvent {
	if len(lines) == 0 || lines[0].text == "No events." || strings.HasSuffix(lines[0].text, "<none>") {
		return nil
	}
	rows := slices.DeleteFunc(slices.Clone(lines[1:]), func(line textLine) bool { return line.text == "" })
	if len(rows) < 3 || !describedEventsHeader(rows[0].text) {
		v.fail(lines[len(lines)-1].number, "the description is cut short or damaged in its Events")
		return nil
	}
	events := eventRows{table: newTable(rows[0].text), source: fromDescription}
	for _, line := range lines[1:] {
		if line.number > rows[0].number && (line.text == "" || strings.Trim(line.text, "- \t") != "") {
			if err := events.add(line); err != nil && v.err == nil {
				v.err = err
			}
		}
	}
	if err := events.end(f.scanner); err != nil && v.err == nil {
		v.err = err
	}
	if len(events.seen) == 0 {
		v.fail(rows[2].number, "the description is cut short or damaged in its Events")
	}
	return events.seen
}

func describedEventsHeader(line string) bool {
	columns := columnsOf(line)
	return slices.Contains(columns, "FROM") && slices.Contains(columns, "MESSAGE")
}

var describedEventRow = pattern(`^(?:Normal|Warning)\s+\w+\s+` + seenExpr + `\s`)

func partOfDescribedEvents(line string) bool {
	return describedEventsHeader(line) || describedEventRow().MatchString(line)
}

// skipStrayEvents reports Events that have been parted from their description.
func (f *file) skipStrayEvents() {
	f.report(errorAt(f.line, `these Events do not say what they are about: paste the description whole, from "Name:" on`))
	for f.next(); !f.done() && (f.form() == prose || f.form() == strayEvents); {
		f.next()
	}
}
