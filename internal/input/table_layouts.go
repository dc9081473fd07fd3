package input

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/unstick/unstick/internal/lazy"
)

var (
	headerLine = lazy.Regexp(`^(?i:NAME|NAMESPACE|EVENT|LAST ?SEEN|FIRST ?SEEN|TYPE)(?:[ \t]+[A-Za-z][\w()./-]*){2,30}$`)
	// columnNames makes one word of each column's name.
	columnNames = strings.NewReplacer(
		"-", "", "SUBOBJECTPATH", "SUBOBJECT", "LAST S", "LASTS", "FIRST SEEN", "FIRSTSEEN",
		"NOMINATED NODE", "NOMINATEDNODE", "READINESS GATES", "READINESSGATES", "NODE SELECTOR", "NODESELECTOR",
		"ACCESS MODES", "ACCESSMODES", "MIN AVAILABLE", "MINAVAILABLE", "MAX UNAVAILABLE", "MAXUNAVAILABLE",
		"ALLOWED DISRUPTIONS", "ALLOWEDDISRUPTIONS",
	)
)

func columnsOf(header string) []string {
	return strings.Fields(columnNames.Replace(strings.ToUpper(header)))
}

func aligned(line string) bool { return strings.Contains(line, "  ") || strings.Contains(line, "\t") }

// eventHeader ends with the message, but for the columns of -o wide and custom ones.
var eventHeader = lazy.Regexp(`^(?i:(?:NAMESPACE|EVENT|LAST ?SEEN|FIRST ?SEEN|TYPE)\s(?:[A-Z\s]*\s)?REASON\s[A-Z\s]*?\b)` +
	`(?:(?i:MESSAGE\s+FIRST ?SEEN\s+COUNT\s+NAME)(?:\s+[A-Z]{3,}\b)*|MESSAGE(?:\s+[A-Z]{3,}\b)*|(?i:MESSAGE))`)

// withoutRemark cuts off what someone has typed after the header of a table of Events.
// Taken for columns, its words would each swallow the last word of every message.
func withoutRemark(line string) string {
	return cmp.Or(eventHeader().FindString(line), line)
}

// tableForHeader returns the table of which a line is the header, or nil.
func tableForHeader(line string) *table {
	line = withoutRemark(line)
	if !headerLine().MatchString(line) {
		return nil
	}
	t := &table{columns: columnsOf(line)}
	if t.ofPods() {
		return podTable(t.columns)
	}
	if t.ofEvents() {
		return newTable(t.columns, nil, aligned(line))
	}
	name, age := slices.Index(t.columns, "NAME"), slices.Index(t.columns, "AGE")
	for _, p := range printers {
		for _, header := range p.headers {
			if 0 <= name && name < age && sameColumns(strings.Fields(header), t.columns[name+1:age]) {
				columns := append(slices.Clone(t.columns[:age+1]), "REST")
				if t.columns[len(t.columns)-1] == "LABELS" {
					columns = append(columns, "LABELS")
				}
				t = newTable(columns, p.cells, false)
				t.printer = p
				return t
			}
		}
	}
	if line != strings.ToUpper(line) {
		return nil
	}
	return newTable(t.columns, nil, false)
}

// sameColumns reports whether these are the columns of a header, of which those that end in "?" may be missing.
func sameColumns(header, columns []string) bool {
	for _, column := range header {
		name, optional := strings.CutSuffix(column, "?")
		if len(columns) > 0 && columns[0] == name {
			columns = columns[1:]
		} else if !optional {
			return false
		}
	}
	return len(columns) == 0
}

// These cells are narrower than those under a header, so that prose is not taken for a row.
var headerlessCells = map[string]cell{
	"NAMESPACE": {`\S+`, "??"},
	"NAME":      {expr: `(?:[\w.]+/)?[a-z0-9][a-z0-9.-]*`},
	"TYPE":      {expr: `(?i:Normal|Warning)`},
	"OBJECT":    {expr: `[\w.-]+/\S*`},
}

// eventSources are those that are known for what they are with a single space after them.
const eventSources = `(?:kubelet|karpenter|[\w.-]*(?:scheduler|controller|autoscaler)|\S+_\S+_\S+)(?:, \S+)?`

