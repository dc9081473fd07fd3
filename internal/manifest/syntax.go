package manifest

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/unstick/unstick/internal/lazy"
)

var (
	// An error with a line comes from the library's scanner or parser, whose texts are all constants.
	errorWithLine = lazy.Regexp(`^yaml: line (\d+): (.+)$`)
	// The parser counts lines from 0, and the scanner from 1.
	parserError = lazy.Regexp(`^did not find expected (key|node content|'[-,]'|<)|^found (undefined|duplicate|incompatible)`)
)

// otherErrors replaces the library's remaining errors, most of which quote a value.
var otherErrors = []struct{ prefix, message string }{
	{"yaml: unknown anchor", "an alias has no anchor; quote a value that starts with *"},
	{"yaml: anchor", "an anchor contains itself"},
	{"yaml: invalid map key", "a key is a map or a list"},
	{"unsupported map key", "a key is not a string"},
	{"yaml: cannot decode", "a value does not fit its !! tag"},
	{"yaml: !!binary", "a !!binary value is not base64"},
	{"yaml: map merge", "<< needs a map or a list of maps"},
	{"yaml: document contains excessive aliasing", "its aliases expand too far"},
	{"yaml: control characters", "it holds control characters"},
	{"json: unsupported value", "a number is .inf or .nan; quote it"},
}

// syntaxError never passes on a text that may quote the document: before it is parsed, any may be a Secret.
func (d *document) syntaxError(err error) *Error {
	e := &Error{File: d.file, Line: d.line, Message: "the document that starts here is not valid YAML"}
	if match := errorWithLine().FindStringSubmatch(err.Error()); match != nil {
		line, _ := strconv.Atoi(match[1])
		if !parserError().MatchString(match[2]) {
			line--
		}
		line = min(line, countLines(bytes.TrimRight(d.text, "\n"))+1)
		e.Line, e.Message = d.line+line-1, "not valid YAML: "+match[2]
	}
	for _, other := range otherErrors {
		if strings.HasPrefix(err.Error(), other.prefix) {
			e.Message += ": " + other.message
		}
	}
	if bytes.Contains(d.text, []byte("{{")) {
		e.Message += " (if it is a template, render it first, as with helm template)"
	}
	return e
}
