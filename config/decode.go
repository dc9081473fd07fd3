package config

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unstick/unstick/internal/text"
)

// decoder fills a policy from YAML. The library's own decoding stops at the first bad value,
// takes an empty one for the default, and keeps no lines for the checks that follow.
type decoder struct {
	file     string
	lines    map[string]int
	mistakes []mistake
	steps    int
}

type mistake struct {
	line       int
	path, what string
}

// maxSteps bounds what aliases can expand to.
const maxSteps = 200_000

// fail records a mistake at a path, or at the nearest part of it that the file has.
func (d *decoder) fail(path, format string, args ...any) {
	at := path
	for d.lines[at] == 0 && at != "" {
		at = at[:max(strings.LastIndexAny(at, ".["), 0)]
	}
	// A value that could not be read is not also missing.
	if !slices.ContainsFunc(d.mistakes, func(m mistake) bool { return m.path == path }) {
		d.add(mistake{d.lines[at], path, fmt.Sprintf(format, args...)})
	}
}

func (d *decoder) add(m mistake) {
	const plenty = 100
	if len(d.mistakes) < plenty {
		d.mistakes = append(d.mistakes, m)
	}
}

func (d *decoder) err() error {
	slices.SortStableFunc(d.mistakes, func(a, b mistake) int { return cmp.Or(a.line-b.line, strings.Compare(a.path, b.path)) })
	var all []error
	for _, m := range d.mistakes {
		all = append(all, errors.New(text.Line(fmt.Sprintf("%s: line %d: %s: %s", d.file, max(m.line, 1), cmp.Or(m.path, "the policy"), m.what))))
	}
	return errors.Join(all...)
}

func (d *decoder) decode(node *yaml.Node, into reflect.Value, path string) {
	if d.lines[path] == 0 {
		d.lines[path] = node.Line
	}
	if d.steps++; d.steps > maxSteps {
		d.fail("", "its aliases expand to more than %d values", maxSteps)
		return
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		into = into.Elem()
	}
	switch {
	case isScalar(into.Type()):
		d.scalar(node, into, path)
	case isNull(node):
		// A section whose entries are all commented out.
	case into.Kind() == reflect.Slice:
		d.list(node, into, path)
	default:
		d.mapping(node, into, path)
	}
}

func (d *decoder) scalar(node *yaml.Node, into reflect.Value, path string) {
	parser, parses := into.Addr().Interface().(encoding.TextUnmarshaler)
	switch {
	case node.Kind != yaml.ScalarNode:
		d.fail(path, "must be a single value")
	case isNull(node) || node.Value == "":
		d.fail(path, "has no value; leave the key out for the default")
	case parses:
		if err := parser.UnmarshalText([]byte(node.Value)); err != nil {
			d.fail(path, "%v", err)
		}
	case into.Kind() == reflect.String:
		into.SetString(node.Value)
		if allowed := choices[into.Type()]; allowed != nil && !slices.Contains(allowed, node.Value) {
			d.fail(path, "%q is not one of %s", node.Value, strings.Join(allowed, ", "))
		}
	case into.Kind() == reflect.Bool:
		if node.Decode(into.Addr().Interface()) != nil {
			d.fail(path, "%q is not true or false", node.Value)
		}
	default:
		// In decimal only: YAML would read 050 as 40.
		number, err := strconv.Atoi(node.Value)
		if err != nil {
			d.fail(path, "%q is not a whole number", node.Value)
		}
		into.SetInt(int64(number))
	}
}

func (d *decoder) list(node *yaml.Node, into reflect.Value, path string) {
	if node.Kind != yaml.SequenceNode {
		d.fail(path, "must be a list")
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		d.decode(item, into.Index(i), fmt.Sprintf("%s[%d]", path, i))
	}
}

func (d *decoder) mapping(node *yaml.Node, into reflect.Value, path string) {
	if node.Kind != yaml.MappingNode {
		d.fail(path, "must be keys with values")
		return
	}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0].Value, pair[1]
		at := strings.TrimPrefix(path+"."+key, ".")
		if first := d.lines[at]; first != 0 {
			d.add(mistake{pair[0].Line, at, fmt.Sprintf("is already set on line %d", first)})
			continue
		}
		d.lines[at] = pair[0].Line
		if into.Kind() == reflect.Map {
			if into.IsNil() {
				into.Set(reflect.MakeMap(into.Type()))
			}
			entry := reflect.New(into.Type().Elem()).Elem()
			d.decode(value, entry, at)
			into.SetMapIndex(reflect.ValueOf(key).Convert(into.Type().Key()), entry)
			continue
		}
		keys := keysOf(into.Type())
		if i := slices.Index(keys, key); i >= 0 {
			d.decode(value, into.Field(i), at)
		} else {
			d.fail(at, "unknown key; %s", suggest(key, keys))
		}
	}
}

// keysOf lists a struct's keys in the order of its fields. The fields that are not in the file must come last.
func keysOf(section reflect.Type) []string {
	var keys []string
	for field := range section.Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		if key == "-" {
			break
		}
		keys = append(keys, key)
	}
	return keys
}

func suggest(wrong string, right []string) string {
	plain := func(s string) string { return strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(s)) }
	if i := slices.IndexFunc(right, func(key string) bool { return plain(key) == plain(wrong) }); i >= 0 {
		return "it is spelled " + right[i]
	}
	return "the known ones are " + strings.Join(right, ", ")
}

func isScalar(t reflect.Type) bool {
	composite := t.Kind() == reflect.Struct || t.Kind() == reflect.Map || t.Kind() == reflect.Slice
	return !composite || reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null" }
