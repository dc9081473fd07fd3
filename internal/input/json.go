package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// jsonParser reads one JSON document, and hands over each item of a list as soon as it is
// whole. Unlike encoding/json it knows lines and indentation, by which it tells where a
// malformed object ends and the next one starts.
type jsonParser struct {
	*file
	// The object being read: its first line, its indentation and where it starts in the file.
	start, margin int
	from          int64
	values        int
	// indent is that of the current line, and indented tells whether any lay beyond the margin.
	indent   int
	indented bool
	// cut is set when the scanner stands at the start of a line that belongs to something else.
	cut   bool
	stack []node
}

// errReported unwinds the parser from an error that has been reported already.
var errReported = errors.New("reported")

func (f *file) readJSON() {
	margin, _ := unindent(f.peekStart())
	f.rest = strings.TrimLeft(f.rest, " \t")
	p := &jsonParser{file: f, start: f.line, margin: margin, indent: margin, from: f.offset()}
	document, err := p.document()
	if err == nil {
		f.readDocument(document, objectType{})
		return
	}
	if !errors.Is(err, errReported) {
		f.report(err)
	}
	p.skipInvalid(margin, `}]"`)
}

func (p *jsonParser) document() (node, error) {
	if p.rest[0] == '[' {
		return p.items(node{})
	}
	document, err := p.object(0)
	if err == nil && p.indent > p.margin {
		if after := strings.TrimSpace(p.ahead(256)); after != "" && strings.ContainsRune(",}]", rune(after[0])) {
			err = p.closedEarly()
		}
	}
	return document, err
}

// skipInvalid skips the lines that lie beyond a margin, or that start with one of these characters.
func (p *jsonParser) skipInvalid(margin int, also string) {
	if !p.cut {
		p.next()
	}
	p.cut = true
	for ; !p.done(); p.next() {
		if indent, line := unindent(p.peek()); line != "" && indent <= margin && !strings.ContainsRune(also, rune(line[0])) {
			return
		}
	}
}

// token skips white space and returns the next character without consuming it.
// A brace at the margin starts another document, unless the caller expects one there.
func (p *jsonParser) token(braceAtMargin bool) (byte, error) {
	for {
		if p.offset()-p.from > maxObject {
			return 0, tooLarge(p.start, "the object")
		}
		if p.done() {
			return 0, p.cutShort()
		}
		switch c := p.rest[0]; c {
		case ' ', '\t':
			p.rest = p.rest[1:]
		case '\n':
			p.rest = p.rest[1:]
			p.line++
			if !p.enterLine(braceAtMargin) {
				return 0, p.cutShort()
			}
		default:
			return c, nil
		}
	}
}

// enterLine consumes a line's indentation, unless the line is not part of the object.
func (p *jsonParser) enterLine(braceAtMargin bool) bool {
	p.ahead(1024)
	indent, line := unindent(p.rest)
	switch {
	case line == "" || line[0] == '\n':
		return true
	case indent > p.margin:
		p.indented = true
	case line[0] == '{' && braceAtMargin, strings.ContainsRune(`}],"`, rune(line[0])):
	case p.indented || line[0] < '0' || line[0] > '9':
		return false
	}
	p.indent, p.rest = indent, strings.TrimLeft(p.rest, " \t")
	return true
}

func (p *jsonParser) cutShort() error {
	p.cut = true
	return errorAt(p.line, "the JSON that starts at line %d is cut short, or has lost a closing bracket", p.start)
}

func (p *jsonParser) closedEarly() error {
	return errorAt(p.line, "the JSON that starts at line %d closes too early: an opening bracket was lost", p.start)
}

// unexpected names punctuation only: anything else could be part of a Secret.
func (p *jsonParser) unexpected(want string) error {
	found := "text without quotes"
	if r, _ := utf8.DecodeRuneInString(p.rest); strings.ContainsRune(`{}[],:"'“”/#`, r) {
		found = fmt.Sprintf("%q", r)
	}
	return errorAt(p.line, "invalid JSON: expected %s, found %s", want, found)
}

func (p *jsonParser) value(first byte, depth int) (node, error) {
	p.values++
	if err := checkLimits(p.line, p.values, depth); err != nil {
		return node{}, err
	}
	switch first {
	case '{':
		return p.object(depth)
	case '[':
		return p.container(arrayNode, !p.indented, func(first byte) (node, error) { return p.value(first, depth+1) })
	case '"':
		text, err := p.quoted()
		return node{kind: stringNode, line: p.line, text: text}, err
	}
	return p.literal()
}

// container reads the members between two brackets, each with the given function.
func (p *jsonParser) container(kind nodeKind, braceAtMargin bool, member func(first byte) (node, error)) (node, error) {
	closer := byte('}')
	if kind == arrayNode {
		closer = ']'
	}
	n, base := node{kind: kind, line: p.line}, len(p.stack)
	defer func() { p.stack = p.stack[:base] }()
	p.rest = p.rest[1:]
	c, err := p.token(braceAtMargin)
	for err == nil && c != closer {
		var child node
		if child, err = member(c); err != nil {
			break
		}
		p.stack = append(p.stack, child)
		c, err = p.separator(closer, braceAtMargin)
	}
	if err != nil {
		return n, err
	}
	p.rest = p.rest[1:]
	n.children = slices.Clone(p.stack[base:])
	return n, nil
}

