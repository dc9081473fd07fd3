package input

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unstick/unstick/internal/lazy"
)

// yamlText is some lines of a file that make one YAML document.
type yamlText struct {
	text []byte
	// lines holds the place in the file of each line of text.
	lines []int
	err   error
}

func (t *yamlText) add(number int, line string) {
	if len(t.text)+len(line) > maxObject {
		t.fail(tooLarge(number, "the object"))
	}
	if t.err == nil {
		t.text = append(append(t.text, line...), '\n')
		t.lines = append(t.lines, number)
	}
}

func (t *yamlText) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

// place turns a line of the text into a line of the file.
func (t *yamlText) place(line int) int { return t.lines[min(max(line, 1), len(t.lines))-1] }

func (t *yamlText) lineAt(offset int) int { return bytes.Count(t.text[:offset], []byte("\n")) + 1 }

// parse also reports whether the text defines an anchor.
func (t *yamlText) parse() (n node, anchored bool, err error) {
	if t.err != nil {
		return node{}, false, t.err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(t.text, &document); err != nil {
		return node{}, false, t.explain(err)
	}
	if len(document.Content) == 0 {
		return node{}, false, nil
	}
	c := yamlConverter{text: t}
	n, err = c.convert(document.Content[0], 0, false)
	return n, c.anchored, err
}

var (
	yamlError = lazy.Regexp(`^yaml: (?:line (\d+): )?(.*)`)
	tabbed    = lazy.Regexp(`(?m)^ *\t`)
	// A value with a quote at one end only. Its next line tells it from one that is folded.
	halfQuoted = lazy.Regexp(`(?m)^( *)(?:- )?[\w./-]+: (?:"[^"\n]*|'[^'\n]*)\n( *)\S`)
)

func (t *yamlText) explain(err error) error {
	line, cause := 1, err.Error()
	if match := yamlError().FindStringSubmatch(cause); match != nil {
		line, _ = strconv.Atoi(match[1])
		cause = match[2]
	}
	switch {
	case strings.Contains(cause, "anchor"):
		// The library quotes the name, which may be a password that starts with an asterisk.
		cause = "a value starts with * but names no anchor"
	case strings.Contains(cause, "max depth"):
		return checkLimits(t.place(line), 0, maxDepth+1)
	case tabbed().Match(t.text) && (strings.Contains(cause, "tab") || strings.Contains(cause, "cannot start any token")):
		line, cause = t.lineAt(tabbed().FindIndex(t.text)[0]), "a tab in the indentation"
	}
	// The library notices a lost quote only at the next one, often many lines on.
	for _, at := range halfQuoted().FindAllSubmatchIndex(t.text, -1) {
		if at[5]-at[4] <= at[3]-at[2] {
			line, cause = t.lineAt(at[0]), "a closing quote is missing"
			break
		}
	}
	return errorAt(t.place(line), "invalid YAML: %s", cause)
}

// yamlConverter turns the library's nodes into ours, and expands aliases within the limits.
type yamlConverter struct {
	text            *yamlText
	values, aliased int
	anchored        bool
}

func (c *yamlConverter) convert(from *yaml.Node, depth int, aliased bool) (node, error) {
	n := node{line: c.text.place(from.Line)}
	c.anchored = c.anchored || from.Anchor != ""
	c.values++
	if err := checkLimits(n.line, c.values, depth); err != nil {
		return n, err
	}
	if aliased {
		const overhead = 16
		if c.aliased += overhead + len(from.Value); c.aliased > maxAliased {
			return n, errorAt(n.line, "YAML aliases expand to more than the limit of %d MiB", maxAliased>>20)
		}
	}
	switch from.Kind {
	case yaml.AliasNode:
		return c.convert(from.Alias, depth+1, true)
	case yaml.MappingNode:
		return c.mapping(from, depth, aliased)
	case yaml.SequenceNode:
		n.kind, n.children = arrayNode, make([]node, len(from.Content))
		for i, element := range from.Content {
			var err error
			if n.children[i], err = c.convert(element, depth+1, aliased); err != nil {
				return n, err
			}
		}
		return n, nil
	}
	switch from.ShortTag() {
	case "!!null":
	case "!!int", "!!float", "!!bool":
		n.kind, n.text = literalNode, from.Value
	default:
		n.kind, n.text = stringNode, from.Value
	}
	return n, nil
}

func (c *yamlConverter) mapping(from *yaml.Node, depth int, aliased bool) (node, error) {
	n := node{kind: objectNode, line: c.text.place(from.Line), children: make([]node, 0, len(from.Content)/2)}
	var merged []node
	for pair := range slices.Chunk(from.Content, 2) {
		key, err := c.convert(pair[0], depth+1, aliased)
		if err != nil {
			return n, err
		}
		member, err := c.convert(pair[1], depth+1, aliased)
		switch {
		case err != nil:
			return n, err
		case pair[0].Tag != "!!merge":
			member.key, member.line = key.text, key.line
			n.children = append(n.children, member)
		case member.kind == arrayNode:
			merged = append(merged, member.children...)
		default:
			merged = append(merged, member)
		}
	}
	return merge(n, merged), nil
}

// merge gives an object the members of others that it lacks, as YAML's "<<" does.
func merge(n node, others []node) node {
	if len(others) == 0 {
		return n
	}
	has := map[string]bool{}
	for _, member := range n.children {
		has[member.key] = true
	}
	for _, other := range others {
		for _, member := range other.children {
			if !has[member.key] {
				has[member.key] = true
				n.children = append(n.children, member)
			}
		}
	}
	return n
}
