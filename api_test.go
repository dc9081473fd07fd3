package unstick_test

import (
	"flag"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick"
	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/functions"
	"github.com/unstick/unstick/handlers"
)

var update = flag.Bool("update", false, "add new fields, methods and names to testdata/api.txt")

// Whatever is exported is supported for good. A name may be added here, after thought, and never removed.
var (
	exportedFuncs = map[string]reflect.Type{
		"unstick.New":     reflect.TypeOf(unstick.New),
		"config.Follow":   reflect.TypeOf(config.Follow),
		"config.Load":     reflect.TypeOf(config.Load),
		"config.Parse":    reflect.TypeOf(config.Parse),
		"config.Schema":   reflect.TypeOf(config.Schema),
		"events.About":    reflect.TypeOf(events.About),
		"events.NewSink":  reflect.TypeOf(events.NewSink),
		"events.Parse":    reflect.TypeOf(events.Parse),
		"events.Watch":    reflect.TypeOf(events.Watch),
		"functions.New":   reflect.TypeOf(functions.New),
		"handlers.Causes": reflect.TypeOf(handlers.Causes),
		"handlers.New":    reflect.TypeOf(handlers.New),
	}
	exportedTypes = map[string]reflect.Type{
		"config.Policy":      reflect.TypeFor[config.Policy](),
		"events.Hint":        reflect.TypeFor[events.Hint](),
		"events.Sink":        reflect.TypeFor[events.Sink](),
		"functions.Function": reflect.TypeFor[functions.Function](),
		"functions.Options":  reflect.TypeFor[functions.Options](),
		"functions.Serving":  reflect.TypeFor[functions.Serving](),
		"handlers.Options":   reflect.TypeFor[handlers.Options](),
		"handlers.Pipeline":  reflect.TypeFor[handlers.Pipeline](),
	}
)

func TestNothingIsExportedByAccident(t *testing.T) {
	var got []string
	for _, dir := range []string{".", "config", "events", "functions", "handlers"} {
		paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
		require.NoError(t, err)
		for _, path := range paths {
			if !strings.HasSuffix(path, "_test.go") {
				file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
				require.NoError(t, err)
				got = append(got, exportsOf(file)...)
			}
		}
	}
	want := slices.AppendSeq(slices.Collect(maps.Keys(exportedFuncs)), maps.Keys(exportedTypes))
	assert.ElementsMatch(t, want, got)
}

// exportsOf lists the exported names at the top level of a file.
func exportsOf(file *ast.File) (names []string) {
	add := func(idents ...*ast.Ident) {
		for _, ident := range idents {
			if ident.IsExported() {
				names = append(names, file.Name.Name+"."+ident.Name)
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch declared := node.(type) {
		case *ast.TypeSpec:
			add(declared.Name)
		case *ast.ValueSpec:
			add(declared.Names...)
		case *ast.FuncDecl:
			if declared.Recv == nil {
				add(declared.Name)
			}
		default:
			return true
		}
		return false
	})
	return names
}

// Another module can use the fields and methods of any type that it can reach, internal or not.
func TestTheAPIOnlyGrows(t *testing.T) {
	const path = "testdata/api.txt"
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	promised := strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' })
	actual := describeAPI(promised)

	require.Empty(t, without(promised, actual), "removed or changed, which breaks programs that import this module")
	added := without(actual, promised)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(strings.Join(slices.Concat(promised, added), "\n")+"\n"), 0o600))
		return
	}
	assert.Empty(t, added, "if these are to be supported for good, run: go test . -run API -update")
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
