package messages

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A phrase is a run of whole words to look for in a message, in any case:
//
//	{name}     one word, captured as the fact "name"; {} captures nothing
//	{name...}  any text, as little as possible; {...} captures nothing
//	#          a digit
//	^ and $    at its ends, the start and the end of the message
//
// Matching whole words is what keeps "unauthorized" from being found in
// the image shop/unauthorized:1, or "timeout" in the Secret timeout-config.
type phrase string

const (
	wordStart = `(?:^|[ ([{,;"'])`
	wordEnd   = `[:.!]*(?:$|[ "',;()\]}\\])`
)

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{([a-z]*)(\.\.\.)?\}|#`) })

// matcher is a phrase made ready. Nearly every phrase is ruled out by its literal
// parts, so few expressions are ever compiled and fewer are run on one message.
type matcher struct {
	literals []string
	regexp   func() *regexp.Regexp
}

var matchers sync.Map // phrase to *matcher

func (p phrase) matcher() *matcher {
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
	for i, hole := range placeholder().FindAllStringSubmatch(body, -1) {
		source += holeSource(hole[0], hole[1], hole[2] != "") + regexp.QuoteMeta(literals[i+1])
	}
	slices.SortFunc(literals, func(a, b string) int { return len(b) - len(a) })

	m := &matcher{literals: literals, regexp: sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(before + `(?P<said>` + source + `)` + after)
	})}
	matchers.Store(p, m)
	return m
}

func holeSource(hole, name string, anyText bool) string {
	source := `[^ "]+?`
	switch {
	case hole == "#":
		return `\d`
	case anyText:
		source = `.*?`
	}
	if name == "" {
		return source
	}
	return `(?P<` + name + `>` + source + `)`
}

func (m *matcher) possibleIn(words string) bool {
	for _, literal := range m.literals {
		if !strings.Contains(words, literal) {
			return false
		}
	}
	return true
}

// find returns what the phrase captures, and as "said" all that it matched.
func (p phrase) find(in passage) (facts, bool) {
	m := p.matcher()
	if !m.possibleIn(in.words) {
		return nil, false
	}
	at := m.regexp().FindStringSubmatchIndex(in.words)
	if at == nil {
		return nil, false
	}
	found := facts{}
	for i, name := range m.regexp().SubexpNames() {
		if name != "" {
			found[name] = in.text[at[2*i]:at[2*i+1]]
		}
	}
	return found, true
}

// findAny is find for the first of the phrases that is there.
func findAny(phrases []phrase, in passage) (facts, bool) {
	for _, p := range phrases {
		if found, ok := p.find(in); ok {
			return found, true
		}
	}
	return nil, false
}
