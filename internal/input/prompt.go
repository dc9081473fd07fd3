package input

import (
	"strings"

	"github.com/unstick/unstick/internal/lazy"
)

var (
	shell     = lazy.Regexp(`^(?:(?:\(\S+\) )?\S*[$%❯➜]|\S+@.*[$#%]|PS .*>|[A-Z]:\\.*>)(?: |$)`)
	command   = lazy.Regexp("(?:^|[\\s>`])(?:kubectl(?:\\.exe)?|oc|k) (?:.* )?(?:get|describe|events|logs|cluster-info)\\b")
	namespace = lazy.Regexp(`\s(?:-n[ =]?|--namespace[ =])\s*["']?([a-z0-9](?:[a-z0-9-]*[a-z0-9])?)`)
	getsTypes = lazy.Regexp(`\sget\s`)
	// Files and variables do not show what is listed.
	getsAnything = lazy.Regexp(`\s(?:-[fk]\b|--filename|--kustomize|"?\$\S)`)
	word         = lazy.Regexp(`[\w-]+(?:\.\w+)*`)
	described    = lazy.Regexp("\\bdescribe +([a-z.]+)[ /]+([a-z0-9][a-z0-9.-]*)(?:[\\s`]|$)")
)

// prompt is the latest kubectl command.
type prompt struct {
	namespace string
	// words are those of a kubectl get, among which are the types that it lists.
	words []string
	// described is the one object that the command describes, if any.
	described identity
	// line is the command's own, and end the last of its output so far.
	line, end int
}

// above reports whether a line follows the command or its output directly.
func (p prompt) above(line int) bool { return p.words != nil && line <= p.end+1 }

func (f *file) readPrompt() {
	if line := f.peek(); command().MatchString(line) {
		f.endFragment()
		// What follows a pipe has flags of its own, such as head -n 20.
		line, _, _ = strings.Cut(line, "|")
		f.prompt = prompt{line: f.line, end: f.line}
		if match := namespace().FindStringSubmatch(line); match != nil {
			f.prompt.namespace = match[1]
		}
		line = namespace().ReplaceAllString(line, " ")
		if getsTypes().MatchString(line) && !getsAnything().MatchString(line) {
			f.prompt.words = word().FindAllString(line, 64)
		}
		if match := described().FindStringSubmatch(line); match != nil {
			f.prompt.described = identity{kind: kindOfResource(match[1]), name: match[2]}
		}
	} else {
		f.noteMessage(line)
	}
	f.next()
}

// nextOutputLine consumes a line of a table.
func (f *file) nextOutputLine() {
	if f.prompt.above(f.line) {
		f.prompt.end = f.line
	}
	f.next()
}
