package input

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/utils/lru"
)

// table reads rows by what each column holds rather than by where it starts,
// since redacting a name or pasting without a code block shifts the columns.
type table struct {
	columns []string
	row     *regexp.Regexp
}

// cells are the values that the columns of pods and Events take. Other columns hold one word.
var cells = map[string]string{
	"READY":              `\d{1,2}/\d{1,2}`,
	"STATUS":             `[A-Za-z]\S*(?: [a-z]\S*)*?`,
	"RESTARTS":           `\d{1,9}(?: \(` + ageExpr + ` ago\))?`,
	"AGE":                seenExpr,
	"LASTSEEN":           seenExpr,
	"FIRSTSEEN":          ageExpr,
	"COUNT":              `\d{1,9}`,
	"TYPE":               `[A-Za-z]+`,
	"CONDITIONSTATUS":    `(?i:True|False|Unknown)`,
	"LASTTRANSITIONTIME": timeExpr,
	"LASTHEARTBEATTIME":  timeExpr,
	"OBJECT":             `[\w.-]+(?:/\S*)?`,
}

const timeExpr = `\w{3}, \d\d? \w{3} \d{4} [\d:]{8} \S+`

const seenExpr = ageExpr + `(?: \(x\d{1,9} over ` + ageExpr + `\))?`

var (
	twoWords   = strings.NewReplacer("LAST SEEN", "LASTSEEN", "FIRST SEEN", "FIRSTSEEN", "NOMINATED NODE", "NOMINATEDNODE", "READINESS GATES", "READINESSGATES")
	headerLine = pattern(`^(?i:NAME|NAMESPACE|EVENT|LAST ?SEEN|FIRST ?SEEN|TYPE)(?:[ \t]+[A-Za-z][\w()./-]*){2,30}$`)
)

// columnsOf returns the columns of a header, or nil for any other line.
func columnsOf(line string) []string {
	line = strings.TrimSpace(line)
	if !headerLine().MatchString(line) {
		return nil
	}
	upper := strings.ToUpper(line)
	columns := strings.Fields(twoWords.Replace(upper))
	if t := (table{columns: columns}); upper != line && !t.ofPods() && !t.ofEvents() {
		return nil
	}
	return columns
}

func (t *table) has(columns ...string) bool {
	return !slices.ContainsFunc(columns, func(column string) bool { return !slices.Contains(t.columns, column) })
}

func (t *table) ofPods() bool { return t.has("NAME", "READY", "STATUS", "RESTARTS") }

func (t *table) ofEvents() bool {
	return t.has("REASON", "MESSAGE") && (t.has("LASTSEEN") || t.has("AGE", "FROM"))
}

func tableOf(header string) *table {
	return newTable(columnsOf(header), strings.Contains(header, "  ") || strings.Contains(header, "\t"))
}

// newTable takes whether kubectl's alignment is still there.
func newTable(columns []string, aligned bool) *table {
	t := &table{columns: columns}
	// A source may be blank. Only a wide gap after it tells it from the message's first word.
	gap := `\s+`
	if aligned {
		gap = `(?:\s*\t\s*|\s{2,})`
	}
	var expr strings.Builder
	for i, column := range t.columns {
		switch {
		case column == "SOURCE" || column == "FROM":
			expr.WriteString(`(?:(\{[^{}]*\}|\S*, \S+|\S+)` + gap + `)?`)
		case strings.HasPrefix(column, "SUBOBJECT"):
			expr.WriteString(`(?:(spec\.\S+|implicitly required container \S+)\s+)?`)
		case column == "CONDITIONREASON":
			expr.WriteString(`(?:(\S+)\s+)?`)
		case column == "MESSAGE":
			expr.WriteString(`(.*?)\s+`)
		case t.ofPods() && i > slices.Index(t.columns, "AGE") && t.has("AGE") && !slices.Contains([]string{"IP", "NODE", "LABELS"}, column):
			// The column of a label that a pod does not have is blank.
			expr.WriteString(`(?:(\S+)\s+)?`)
		default:
			expr.WriteString(`(` + cmp.Or(cells[column], `\S+`) + `)\s+`)
		}
	}
	t.row = compiled(`^` + expr.String() + `$`)
	return t
}

