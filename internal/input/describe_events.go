package input

import (
	"slices"
	"strings"
)

// describedEvents reads the lines from "Events:" on.
func (f *file) describedEvents(lines []textLine) ([]*partialEvent, error) {
	if len(lines) == 0 || lines[0].text == "No events." || strings.HasSuffix(lines[0].text, "<none>") {
		return nil, nil
	}
	const damaged = "the description is cut short or damaged in its Events"
	rows := slices.DeleteFunc(slices.Clone(lines[1:]), func(line textLine) bool { return line.text == "" })
	if len(rows) < 3 || !describedEventsHeader(rows[0].text) {
		return nil, errorAt(lines[len(lines)-1].number, damaged)
	}
	events := eventRows{table: tableOf(rows[0].text), source: fromDescription}
	for _, line := range lines[1:] {
		if line.number > rows[0].number {
			if err := events.add(line); err != nil {
				return nil, err
			}
		}
	}
	if err := events.end(f.scanner); err != nil || len(events.seen) > 0 {
		return events.seen, err
	}
	return nil, errorAt(rows[2].number, damaged)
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
