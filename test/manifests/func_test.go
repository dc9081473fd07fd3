package manifests

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const module = "github.com/unstick/unstick"

// run runs a program in a directory, with more environment, and returns all that it printed.
func run(t *testing.T, dir string, env []string, program string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func mustRun(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	output, err := run(t, dir, env, program, args...)
	require.NoError(t, err, output)
	return output
}

func TestFuncYAMLFitsItsSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(upstream(t, "func_yaml-schema.json"))
	require.NoError(t, err)
	validate := func(text []byte) error {
		data, err := yaml.YAMLToJSONStrict(text)
		require.NoError(t, err)
		document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		require.NoError(t, err)
		return schema.Validate(document)
	}
	text := read(t, "func.yaml")
	assert.NoError(t, validate(text))
	assert.ErrorContains(t, validate(bytes.ReplaceAll(text, []byte("serviceAccountName"), []byte("serviceAccount"))), "serviceAccount")
}

// func refuses to run when a variable that func.yaml refers to is not set.
func TestFuncYAMLNeedsNoVariable(t *testing.T) {
	assert.NotContains(t, string(read(t, "func.yaml")), "{{ env:")
}

// func reads every Go file in the root, whatever its build tags, and tests too.
func TestFuncFindsNewAndNoStaticHandle(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(root, "*.go"))
	require.NoError(t, err)
	var functions []string
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok && function.Recv == nil {
				functions = append(functions, function.Name.Name)
			}
		}
	}
	assert.Contains(t, functions, "New")
	assert.NotContains(t, functions, "Handle")
}

func TestFuncignoreKeepsWhatTheFunctionIsBuiltFrom(t *testing.T) {
	const format = `{{if and .Module .Module.Main}}{{range .GoFiles}}{{$.ImportPath}}/{{.}} {{end}}{{range .EmbedFiles}}{{$.ImportPath}}/{{.}} {{end}}{{end}}`
	sources := strings.Fields(mustRun(t, root, nil, "go", "list", "-deps", "-f", format, "."))
	require.Contains(t, sources, module+"/function.go")
	for line := range strings.Lines(string(read(t, ".funcignore"))) {
		for _, source := range sources {
			assert.NotContains(t, strings.Split(strings.TrimPrefix(source, module+"/"), "/"), strings.TrimSpace(line))
		}
	}
}

// scaffold writes a main module as func does: with the project's requirements and sums,
// but with the version of x/sys that func's own template requires.
func scaffold(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/scaffold")))
	for _, name := range []string{"go.mod", "go.sum"} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), read(t, name), 0o600))
	}
	project, err := filepath.Abs(root)
	require.NoError(t, err)
	mustRun(t, dir, nil, "go", "mod", "edit", "-module=scaffold", "-require=golang.org/x/sys@v0.47.0",
		"-require="+module+"@v0.0.0", "-replace="+module+"="+project)
	return dir
}

func TestTheFunctionBuildsAndReplaysAsUnderFunc(t *testing.T) {
	require.NotRegexp(t, `(?m)^replace`, string(read(t, "go.mod")), "func does not carry these over")
	dir := scaffold(t)

	output, err := run(t, dir, []string{"GOFLAGS=-mod=readonly"}, "go", "build", "-o", "function")
	require.Error(t, err, "the versions no longer clash, so %s can do without GOFLAGS", installPage)
	require.Regexp(t, `updates to go.mod needed|missing go.sum entry`, output)
	mustRun(t, dir, []string{"GOFLAGS=-mod=mod"}, "go", "build", "-o", "function")

	report := filepath.Join(dir, "report")
	env := []string{"UNSTICK_CLUSTER=replay", "REPORT=" + report}
	log := mustRun(t, root, env, filepath.Join(dir, "function"),
		"go", "run", "./cmd/unstick", "replay", "events/testdata/wire-resource.jsonl.gz", "-o", "json", "--to")
	printed, err := os.ReadFile(report)
	require.NoError(t, err)
	assert.Contains(t, string(printed), "volume-source-missing")
	assert.Contains(t, log, "volume-source-missing")
}

func TestUnstickAcceptsEveryShippedPolicy(t *testing.T) {
	for _, policy := range []string{"config/base/policy.yaml", "config/examples/install/policy.yaml"} {
		assert.Contains(t, mustRun(t, root, nil, "go", "run", "./cmd/unstick", "policy", policy), "mode: observe")
	}
}
