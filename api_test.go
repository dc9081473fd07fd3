package unstick_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Whatever is exported is supported for good. A name may be added here, after thought, and never removed.
var exported = map[string][]string{
	".":      {"New"},
	"config": {"Follow", "Load", "Parse", "Policy", "Schema"},
	"events": {"About", "Hint", "NewSink", "Parse", "Sink", "Sink.Acted", "Sink.Close", "Sink.Found", "Sink.Incident", "Sink.Swept", "Watch"},
	"functions": {
		"Function", "Function.Alive", "Function.Handle", "Function.Ready", "Function.Serve", "Function.Start", "Function.Stop",
		"New", "Options", "Serving",
	},
	"handlers": {"Causes", "New", "Options", "Pipeline", "Pipeline.Concerns", "Pipeline.Explain", "Pipeline.Look", "Pipeline.Sweep"},
}

func TestNothingIsExportedByAccident(t *testing.T) {
	for dir, want := range exported {
		paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
		require.NoError(t, err)
		var got []string
		for _, path := range paths {
			if !strings.HasSuffix(path, "_test.go") {
				file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
				require.NoError(t, err)
				got = append(got, exportsOf(file)...)
			}
		}
		assert.ElementsMatch(t, want, got, dir)
	}
}

func exportsOf(file *ast.File) []string {
	var names []string
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		switch declared := node.(type) {
		case *ast.TypeSpec:
			names = append(names, declared.Name.Name)
		case *ast.ValueSpec:
			names = append(names, declared.Names[0].Name)
		case *ast.FuncDecl:
			if declared.Recv == nil {
				names = append(names, declared.Name.Name)
			} else if receiver := strings.TrimPrefix(types.ExprString(declared.Recv.List[0].Type), "*"); ast.IsExported(receiver) {
				names = append(names, receiver+"."+declared.Name.Name)
			}
		default:
			return true
		}
		return false
	})
	return names
}
