package messages

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/unstick/unstick/internal/lazy"
)

// A pattern is a run of whole words to look for in a message, in any case:
//
//	{name}     one word, captured as "name"; {} captures nothing
//	{name...}  any text, as little as possible; {...} captures nothing
//	#          a digit
//	^ and $    at its ends, the start and the end of the message
//
// Matching whole words is what keeps "unauthorized" from being found in
// the image shop/unauthorized:1, or "timeout" in the Secret timeout-config.
type pattern string

const (
	wordStart = `(?:^|[ ([{,;"'])`
	wordEnd   = `[:.!]*(?:$|[ "',;()\]}\\])`
)

var placeholder = lazy.Regexp(`\{([a-z]*)(\.\.\.)?\}|#`)

// matcher is a compiled pattern. Nearly every pattern is ruled out by its literal
// parts, so few expressions are ever compiled and fewer are run on one message.
type matcher struct {
	literals []string
	regexp   func() *regexp.Regexp
}

var matchers sync.Map // pattern to *matcher

func (p pattern) matcher() *matcher {
	if known, ok := matchers.Load(p); ok {
		return known.(*matcher)
	}
	body, atStart := strings.CutPrefix(strings.ToLower(string(p)), "^")
	body, atEnd := strings.CutSuffix(body, "$")
	before, after := wordStart, wordEnd
	if atStart {
		before = `^`
	}
	if atEnd {
		after = `\.?$`
	}

	literals := placeholder().Split(body, -1)
	source := regexp.QuoteMeta(literals[0])
	for i, found := range placeholder().FindAllStringSubmatch(body, -1) {
		source += placeholderSource(found[0], found[1], found[2] != "") + regexp.QuoteMeta(literals[i+1])
	}
	slices.SortFunc(literals, func(a, b string) int { return len(b) - len(a) })

	m := &matcher{literals: literals, regexp: sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(before + `(?P<matched>` + source + `)` + after)
	})}
	matchers.Store(p, m)
	return m
}

func placeholderSource(token, name string, anyText bool) string {
	source := `[^ "]+?`
	switch {
	case token == "#":
		return `\d`
	case anyText:
		source = `.*?`
	}
	if name == "" {
		return source
	}
	return `(?P<` + name + `>` + source + `)`
}

func (m *matcher) possibleIn(masked string) bool {
	for _, literal := range m.literals {
		if !strings.Contains(masked, literal) {
			return false
		}
	}
	return true
}

// find returns what the pattern captures, and as "matched" all that it matched.
func (p pattern) find(in normalized) (captures, bool) {
	m := p.matcher()
	if !m.possibleIn(in.masked) {
		return nil, false
	}
	at := m.regexp().FindStringSubmatchIndex(in.masked)
	if at == nil {
		return nil, false
	}
	found := captures{}
	for i, name := range m.regexp().SubexpNames() {
		if name != "" {
			found[name] = in.text[at[2*i]:at[2*i+1]]
		}
	}
	return found, true
}

// findAny is find for the first of the patterns that is there.
func findAny(patterns []pattern, in normalized) (captures, bool) {
	for _, p := range patterns {
		if found, ok := p.find(in); ok {
			return found, true
		}
	}
	return nil, false
}
