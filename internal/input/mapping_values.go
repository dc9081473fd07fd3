package input

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/unstick/unstick/internal/lazy"
)

var goPointer = lazy.Regexp(`^0xc[0-9a-f]{9}$`)

func scalar(e entry) (node, error) {
	// Older versions print the address of an optional value instead of the value.
	if goPointer().MatchString(e.value) {
		return node{}, nil
	}
	return textNode(e.number, e.shown()), nil
}

// matching reads the part of a value that a pattern's group matches.
func matching(expr string) reader {
	re := lazy.Regexp(expr)
	return func(e entry) (node, error) {
		if match := re().FindStringSubmatch(e.shown()); match != nil {
			return textNode(e.number, match[1]), nil
		}
		return node{}, nil
	}
}

var seconds = matching(`^(.*?)s?$`)

func list(e entry) (node, error) {
	n := node{kind: arrayNode, line: e.number}
	for _, item := range e.list() {
		n.children = append(n.children, textNode(e.number, item))
	}
	return omitEmpty(n), nil
}

// labels reads "key=value" pairs, on lines of their own or with commas between them.
func labels(e entry) (node, error) {
	n := node{kind: objectNode, line: e.number}
	for pair := range strings.SplitSeq(strings.Join(e.list(), ","), ",") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			n.children = append(n.children, node{kind: stringNode, line: e.number, key: key, text: value})
		}
	}
	return omitEmpty(n), nil
}

var annotationStart = lazy.Regexp(`^([\w./-]+)(?:=|: +|:$)(.*)`)

// annotations reads "key: value", the older "key=value", and values on lines of their own.
func annotations(e entry) (node, error) {
	n := node{kind: objectNode, line: e.number}
	// The first key stands after the label, and the others in the same column.
	column := e.indent + len(e.text) - len(e.value)
	var values [][]string
	for _, line := range append([]textLine{{indent: column, text: e.value}}, e.under...) {
		match := annotationStart().FindStringSubmatch(line.text)
		if match != nil && (line.indent <= column || strings.Contains(e.text, "\t")) {
			n.children = append(n.children, node{kind: stringNode, line: e.number, key: match[1]})
			values = append(values, []string{match[2]})
		} else if last := len(values) - 1; last >= 0 {
			values[last] = append(values[last], line.text)
		}
	}
	for i, lines := range values {
		n.children[i].text = strings.Join(lines, "\n")
	}
	return omitEmpty(n), nil
}

func controller(e entry) (node, error) {
	kind, name, _ := strings.Cut(e.shown(), "/")
	if e.shown() != "" && name == "" {
		return node{}, errorAt(e.number, "%s is %.40q, not Kind/name", e.key, e.value)
	}
	return nodeOf(e.number, controllerReference(typeNamed(kind), name)), nil
}

// selector reads nothing where kubectl printed no selector, or its own error instead.
func selector(e entry) (node, error) {
	if parsed, err := metav1.ParseToLabelSelector(e.shown()); err == nil && e.shown() != "" {
		return nodeOf(e.number, parsed), nil
	}
	return node{}, nil
}

var conditionColumns = mapping{
	{"TYPE", "type", scalar},
	{"STATUS", "status", scalar},
	{"LASTTRANSITIONTIME", "lastTransitionTime", scalar},
	{"REASON", "reason", scalar},
	{"MESSAGE", "message", scalar},
}

func conditions(e entry) (node, error) {
	header, rows := "Type Status", e.under
	if len(rows) > 0 && strings.HasPrefix(strings.ToLower(rows[0].text), "type") {
		header, rows = rows[0].text, rows[1:]
	}
	t := newTable(columnsOf(header), conditionCells, false)
	n := node{kind: arrayNode, line: e.number}
	for _, line := range rows {
		if r, ok := t.parse(line.text); ok {
			condition, _ := conditionColumns.apply(line.number, r.entries(line)) // scalar never fails.
			n.children = append(n.children, condition)
		} else if len(t.columns) == 2 {
			// Other tables have a line of dashes, and messages of several lines.
			return n, errorAt(line.number, "this line is not a condition and its status")
		}
	}
	return omitEmpty(n), nil
}

var conditionCells = map[string]cell{
	"TYPE": {expr: `\S+`}, "STATUS": {expr: `(?i:True|False|Unknown)`}, "REASON": {`\S+`, "?"},
	"LASTTRANSITIONTIME": {expr: timeExpr}, "LASTHEARTBEATTIME": {expr: timeExpr}, "LASTPROBETIME": {expr: timeExpr},
}

func intOrPercent(e entry) (node, error) {
	if e.value == "N/A" {
		return node{}, nil
	}
	return nodeOf(e.number, intstr.Parse(e.value)), nil
}

// bracketed reads a list as Go prints it.
func bracketed(e entry) (node, error) {
	return nodeOf(e.number, strings.Fields(strings.Trim(e.shown(), "[]"))), nil
}

func taints(e entry) (node, error) {
	var all []corev1.Taint
	for _, line := range e.list() {
		pair, effect, _ := strings.Cut(line, ":")
		key, value, _ := strings.Cut(pair, "=")
		all = append(all, corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)})
	}
	return nodeOf(e.number, all), nil
}

func controllerReference(t objectType, name string) []metav1.OwnerReference {
	if name == "" {
		return nil
	}
	return []metav1.OwnerReference{{APIVersion: t.apiVersion, Kind: t.kind, Name: name, Controller: new(true)}}
}
