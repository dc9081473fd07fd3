package input

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// respell writes an object as the API server would have: Kubernetes' decoder passes over a
// key in the wrong letter case without a word, and refuses other spellings without a line.
// It also returns the newest time in the object, deadlines aside.
func respell(n node, goType reflect.Type) ([]byte, time.Time, error) {
	r := respeller{json: make([]byte, 0, 4096)}
	err := r.value(n, shapeOf(goType))
	return r.json, r.newest, err
}

type respeller struct {
	json   []byte
	newest time.Time
}

func (r *respeller) value(n node, s *shape) error {
	switch {
	case n.kind == nullNode:
		r.json = append(r.json, "null"...)
		return nil
	case s == nil:
		return r.anything(n)
	case s.isTime():
		return r.time(n)
	}
	want := stringNode
	switch s.goType.Kind() {
	case reflect.Struct, reflect.Map:
		want = objectNode
	case reflect.Slice:
		want = arrayNode
	}
	switch {
	case want == objectNode && n.kind == want:
		return r.object(n, s)
	case want == arrayNode && n.kind == want:
		return r.array(n, s.element)
	case want == stringNode && n.kind <= literalNode:
		return r.scalar(n, s)
	}
	return damaged(n.line, "%s is %s, not %s", nameOf(n), n.kind, want)
}

func (r *respeller) anything(n node) error {
	switch {
	case n.kind == objectNode:
		return r.object(n, &shape{})
	case n.kind == arrayNode:
		return r.array(n, nil)
	case n.kind == literalNode && jsonLiteral(n.text):
		r.json = append(r.json, strings.ToLower(n.text)...)
	default:
		r.quote(n.text)
	}
	return nil
}

func (r *respeller) object(n node, s *shape) error {
	r.json = append(r.json, '{')
	start := len(r.json)
	seen := make([]int, 0, 32)
	for _, member := range n.children {
		memberShape := s.element
		f := s.fields[member.key]
		if f == nil && s.fields != nil {
			f = s.fields[fold(member.key)]
		}
		switch {
		case f != nil && slices.Contains(seen, f.index):
			return damaged(member.line, "%s appears twice: a line between two objects may have been lost", f.key)
		case f != nil:
			seen = append(seen, f.index)
			member.key, memberShape = f.key, f.shape
			member.text = strings.TrimSpace(member.text)
		case s.fields != nil && s.goType != reflect.TypeFor[customObject]():
			// A field from a newer Kubernetes.
			continue
		}
		if len(r.json) > start {
			r.json = append(r.json, ',')
		}
		r.quote(member.key)
		r.json = append(r.json, ':')
		if err := r.value(member, memberShape); err != nil {
			return err
		}
	}
	r.json = append(r.json, '}')
	return nil
}

func (r *respeller) array(n node, element *shape) error {
	r.json = append(r.json, '[')
	for i, child := range n.children {
		if i > 0 {
			r.json = append(r.json, ',')
		}
		if err := r.value(child, element); err != nil {
			return err
		}
	}
	r.json = append(r.json, ']')
	return nil
}

func (r *respeller) scalar(n node, s *shape) error {
	switch s.goType.Kind() {
	case reflect.Bool:
		truth, err := strconv.ParseBool(strings.ToLower(n.text))
		if err != nil {
			return damaged(n.line, "%s is %.40q, not true or false", nameOf(n), n.text)
		}
		r.json = strconv.AppendBool(r.json, truth)
	case reflect.Int32, reflect.Int64:
		number, err := strconv.ParseInt(strings.TrimSuffix(n.text, ".0"), 0, s.goType.Bits())
		if err != nil {
			return damaged(n.line, "%s is %.40q, not a whole number", nameOf(n), n.text)
		}
		r.json = strconv.AppendInt(r.json, number, 10)
	default:
		word, known := s.spell(n.text)
		if !known && len(s.words) > 0 {
			if _, nearly := s.spell(plainLetters(word)); nearly || s.closed && word != "" {
				return damaged(n.line, "%s is %.40q, not one of %s", nameOf(n), word, strings.Join(s.words, ", "))
			}
		}
		r.quote(word)
	}
	return nil
}

// plainLetters undoes what a word processor or an input method does to a keyword.
func plainLetters(word string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'Ａ' && r <= 'ｚ' {
			return r - 'Ａ' + 'A'
		}
		return r
	}, strings.TrimSuffix(word, "."))
}

func (r *respeller) time(n node) error {
	at, ok := parseTime(n.text)
	if !ok {
		return damaged(n.line, "%s is %.40q, not a time with its zone, such as 2026-01-31T12:00:00Z", nameOf(n), n.text)
	}
	if n.key != "deletionTimestamp" && at.After(r.newest) {
		r.newest = at
	}
	r.json = append(at.AppendFormat(append(r.json, '"'), metav1.RFC3339Micro), '"')
	return nil
}

func (r *respeller) quote(text string) {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c == '"' || c == '\\' {
			quoted, _ := json.Marshal(text) // A string always marshals.
			r.json = append(r.json, quoted...)
			return
		}
	}
	r.json = append(append(append(r.json, '"'), text...), '"')
}

func nameOf(n node) string { return cmp.Or(n.key, "a value") }