// compiledRows spares compiling the same headers for each of thousands of descriptions.
var compiledRows = lru.New(32)

func compiled(expr string) *regexp.Regexp {
	cached, _ := compiledRows.Get(expr)
	re, ok := cached.(*regexp.Regexp)
	if !ok {
		re = regexp.MustCompile(expr)
		compiledRows.Add(expr, re)
	}
	return re
}

// row is one line of a table.
type row struct {
	*table
	values []string
}

func (t *table) parse(line string) (row, bool) {
	const longest = 64 << 10
	if len(line) > longest {
		return row{}, false
	}
	match := t.row.FindStringSubmatch(line + "   ")
	if match == nil {
		return row{}, false
	}
	return row{t, match[1:]}, true
}

// get returns the value in the first of these columns that the table has.
func (r row) get(columns ...string) string {
	for _, column := range columns {
		if at := slices.Index(r.columns, column); at >= 0 {
			return r.values[at]
		}
	}
	return ""
}

func (r row) entries(line textLine) sections {
	entries := make(sections, len(r.columns))
	for i, column := range r.columns {
		entries[i] = entry{textLine: line, key: column, value: r.values[i]}
	}
	return entries
}

// usualTables are those whose rows are known without a header, as grep leaves them.
var usualTables = sync.OnceValue(func() []*table {
	var tables []*table
	for _, header := range []string{
		"NAME  READY  STATUS  RESTARTS  AGE",
		"NAME  READY  STATUS  RESTARTS  AGE  IP  NODE  NOMINATED NODE  READINESS GATES",
		"LAST SEEN  TYPE  REASON  OBJECT  MESSAGE",
	} {
		tables = append(tables, tableOf(header), tableOf("NAMESPACE  "+header))
	}
	return tables
})

// headerless returns the table of which a line is plainly a row, or nil.
func headerless(line string) *table {
	if !strings.Contains(line, "/") {
		return nil
	}
	for _, t := range usualTables() {
		r, ok := t.parse(line)
		if ok && (t.ofPods() && validName().MatchString(r.get("NAME")) || eventType(r.get("TYPE")) != "" && strings.Contains(r.get("OBJECT"), "/")) {
			return t
		}
	}
	return nil
}

var validName = pattern(`^(?:\w+/)?[a-z0-9][a-z0-9.-]*$`)

func (f *file) readTable() {
	_, line := unindent(f.peek())
	start := f.line
	t, headed := headerless(line), f.form() == tableHeader
	if headed {
		t = tableOf(line)
		f.next()
	} else if t == nil {
		f.report(errorAt(start, "this row is too long for a table"))
		f.next()
		return
	}
	switch {
	case t.ofPods():
		f.eachRow(t, headed, func(line textLine) error { return f.readPodRow(t, line) })
	case t.ofEvents() && !t.has("OBJECT") && !t.has("KIND", "NAME"):
		f.report(errorAt(start, "this table does not say what its Events are about: use kubectl get events -o wide, or -o yaml"))
	case t.ofEvents():
		f.readEventTable(t, headed)
	default:
		f.skip("a table of another kind")
	}
}

// eachRow consumes the lines up to the start of anything else. Without a header,
// that includes a row of any other table.
func (f *file) eachRow(t *table, headed bool, read func(textLine) error) {
	for !f.done() {
		indent, text := unindent(f.peek())
		if _, ok := t.parse(text); !ok || !headed {
			if form := f.form(); form != prose && (form != tableRow || headerless(text) != t && !ok) {
				return
			}
		}
		line := textLine{f.line, indent, text}
		if f.next(); !f.broken() {
			f.report(read(line))
		}
	}
}
