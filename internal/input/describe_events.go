package input

import (
	"slices"
	"strings"
)

// describedEvents reads the lines from "Events:" on.
func (f *file) describedEvents(lines []textLine) ([]*partialEvent, error) {
	if len(lines) == 0 || strings.HasPrefix(lines[0].text, "No events.") || strings.Contains(lines[0].text, "<none>") {
		return nil, nil
	}
	const damaged = "the description is cut short or damaged in its Events"
	rows := slices.DeleteFunc(slices.Clone(lines[1:]), func(line textLine) bool { return line.text == "" })
	var t *table
	if len(rows) >= 3 {
		t = tableForHeader(rows[0].text)
	}
	if t == nil || !t.has("FROM", "MESSAGE") {
		return nil, errorAt(lines[len(lines)-1].number, damaged)
	}
	events := eventRows{table: t, source: fromDescription}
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
