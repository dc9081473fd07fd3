package input

import (
	"slices"
	"strings"

	"github.com/unstick/unstick/internal/lazy"
)

// topKeys are those of lists, watch events and the kinds that are read, folded. Only they
// start a document, so that "error: no such pod" is not taken for one.
var topKeys = []string{
	"apiversion", "kind", "metadata", "spec", "status", "items", "object", "type", "data", "stringdata",
	"action", "count", "eventtime", "firsttimestamp", "lasttimestamp", "involvedobject", "regarding",
	"reason", "series", "source", "reportingcomponent", "reportingcontroller", "reportinginstance",
}

var yamlKey = lazy.Regexp(`^["']?([A-Za-z][\w.-]*)["']? *:(?:\s|$)`)

// keyOf returns the folded key with which a line starts, if any.
func keyOf(line string) string {
	if match := yamlKey().FindStringSubmatch(line); match != nil {
		return fold(match[1])
	}
	return ""
}

func startsYAML(line string) bool {
	if item, ok := strings.CutPrefix(line, "- "); ok {
		return slices.Contains([]string{"apiversion", "kind", "metadata", "action"}, keyOf(item))
	}
	return slices.Contains(topKeys, keyOf(line))
}

// yamlSplitter finds the end of one YAML document by indentation, and cuts a list's items
// out of it, so that the YAML library never sees more than one object at a time.
type yamlSplitter struct {
	*file
	start  int
	margin string
	keys   []string
	// head is the document without the items that were cut out, and item is the current one.
	head, item yamlText
	// inItems is set between "items:" and the next key. Each item starts with dash.
	inItems bool
	dash    string
	// anchored is set once an item defines an anchor. The rest are then read with it.
	anchored bool
	// listHead is what the list said about itself before its items.
	listHead node
	waiting  []node
}

func (f *file) readYAML() {
	first := f.peek()
	line := strings.TrimLeft(first, " \t")
	y := &yamlSplitter{file: f, start: f.line, margin: first[:len(first)-len(line)]}
	bare := strings.HasPrefix(line, "- ")
	y.inItems = bare
	if line[0] == '{' {
		y.splitFlow()
	} else {
		y.split(bare)
	}
	switch {
	case f.broken():
	case bare:
		y.endItem()
		f.readDocument(node{kind: arrayNode, children: y.waiting}, objectType{})
	default:
		y.endDocument()
	}
}

// splitFlow takes a document in braces, which ends with the next line at the margin.
func (y *yamlSplitter) splitFlow() {
	for last := strings.HasSuffix(strings.TrimSpace(y.peek()), "}"); !y.done(); {
		y.head.add(y.line, y.peek())
		y.next()
		line := strings.TrimPrefix(y.peek(), y.margin)
		if indent, _ := unindent(line); last || indent == 0 && line != "" && line[0] != '}' {
			return
		}
		last = strings.HasPrefix(line, "}")
	}
}

func (y *yamlSplitter) split(bare bool) {
	for !y.done() {
		line, inside := strings.CutPrefix(y.peek(), y.margin)
		switch {
		case blank(line), inside && strings.ContainsRune(" \t#]}", rune(line[0])), inside && (line == "-" || strings.HasPrefix(line, "- ")):
			y.add(line)
		case inside && !bare && y.continuesWith(line):
			y.addKey(line)
		case y.form() != prose || !y.interrupted():
			return
		}
	}
}

// continuesWith reports whether a line at the margin is another key of this document.
// A repeated key starts the next: kubectl cluster-info dump prints no "---".
func (y *yamlSplitter) continuesWith(line string) bool {
	key := keyOf(line)
	return key != "" && len(y.keys) < 100 && !slices.Contains(y.keys, key) &&
		(slices.Contains(topKeys, key) || line[0] >= 'a' && !slices.Contains([]string{"error", "warning"}, key))
}

// interrupted consumes a line that is not YAML. If the document goes on after it,
// then something was snipped out or wrapped, and the object around it is not whole.
func (y *yamlSplitter) interrupted() bool {
	at := y.line
	y.next()
	line, inside := strings.CutPrefix(y.peek(), y.margin)
	if blank(line) || !inside || y.form() > boundary && y.form() != yamlDocument {
		return false
	}
	if line[0] != ' ' && (y.dash == "" || !strings.HasPrefix(line, y.dash)) && (!y.continuesWith(line) || !startsYAML(line)) {
		return false
	}
	y.current().fail(errorAt(at, "invalid YAML: this line does not belong in the document that starts at line %d", y.start))
	return true
}

func (y *yamlSplitter) current() *yamlText {
	if y.inItems && y.dash != "" {
		return &y.item
	}
	return &y.head
}

func (y *yamlSplitter) add(line string) {
	if y.inItems {
		if text := strings.TrimLeft(line, " "); y.dash == "" && (text == "-" || strings.HasPrefix(text, "- ")) {
			y.dash = line[:len(line)-len(text)+1]
		} else if y.dash != "" && strings.HasPrefix(line, y.dash) && !y.anchored {
			y.nextItem()
		}
	}
	y.current().add(y.line, line)
	y.next()
}

func (y *yamlSplitter) addKey(line string) {
	if y.inItems {
		y.endItem()
	}
	key := keyOf(line)
	y.keys, y.inItems = append(y.keys, key), false
	if _, value, _ := strings.Cut(line, ":"); key == "items" && (blank(value) || strings.TrimSpace(value)[0] == '#') {
		// Any error in the head is reported when all of it has been read.
		y.listHead, _, _ = y.head.parse()
		y.inItems = listsItems(y.listHead, key)
	}
	y.head.add(y.line, line)
	y.next()
}

// nextItem reads the item that has just ended, unless later ones may refer to it.
func (y *yamlSplitter) nextItem() {
	items, anchored, err := y.item.parse()
	if y.anchored = anchored && err == nil; !y.anchored {
		y.readItems(items, err)
	}
}

func (y *yamlSplitter) endItem() {
	items, _, err := y.item.parse()
	y.readItems(items, err)
}

func (y *yamlSplitter) readItems(items node, err error) {
	y.item = yamlText{text: y.item.text[:0]}
	if err != nil {
		y.report(err)
		return
	}
	for _, item := range items.children {
		if !y.readItem(item, y.listHead) {
			y.waiting = append(y.waiting, item)
		}
	}
}

func (y *yamlSplitter) endDocument() {
	if y.inItems && !slices.Contains(y.keys, "kind") {
		// kubectl prints a list's kind after its items, so the last of them may not be whole.
		y.report(errorAt(y.line, "the List that starts at line %d is cut short: it has no kind, and its last item was not read", y.start))
		return
	}
	if y.inItems {
		y.endItem()
	}
	document, _, err := y.head.parse()
	if err != nil {
		if len(y.keys) == 0 || slices.ContainsFunc(y.keys, func(key string) bool { return slices.Contains(objectKeys, key) }) {
			y.report(err)
		}
		return
	}
	for i, member := range document.children {
		if y.dash != "" && fold(member.key) == "items" {
			document.children[i].kind, document.children[i].children = arrayNode, y.waiting
		}
	}
	if err := checkComplete(document); err != nil {
		y.report(errorAt(y.line, "the YAML that starts at line %d is cut short: %v", y.start, err))
		return
	}
	y.readDocument(document, objectType{})
}
