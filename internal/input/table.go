package input

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/lru"
)

// table reads rows by what each column holds rather than by where it starts,
// since redacting a name or pasting without a code block shifts the columns.
type table struct {
	columns []string
	row     *regexp.Regexp
	// printer is set for a table of objects other than Events.
	printer *printer
}

// cell is what a column holds.
type cell struct {
	expr string
	// blank is the cell's regexp quantifier: "?" if it may be blank, or "??" if a later column should get a word first.
	blank string
}

const (
	seenExpr = ageExpr + `(?: \(x\d{1,9} over ` + ageExpr + `\))?`
	timeExpr = `\w{3}, \d\d? \w{3} \d{4} [\d:]{8} \S+`
	// sourceExpr is "kubelet", "kubelet, node-2", or in the oldest versions "{kubelet node-2}".
	sourceExpr = `\{[^{}]*\}|\S*, \S+|\S+`
)

var number = cell{expr: `\d{1,9}`}

// cells are the same in every table, unless it has its own. Other columns hold one word.
var cells = map[string]cell{
	"AGE":       {expr: seenExpr},
	"LASTSEEN":  {expr: seenExpr},
	"FIRSTSEEN": {expr: ageExpr},
	"TYPE":      {expr: `[A-Za-z]+`},
	"OBJECT":    {expr: `[\w.-]+(?:/\S*)?`},
	"MESSAGE":   {expr: `.*?`},
	"SOURCE":    {sourceExpr, "?"},
	"FROM":      {sourceExpr, "?"},
	"SUBOBJECT": {`spec\.\S+|implicitly required container \S+`, "?"},
	"READY":     {expr: `\d{1,9}/\d{1,9}`},
	// REST stands for the columns after AGE, of which some hold spaces.
	"REST":  {`\S.*?`, "?"},
	"COUNT": number, "DESIRED": number, "CURRENT": number, "UPTODATE": number, "AVAILABLE": number,
}

// newTable builds the pattern of a row. aligned means that kubectl's spacing is intact.
// A column that ends in "?" may be left out.
func newTable(columns []string, own map[string]cell, aligned bool) *table {
	t := &table{}
	var expr strings.Builder
	for _, column := range columns {
		name, optional := strings.CutSuffix(column, "?")
		c, gap := cmp.Or(own[name], cells[name], cell{expr: `\S+`}), `\s+`
		if optional {
			c.blank = cmp.Or(c.blank, "?")
		}
		if c.expr == sourceExpr && aligned {
			// Only a wide gap tells a source from the first word of a message that has none.
			gap = `(?:\s*\t\s*|\s{2,})`
		}
		t.columns = append(t.columns, name)
		expr.WriteString(`(?:(` + c.expr + `)` + gap + `)` + c.blank)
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

func (t *table) has(columns ...string) bool {
	return !slices.ContainsFunc(columns, func(column string) bool { return !slices.Contains(t.columns, column) })
}

func (t *table) ofPods() bool { return t.has("NAME", "READY", "STATUS", "RESTARTS") }

func (t *table) ofEvents() bool {
	return t.has("REASON", "MESSAGE") && (t.has("LASTSEEN") || t.has("AGE", "FROM"))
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
			return strings.TrimSpace(r.values[at])
		}
	}
	return ""
}

func (r row) entries(line textLine) sections {
	entries := make(sections, len(r.columns))
	for i, column := range r.columns {
		entries[i] = entry{textLine: line, key: column, value: r.get(column)}
	}
	return entries
}
