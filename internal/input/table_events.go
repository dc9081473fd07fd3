package input

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/lazy"
)

var (
	looksLikeEventRow = lazy.Regexp(`^(?:\S+\s+)?` + seenExpr + `(?:\s{2,}|\t|$)|^(?:\S+\s+){0,8}(?:Normal|Warning)(?:\s{2,}|\t|$)`)
	repeats           = lazy.Regexp(`^(\S+) \(x(\d+) over (\S+)\)$`)
	cutMessage        = lazy.Regexp(`^(?:\((?:x[^)]*)?)?$`)
	fieldPath         = lazy.Regexp(`^(spec\.\w+\{[^{}]+\}): `)
	eventSuffix       = lazy.Regexp(`\.[0-9a-f]{16}$`)
	sentence          = lazy.Regexp(`^(?:\p{Lu}[^:]*:?|\.\.\.|…)$`)
)

// eventRows reads the rows of a table of Events, also of that in a description.
type eventRows struct {
	table  *table
	source source
	seen   []*partialEvent
	// loose holds the lines since the last row: the rest of its message, or prose.
	loose   []string
	lastRow int
}

func (f *file) readEventTable(t *table, hasHeader bool) {
	rows := eventRows{table: t, source: fromTable}
	f.eachRow(t, hasHeader, rows.add)
	f.report(rows.end(f.scanner))
	for _, seen := range rows.seen {
		f.found()
		if seen.event.InvolvedObject.Name == "" && (seen.event.InvolvedObject.Kind == "" || !t.has("OBJECT")) {
			fragment := f.currentFragment()
			fragment.events = append(fragment.events, seen)
			continue
		}
		if !seen.last.known() && !t.has("LASTSEEN") {
			seen.first, seen.last, seen.source = justNow, justNow, fromShortTable
		}
		seen.event.Namespace = cmp.Or(seen.event.Namespace, f.opts.Namespace, f.prompt.namespace)
		f.listed = append(f.listed, seen)
	}
}

func (e *eventRows) add(line textLine) error {
	if line.text != "" && strings.Trim(line.text, "- \t") == "" {
		return nil
	}
	r, ok := e.table.parse(line.text)
	// What is left of a row that was cut in or just after its age still matches.
	if ok && !cutMessage().MatchString(r.get("MESSAGE")) {
		e.attach()
		e.seen, e.lastRow = append(e.seen, parseEventRow(r, e.source)), line.number
		return nil
	}
	if ok || looksLikeEventRow().MatchString(line.text) {
		return errorAt(line.number, "this row of Events is cut short or damaged")
	}
	if len(e.loose) < 100 {
		e.loose = append(e.loose, line.text)
	}
	return nil
}

// attach gives the last Event the lines that follow it, up to a blank one or one of prose.
// kubectl prints a message's line breaks as they are, and a failed mount's cause comes last.
func (e *eventRows) attach() {
	for _, line := range e.loose {
		if len(e.seen) == 0 || line == "" || sentence().MatchString(line) {
			break
		}
		e.seen[len(e.seen)-1].event.Message += "\n" + line
	}
	e.loose = nil
}

// end drops the last Event if the file stops inside a quotation in its message.
func (e *eventRows) end(s *scanner) error {
	e.attach()
	if last := len(e.seen) - 1; last >= 0 && s.done() && s.line == e.lastRow && strings.Count(e.seen[last].event.Message, `"`)%2 == 1 {
		e.seen = e.seen[:last]
		return errorAt(e.lastRow, "this row of Events is cut short")
	}
	return nil
}

func parseEventRow(r row, from source) *partialEvent {
	event := &corev1.Event{
		Type:    cmp.Or(eventType(r.get("TYPE")), r.get("TYPE")),
		Reason:  r.get("REASON"),
		Message: r.get("MESSAGE"),
		Count:   count(r.get("COUNT")),
	}
	event.Namespace = r.get("NAMESPACE")
	// "kubelet", "kubelet, node-2", or in the oldest versions "{kubelet node-2}".
	component, host, _ := strings.Cut(strings.Trim(r.get("SOURCE", "FROM"), "{}"), " ")
	event.Source = corev1.EventSource{Component: strings.TrimSuffix(component, ","), Host: host}

	kind, name, _ := strings.Cut(r.get("OBJECT"), "/")
	if !r.has("OBJECT") {
		kind, name = r.get("KIND"), eventSuffix().ReplaceAllString(r.get("NAME"), "")
	}
	about := typeNamed(kind)
	event.InvolvedObject = corev1.ObjectReference{APIVersion: about.apiVersion, Kind: about.kind, Name: name, FieldPath: r.get("SUBOBJECT")}
	if match := fieldPath().FindStringSubmatch(event.Message); match != nil {
		event.InvolvedObject.FieldPath, event.Message = match[1], event.Message[len(match[0]):]
	}

	seen := &partialEvent{event: event, source: from}
	switch last := r.get("LASTSEEN", "AGE"); {
	case repeats().MatchString(last):
		match := repeats().FindStringSubmatch(last)
		seen.last, event.Count, seen.first = parseAge(match[1]), count(match[2]), parseAge(match[3])
	case r.has("FIRSTSEEN"):
		seen.last, seen.first = parseAge(last), parseAge(r.get("FIRSTSEEN"))
	case kind != strings.ToLower(kind) || r.has("FROM"):
		// kubectl events, which writes Pod/name, would have shown a repeat, as describe does.
		seen.last, event.Count = parseAge(last), 1
	default:
		seen.last, seen.source = parseAge(last), fromShortTable
	}
	seen.first, seen.last = cmp.Or(seen.first, seen.last), cmp.Or(seen.last, seen.first)
	if seen.first.least < seen.last.least {
		// Old versions print these two in either order, which a row without its header does not show.
		seen.first, seen.last = seen.last, seen.first
	}
	return seen
}

// eventType returns Normal or Warning, or nothing for any other word.
func eventType(word string) string {
	if word, ok := canonical(word, eventTypes...); ok {
		return word
	}
	return ""
}