// separator skips the comma after a member. One before the closing bracket does no harm.
func (p *jsonParser) separator(closer byte, braceAtMargin bool) (byte, error) {
	c, err := p.token(false)
	if err != nil || c == closer {
		return c, err
	}
	if c != ',' {
		return 0, p.unexpected(fmt.Sprintf("',' or '%c'", closer))
	}
	p.rest = p.rest[1:]
	return p.token(braceAtMargin)
}

func (p *jsonParser) object(depth int) (node, error) {
	return p.container(objectNode, false, func(first byte) (node, error) {
		key, first, err := p.key(first)
		if err != nil {
			return node{}, err
		}
		var member node
		if head := (node{kind: objectNode, children: p.stack}); depth == 0 && first == '[' && listsItems(head, key) {
			member, err = p.items(head)
		} else {
			member, err = p.value(first, depth+1)
		}
		member.key = key
		return member, err
	})
}

// key reads a member's name and the colon, and returns the first character of its value.
func (p *jsonParser) key(first byte) (string, byte, error) {
	if first != '"' {
		return "", 0, p.unexpected("a key in double quotes")
	}
	key, err := p.quoted()
	if err == nil {
		first, err = p.token(false)
	}
	if err != nil {
		return "", 0, err
	}
	if first != ':' {
		return "", 0, p.unexpected("':' after the key (is a quote missing?)")
	}
	p.rest = p.rest[1:]
	first, err = p.token(false)
	return key, first, err
}

// items reads a list's items one by one. It returns those that must wait for the list's kind.
func (p *jsonParser) items(head node) (node, error) {
	waiting := node{kind: arrayNode, line: p.line}
	p.rest = p.rest[1:]
	c, err := p.token(true)
	for err == nil && c != ']' {
		indent := p.indent
		var item node
		if item, err = p.item(c); err == nil {
			if !p.readItem(item, head) {
				waiting.children = append(waiting.children, item)
			}
			c, err = p.separator(']', true)
		}
		if err != nil && indent > p.margin {
			p.report(err)
			c, err = p.resume(indent)
		}
	}
	if err == nil {
		p.rest = p.rest[1:]
	}
	return waiting, err
}

// item reads one item, with limits and a margin of its own.
func (p *jsonParser) item(first byte) (node, error) {
	start, margin, indented, values := p.start, p.margin, p.indented, p.values
	p.start, p.margin, p.indented, p.values, p.from = p.line, p.indent, false, 0, p.offset()
	item, err := p.value(first, 1)
	if err == nil && p.indent > p.margin && p.margin > margin {
		err = p.closedEarly()
	}
	p.start, p.margin, p.indented, p.values, p.from = start, margin, indented, values, p.offset()
	return item, err
}

// resume finds the item after a damaged one by its indentation, or else the end of the list.
func (p *jsonParser) resume(indent int) (byte, error) {
	for ; ; p.next() {
		p.skipInvalid(indent, `}"`)
		at, line := unindent(p.peek())
		switch {
		case at == indent && strings.HasPrefix(line, "{"), at < indent && strings.HasPrefix(line, "]"):
			p.cut, p.indent, p.from, p.rest = false, at, p.offset(), strings.TrimLeft(p.rest, " \t")
			return line[0], nil
		case at <= p.margin || p.done():
			return 0, errReported
		}
	}
}

func (p *jsonParser) quoted() (string, error) {
	escaped := false
	for i := 1; ; i++ {
		if i > maxObject {
			return "", tooLarge(p.start, "the object")
		}
		if i >= len(p.rest) && len(p.ahead(i+1)) <= i {
			p.rest = ""
			return "", p.cutShort()
		}
		switch p.rest[i] {
		case '\\':
			escaped = true
			if next := p.ahead(i + 2); !strings.HasSuffix(next, "\n") {
				i++
			}
		case '\n':
			return "", errorAt(p.line, "invalid JSON: a string does not end on its line: a quote is missing, or the line was cut or wrapped")
		case '"':
			raw := p.rest[:i+1]
			p.rest = p.rest[i+1:]
			if escaped {
				return p.unescape(raw)
			}
			return raw[1:i], nil
		}
	}
}

func (p *jsonParser) unescape(raw string) (string, error) {
	var text string
	if json.Unmarshal([]byte(raw), &text) != nil {
		return "", errorAt(p.line, "invalid JSON: a string holds a bad escape or a control character")
	}
	return text, nil
}

func (p *jsonParser) literal() (node, error) {
	const delimiters = ",]} \t\n"
	end := strings.IndexAny(p.rest, delimiters)
	for ; end < 0; end = strings.IndexAny(p.rest, delimiters) {
		if len(p.rest) > maxObject {
			return node{}, tooLarge(p.start, "the object")
		}
		if !p.fetch() {
			p.rest = ""
			return node{}, p.cutShort()
		}
	}
	word := p.rest[:end]
	n := node{kind: literalNode, line: p.line, text: word}
	switch {
	case word == "null":
		n = node{line: p.line}
	case !jsonLiteral(word):
		return n, p.unexpected("a value")
	}
	p.rest = p.rest[len(word):]
	return n, nil
}

// jsonLiteral reports whether a word is a number or, in any letter case, a Boolean.
func jsonLiteral(word string) bool {
	return strings.EqualFold(word, "true") || strings.EqualFold(word, "false") ||
		word != "" && strings.ContainsRune("-0123456789", rune(word[0])) && json.Valid([]byte(word))
}
