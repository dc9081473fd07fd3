package input

import (
	"encoding/json"
	"slices"
	"strings"
)

// mapping turns what kubectl prints into the object that it was printed from. The result goes through
// the same decoder as JSON and YAML, which checks each value.
type mapping []field

type field struct {
	// key is a description's key or a table's column, as sections.find reads it.
	key string
	// path is the place in the object.
	path string
	read reader
}

// reader returns null for what is not shown.
type reader func(entry) (node, error)

func (m mapping) apply(line int, entries sections) (node, error) {
	object := node{kind: objectNode, line: line}
	for _, f := range m {
		e := entries.find(f.key)
		if e.number == 0 {
			continue
		}
		value, err := f.read(e)
		if err != nil {
			return object, err
		}
		object.set(f.path, value)
	}
	return object, nil
}

// set puts a value at a dotted path, unless it is null.
func (n *node) set(path string, value node) {
	if value.kind == nullNode {
		return
	}
	key, rest, nested := strings.Cut(path, ".")
	at := slices.IndexFunc(n.children, func(member node) bool { return member.key == key })
	if at < 0 {
		at, n.children = len(n.children), append(n.children, node{kind: objectNode, line: value.line, key: key})
	}
	if nested {
		n.children[at].set(rest, value)
	} else {
		value.key = key
		n.children[at] = value
	}
}

func textNode(line int, text string) node {
	if text == "" {
		return node{}
	}
	return node{kind: stringNode, line: line, text: text}
}

// nodeOf holds a value that needs no checking.
func nodeOf(line int, value any) node {
	data, _ := json.Marshal(value) // These are Kubernetes' own types.
	return node{kind: rawNode, line: line, text: string(data)}
}

func omitEmpty(n node) node {
	if len(n.children) == 0 {
		return node{}
	}
	return n
}

// section reads the entries under a key, among which these must be.
func section(m mapping, required ...string) reader {
	return func(e entry) (node, error) {
		entries := e.entries()
		for _, key := range required {
			if !entries.has(key) {
				return node{}, errorAt(e.number, "in the description, %.60s lacks its %s: lines or their indentation were lost", e.key, key)
			}
		}
		return m.apply(e.number, entries)
	}
}

// named reads a list whose items are headed by their names, such as containers.
func named(read reader) reader {
	return func(e entry) (node, error) {
		items := node{kind: arrayNode, line: e.number}
		for _, child := range e.entries() {
			item, err := read(child)
			if err != nil {
				return item, err
			}
			if item.kind != nullNode {
				item.set("name", textNode(child.number, child.key))
				items.children = append(items.children, item)
			}
		}
		return omitEmpty(items), nil
	}
}

// listOf reads a list of objects that have one field each.
func listOf(key string) reader {
	return func(e entry) (node, error) {
		n, err := list(e)
		for i, item := range n.children {
			item.key = key
			n.children[i] = node{kind: objectNode, children: []node{item}}
		}
		return n, err
	}
}

// member returns an object with one member.
func member(path string, read reader, e entry) (node, error) {
	object := node{kind: objectNode, line: e.number}
	value, err := read(e)
	object.set(path, value)
	return object, err
}
