package input

import (
	"strings"
	"unicode"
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
)

func (k nodeKind) String() string {
	return [...]string{"null", "text", "a number or Boolean", "an object", "a list"}[k]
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
