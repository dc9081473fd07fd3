package manifest

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	yamlv3 "go.yaml.in/yaml/v3"
)

// Path leads to a field: the keys of maps, and the indexes of lists as decimal numbers.
type Path []string

// Child returns a longer path, and leaves p as it is.
func (p Path) Child(keys ...string) Path { return slices.Concat(p, keys) }

// Index returns the path of an item of the list at p.
func (p Path) Index(i int) Path { return p.Child(strconv.Itoa(i)) }

// lineOf parses the document a second time, since kubectl's parser keeps no positions. No value comes from here.
func (d *document) lineOf(path Path) int {
	if d.root == nil {
		d.root = d.parse()
	}
	node, line := d.root, d.root.Line
	for _, step := range path {
		key, value := child(node, step)
		if value == nil {
			break
		}
		node, line = value, key.Line
	}
	return d.line + line - 1
}

func (d *document) parse() *yamlv3.Node {
	if d.isJSON {
		decoder := jsontext.NewDecoder(bytes.NewReader(d.text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		return (&jsonLines{text: d.text, decoder: decoder, line: 1}).next()
	}
	var root yamlv3.Node
	if err := yamlv3.Unmarshal(d.text, &root); err != nil || len(root.Content) == 0 {
		return &yamlv3.Node{Line: 1}
	}
	return root.Content[0]
}

// child returns an entry of a map, or an item of a list as both key and value.
func child(node *yamlv3.Node, step string) (key, value *yamlv3.Node) {
	switch node.Kind {
	case yamlv3.AliasNode:
		return child(node.Alias, step)
	case yamlv3.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return node.Content[i], node.Content[i]
		}
	case yamlv3.MappingNode:
		// To kubectl the last entry wins, also if it is a merge key.
		for i := len(node.Content) - 2; i >= 0 && value == nil; i -= 2 {
			switch name := node.Content[i]; {
			case name.Tag == "!!merge":
				key, value = merged(node.Content[i+1], step)
			case name.Value == step:
				key, value = name, node.Content[i+1]
			}
		}
	}
	return key, value
}

// merged looks in the value of a merge key: a map, or a list of maps of which the first wins.
func merged(node *yamlv3.Node, step string) (key, value *yamlv3.Node) {
	if node.Kind != yamlv3.SequenceNode {
		return child(node, step)
	}
	for _, item := range node.Content {
		if key, value = child(item, step); value != nil {
			break
		}
	}
	return key, value
}

// jsonLines builds the same tree from valid JSON, not all of which the YAML parser takes.
type jsonLines struct {
	text    []byte
	decoder *jsontext.Decoder
	offset  int64
	line    int
}

func (j *jsonLines) next() *yamlv3.Node {
	token, err := j.decoder.ReadToken()
	end := j.decoder.InputOffset()
	j.offset, j.line = end, j.line+countLines(j.text[j.offset:end])
	node := &yamlv3.Node{Kind: yamlv3.ScalarNode, Line: j.line}
	switch {
	case err != nil, token.Kind() == '}', token.Kind() == ']':
		return nil
	case token.Kind() == '{':
		node.Kind = yamlv3.MappingNode
	case token.Kind() == '[':
		node.Kind = yamlv3.SequenceNode
	default:
		node.Value = token.String()
		return node
	}
	for item := j.next(); item != nil; item = j.next() {
		node.Content = append(node.Content, item)
	}
	return node
}
