package registry_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/unstick/unstick/internal/analyzer/registry"
)

// hasPath reports whether a Go type has a field at a JSON path.
func hasPath(t reflect.Type, path string) bool {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if path == "" || t.Kind() != reflect.Struct {
		return path == "" || t.Kind() == reflect.Map
	}
	first, rest, _ := strings.Cut(path, ".")
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == first && hasPath(field.Type, rest) || name == "" && hasPath(field.Type, path) {
			return true
		}
	}
	return false
}

func TestNeedsNameFieldsThatExist(t *testing.T) {
	for _, need := range registry.Kinds().Needs() {
		assert.NotEmpty(t, need.Kind.Resource, need.Kind.Name)
		assert.True(t, need.Info.Custom || need.Info.Object != nil, "%s needs Info with its Go types, or Custom", need.Kind.Name)
		if need.Info.Object == nil {
			continue
		}
		for _, path := range need.Fields {
			assert.True(t, hasPath(reflect.TypeOf(need.Info.Object), path), "%s has no field %s", need.Kind.Name, path)
		}
	}
}