// headerlessTables are those whose rows are known without a header, as grep leaves them. The first that fits wins.
var headerlessTables = sync.OnceValue(func() (tables []*table) {
	add := func(p *printer, header string, own ...map[string]cell) {
		all := maps.Clone(headerlessCells)
		for _, more := range own {
			maps.Copy(all, more)
		}
		t := newTable(strings.Fields(header), all, true)
		t.printer = p
		tables = append(tables, t)
	}
	from := map[string]cell{"FROM": {`(?:` + sourceExpr + `)\s\B|\S+\t|` + eventSources, "?"}, "REASON": {expr: `[A-Z]\w+`}}
	add(nil, "NAMESPACE LASTSEEN TYPE REASON OBJECT SUBOBJECT SOURCE MESSAGE FIRSTSEEN COUNT NAME",
		map[string]cell{"NAME": {expr: `\S+\.[0-9a-f]{16}`}})
	add(nil, "NAMESPACE LASTSEEN TYPE REASON OBJECT MESSAGE")
	add(nil, "NAMESPACE LASTSEEN FIRSTSEEN COUNT NAME KIND SUBOBJECT TYPE REASON SOURCE MESSAGE",
		map[string]cell{"KIND": {expr: `[A-Z]\w+`}})
	add(nil, "FIRSTSEEN LASTSEEN COUNT FROM SUBOBJECT TYPE REASON MESSAGE")
	add(nil, "TYPE REASON AGE FROM MESSAGE", from)
	add(nil, "TYPE REASON AGE? OBJECT? FROM MESSAGE", from, map[string]cell{
		"TYPE": {expr: `Normal|Warning`}, "REASON": {expr: knownReasons()}, "OBJECT": {expr: `[A-Za-z]+/[a-z0-9][a-z0-9.-]*`},
	})

	pods := printerOf("Pod")
	add(pods, "NAMESPACE NAME READY STATUS RESTARTS AGE IP? NODE? NOMINATEDNODE? READINESSGATES? LABELS? REST", podCells, map[string]cell{
		"IP": {expr: `[^\s=]+`}, "NODE": {expr: `[^\s=]+`}, "NOMINATEDNODE": {expr: `[^\s=]+`}, "READINESSGATES": {expr: `[^\s=]+`},
		"LABELS": {expr: `\S+=\S*`},
	})
	add(pods, "NAMESPACE NAME READY STATUS RESTARTS?", podCells, map[string]cell{"STATUS": {expr: podStatusExpr}})
	// Today's tables come before older ones: an old Job that never started looks like a StatefulSet.
	for version := range 2 {
		for _, p := range printers {
			if version < len(p.headers) {
				add(p, "NAMESPACE NAME "+p.headers[version]+" AGE REST", p.cells, map[string]cell{"REST": {`[^\s\d].*?`, "?"}})
			}
		}
	}
	return tables
})

var mayBeRow = lazy.Regexp(`^(?:[a-z0-9<]|(?i:Normal|Warning)\s|\S+\s.*\d/\d|\S+\s.*(?:Normal|Warning)\s)`)

// headerless returns the table of which a line is plainly a row, or nil.
func (f *file) headerless(line string) *table {
	if !mayBeRow().MatchString(line) {
		return nil
	}
	for _, t := range headerlessTables() {
		r, ok := t.parse(line)
		switch {
		case !ok:
		case t.printer == nil || t.ofPods():
			return t
		case strings.Contains(r.get("NAME"), "/") || f.prompt.above(f.line):
			if f.lists(t.printer, r) {
				return t
			}
		case aligned(line):
			// The rows of other kinds are a name and a few numbers, which a sentence may be too.
			return t
		}
	}
	return nil
}

// lists reports whether a row can be of this kind, going by its name or else by the command above it.
// ReplicationControllers and many custom kinds have the same columns as a kind that is read.
func (f *file) lists(p *printer, r row) bool {
	resources := f.prompt.words
	if resource, _, ok := strings.Cut(r.get("NAME"), "/"); ok {
		resources = []string{resource}
	} else if !f.prompt.above(f.line) {
		return true
	}
	return slices.ContainsFunc(resources, func(resource string) bool { return resource == "all" || kindOfResource(resource) == p.kind })
}

// kindOfResource reads a type as kubectl takes or prints it, such as deploy or deployment.extensions.
func kindOfResource(resource string) string {
	kind, _ := kinds().Named(strings.TrimSuffix(resource, ".extensions"))
	return kind.Name
}
