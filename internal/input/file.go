package input

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/unstick/unstick/internal/charset"
	"github.com/unstick/unstick/internal/lazy"
	"github.com/unstick/unstick/internal/text"
)

// file finds the forms in one file and hands each to its parser.
type file struct {
	*collection
	*scanner
	name string
	// named is set if the user gave this very file, and not its folder.
	named  bool
	prompt prompt
	// fragment is the one that further Events or states belong to.
	fragment *fragment

	// recognised is set by anything that is read, even an empty list.
	recognised bool
	// skipped names what was understood and is of no use.
	skipped  []string
	reported int
}

// readStream reads one file. Only a file that the user named must hold something of use.
func (c *collection) readStream(name string, stream io.Reader, named bool) {
	stream, err := charset.Gunzip(stream, maxFile)
	if err != nil {
		c.addProblem(name, err)
		return
	}
	f := &file{collection: c, scanner: newScanner(charset.NewReader(stream)), name: name, named: named}
	empty := true
	for !f.done() {
		empty = empty && blank(f.peek())
		f.readForm()
	}
	if f.reported > maxProblems {
		c.addProblem(name, fmt.Errorf("%s not shown", text.Count(f.reported-maxProblems, "more problem")))
	}
	switch {
	case f.broken():
		c.addProblem(name, f.err)
	case empty:
		c.addProblem(name, errors.New("it is empty"))
	case f.recognised || f.reported > 0 || !named:
	case len(f.skipped) > 0:
		c.addProblem(name, fmt.Errorf("there is nothing to judge in it, only: %s", strings.Join(f.skipped, ", ")))
	default:
		c.addProblem(name, errors.New("nothing in it looks like kubectl's JSON, YAML, describe output or tables, or a message of Kubernetes"))
	}
}

// form is what a line starts.
type form int

const (
	prose form = iota
	// boundary is a prompt, a Markdown fence or a document marker. It ends any form.
	boundary
	logs
	jsonDocument
	yamlDocument
	description
	// containerStateLines and unnamedEvents are parts of a description without its start.
	containerStateLines
	unnamedEvents
	tableLine
)

var (
	jsonStart = lazy.Regexp(`^(?:\[\s*)?\{\s*(?:["“'}]|$)|^\[\s*\]`)
	// kubectl's KYAML has braces too, but no quotes around its keys.
	flowStart = lazy.Regexp(`^\{\s*\w+: `)
	// These keys are YAML's too, but only kubectl describe aligns their values.
	describedStatus = lazy.Regexp(`^(?:Status|Reason|Type):\s{2,}\w`)
)

// form tells what the current line starts, without consuming it.
func (f *file) form() form {
	_, line := unindent(f.peekStart())
	switch {
	case line == "":
		return prose
	case strings.HasPrefix(line, "==== START logs for "):
		return logs
	case line[0] == '{' || line[0] == '[':
		opening := strings.TrimSpace(f.ahead(peekSize))
		if flowStart().MatchString(opening) {
			return yamlDocument
		}
		if line == "{" || jsonStart().MatchString(opening) {
			return jsonDocument
		}
	case startsDescription(line, f.following):
		return description
	case stateStart().MatchString(line):
		return containerStateLines
	case startsYAML(line) && !describedStatus().MatchString(line):
		return yamlDocument
	}
	switch t, _ := f.tableAt(line); {
	case t != nil && t.ofEvents() && t.has("FROM"):
		return unnamedEvents
	case t != nil:
		return tableLine
	case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"), line == "---", strings.HasPrefix(line, "--- "),
		shell().MatchString(line), command().MatchString(line):
		return boundary
	}
	return prose
}

// readForm consumes at least one line.
func (f *file) readForm() {
	switch f.form() {
	case jsonDocument:
		f.readJSON()
	case yamlDocument:
		f.readYAML()
	case description:
		f.readDescription()
	case containerStateLines:
		f.readContainerState()
	case unnamedEvents, tableLine:
		f.readTable()
	case logs:
		f.skipLogs()
	case boundary:
		f.readPrompt()
	case prose:
		f.recognised = f.recognised || strings.HasPrefix(f.peek(), "No resources found")
		f.noteMessage(f.peek())
		f.next()
	}
}

// skipLogs skips a container's log in a cluster-info dump. A log may hold anything, even objects.
func (f *file) skipLogs() {
	start := f.line
	end := strings.Replace(strings.TrimSpace(f.peek()), "START", "END", 1)
	for f.next(); !f.done(); f.next() {
		if strings.HasSuffix(strings.TrimSpace(f.peek()), end) {
			f.next()
			return
		}
	}
	f.report(errorAt(f.line, "the dump is cut short in the log that starts at line %d", start))
}

// report records a problem, if there is one.
func (f *file) report(err error) {
	if err == nil {
		return
	}
	if f.reported++; f.reported <= maxProblems {
		f.addProblem(f.name, err)
	}
}

// found counts an object.
func (f *file) found() {
	f.recognised = true
	f.objects++
}

// skip notes something that is of no use, in case the file has nothing else.
func (f *file) skip(what string) {
	if len(f.skipped) < 8 && !slices.Contains(f.skipped, what) {
		f.skipped = append(f.skipped, what)
	}
}
