package unstick_test

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/unstick/unstick/events"
)

const module = "github.com/unstick/unstick"

// api describes what another module can reach, one line for each function, type, field and method.
// That module cannot name an internal type, so the type is free to move or be renamed. Here it is
// called after the member that first leads to it, as in <handlers.Causes>.
type api struct {
	names   map[reflect.Type]string
	pending []member
}

type member struct {
	path     string
	describe func() string
}

// describeAPI takes members in the order of the promised lines, so that an addition renames no type.
func describeAPI(promised []string) (lines []string) {
	lineNumbers := map[string]int{}
	for i, line := range promised {
		path, _, _ := strings.Cut(line, ": ")
		lineNumbers[path] = i + 1
	}
	rank := func(m member) int { return cmp.Or(lineNumbers[m.path], len(promised)+1) }
	// Nothing exported returns the client that Watch takes, so no other module can call its methods.
	a := &api{names: map[reflect.Type]string{reflect.TypeOf(events.Watch).In(1).Elem(): "<client>"}}
	for _, name := range slices.Sorted(maps.Keys(exportedTypes)) {
		a.addType(name, exportedTypes[name])
	}
	for _, name := range slices.Sorted(maps.Keys(exportedFuncs)) {
		a.add(name, exportedFuncs[name], "")
	}
	for len(a.pending) > 0 {
		next := slices.MinFunc(a.pending, func(x, y member) int { return rank(x) - rank(y) })
		a.pending = slices.DeleteFunc(a.pending, func(m member) bool { return m.path == next.path })
		lines = append(lines, next.path+": "+next.describe())
	}
	return lines
}

func (a *api) add(path string, t reflect.Type, remark string) {
	a.pending = append(a.pending, member{path, func() string { return strings.TrimSpace(a.name(t, path) + " " + remark) }})
}

func (a *api) addType(name string, t reflect.Type) {
	a.names[t] = name
	path := strings.Trim(name, "<>")
	a.pending = append(a.pending, member{"type " + name, func() string { return a.structure(t, path) }})
	if t.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(t) {
			if field.IsExported() {
				a.add(path+"."+field.Name, field.Type, jsonName(field))
			}
		}
	}
	if t.Kind() == reflect.Interface {
		for method := range t.Methods() {
			a.add(path+"."+method.Name, method.Type, "method")
		}
	}
	for method, bound := range reflect.New(t).Methods() {
		remark := "method of the pointer"
		if _, ofValue := t.MethodByName(method.Name); ofValue {
			remark = "method"
		}
		a.add(path+"."+method.Name, bound.Type(), remark)
	}
}

func jsonName(field reflect.StructField) string {
	if name, ok := field.Tag.Lookup("json"); ok {
		return "json:" + name
	}
	return ""
}

// name says what a type is called where the member at path uses it.
func (a *api) name(t reflect.Type, path string) string {
	switch {
	case a.names[t] != "":
	case strings.HasPrefix(t.PkgPath(), module):
		for slices.Contains(slices.Collect(maps.Values(a.names)), "<"+path+">") {
			path += "'"
		}
		a.addType("<"+path+">", t)
	case t.PkgPath() != "":
		return t.PkgPath() + "." + t.Name()
	case t.Name() != "":
		return t.Name()
	case t.Kind() == reflect.Struct:
		a.addType("<"+path+">", t)
	default:
		return a.structure(t, path)
	}
	return a.names[t]
}

func (a *api) structure(t reflect.Type, path string) string {
	switch t.Kind() {
	case reflect.Pointer:
		return "*" + a.name(t.Elem(), path)
	case reflect.Slice:
		return "[]" + a.name(t.Elem(), path)
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), a.name(t.Elem(), path))
	case reflect.Chan:
		return t.ChanDir().String() + " " + a.name(t.Elem(), path)
	case reflect.Map:
		return "map[" + a.name(t.Key(), path) + "]" + a.name(t.Elem(), path)
	case reflect.Func:
		return a.signature(t, path)
	case reflect.Interface:
		// One more method would break those who implement it.
		return fmt.Sprintf("interface of %d methods", t.NumMethod())
	case reflect.Struct:
		// A struct with exported fields may be in use with == or as the key of a map.
		if t.Comparable() && slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported) {
			return "comparable struct"
		}
	}
	return t.Kind().String()
}

func (a *api) signature(t reflect.Type, path string) string {
	var params, results []string
	for param := range t.Ins() {
		params = append(params, a.name(param, path))
	}
	if last := len(params) - 1; t.IsVariadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	for result := range t.Outs() {
		results = append(results, a.name(result, path))
	}
	return fmt.Sprintf("func(%s) (%s)", strings.Join(params, ", "), strings.Join(results, ", "))
}
