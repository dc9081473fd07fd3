package input

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// node is a value from JSON or YAML that remembers its line.
type node struct {
	kind nodeKind
	line int
	// key is its name in the object that holds it.
	key      string
	text     string
	children []node
}

type nodeKind uint8

const (
	nullNode nodeKind = iota
	stringNode
	// literalNode is a number or a Boolean, as it was spelled.
	literalNode
	objectNode
	arrayNode
	// rawNode is a value whose text is JSON.
	rawNode
)

func (k nodeKind) String() string {
	return [...]string{"null", "text", "a number or Boolean", "an object", "a list", "JSON"}[k]
}

// get follows keys, however they are spelled. What is not there is null.
func (n node) get(keys ...string) node {
	if len(keys) == 0 {
		return n
	}
	if n.kind == objectNode {
		want := fold(keys[0])
		for _, child := range n.children {
			if fold(child.key) == want {
				return child.get(keys[1:]...)
			}
		}
	}
	return node{line: n.line}
}

func (n node) has(keys ...string) bool { return n.get(keys...).kind != nullNode }

// word returns the text of a member.
func (n node) word(keys ...string) string { return strings.TrimSpace(n.get(keys...).text) }

// fold makes one of apiVersion, ApiVersion and the Python client's api_version.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

// appendJSON writes the value as plain JSON, without the stray spaces of hand-edited keys and values.
func (n node) appendJSON(out []byte) []byte {
	switch {
	case n.kind == nullNode:
		return append(out, "null"...)
	case n.kind == rawNode:
		return append(out, n.text...)
	case n.kind == literalNode && jsonLiteral(n.text):
		return append(out, strings.ToLower(n.text)...)
	case n.kind <= literalNode:
		// The only error is for invalid UTF-8, which is replaced.
		out, _ = jsontext.AppendQuote(out, n.text)
		return out
	}
	brackets := "[]"
	if n.kind == objectNode {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, child := range n.children {
		if i > 0 {
			out = append(out, ',')
		}
		if n.kind == objectNode {
			out, _ = jsontext.AppendQuote(out, strings.ReplaceAll(child.key, " ", ""))
			out = append(out, ':')
			child.text = strings.TrimSpace(child.text)
		}
		if child.key == "fieldsV1" {
			// The snapshot would drop it, and it is half of a pod.
			child = node{}
		}
		out = child.appendJSON(out)
	}
	return append(out, brackets[1])
}

// at returns the value that a JSON pointer names. Of a repeated key it takes the last.
func (n node) at(goPointer jsontext.Pointer) node {
	for token := range goPointer.Tokens() {
		for i, child := range slices.Backward(n.children) {
			if n.kind == arrayNode && strconv.Itoa(i) == token || n.kind == objectNode && fold(child.key) == fold(token) {
				n = child
				break
			}
		}
	}
	return n
}
