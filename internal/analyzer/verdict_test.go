package analyzer

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/unstick/unstick/internal/kube"
)

func TestAVerdictIsPlainData(t *testing.T) {
	reader := reflect.TypeFor[kube.Reader]()
	seen := map[reflect.Type]bool{}
	var walk func(path string, typ reflect.Type)
	walk = func(path string, typ reflect.Type) {
		if seen[typ] || typ == reflect.TypeFor[time.Time]() {
			return
		}
		seen[typ] = true
		assert.NotContains(t, []reflect.Kind{reflect.Func, reflect.Chan}, typ.Kind(), path)
		assert.False(t, typ.Implements(reader), "%s is a client", path)
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			walk(path, typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				walk(path+"."+field.Name, field.Type)
			}
		}
	}
	walk("Verdict", reflect.TypeFor[Verdict]())
	assert.True(t, seen[reflect.TypeFor[SpecField]()], "the walk reaches the diagnosis")
}
