package config

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/unstick/unstick/internal/policy"
)

var update = flag.Bool("update", false, "rewrite the table of docs/policy.md, and the generated files of the chart")

func TestThePolicyPageIsTrue(t *testing.T) {
	const path, header = "../docs/policy.md", "| Key | Default | Means |\n|---|---|---|\n"
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	prose, _, found := strings.Cut(string(page), header)
	require.True(t, found)
	want := prose + header + keyRows(t, "", reflect.ValueOf(*policy.Defaults()))
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o600))
		return
	}
	assert.Equal(t, want, string(page), "run: go test ./config -run PolicyPage -update")
}

func TestEveryPolicyInTheDocsLoads(t *testing.T) {
	for _, name := range []string{"policy", "notifications", "airflow", "foundationdb"} {
		page, err := os.ReadFile("../docs/" + name + ".md")
		require.NoError(t, err)
		examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
		require.NotEmpty(t, examples, name)
		for _, example := range examples {
			_, err := Parse(name, example[1])
			assert.NoError(t, err)
		}
	}
}

func keyRows(t *testing.T, prefix string, section reflect.Value) (rows string) {
	for i, key := range keysOf(section.Type()) {
		value, path := section.Field(i), prefix+key
		means := section.Type().Field(i).Tag.Get("doc")
		if allowed := choices[value.Type()]; allowed != nil {
			means += " One of `" + strings.Join(allowed, "`, `") + "`."
		}
		row := fmt.Sprintf("| `%s` | %s | %s |\n", path, defaultOf(t, value), strings.ReplaceAll(means, "*", "`*`"))
		switch kind := value.Kind(); {
		case isScalar(value.Type()), kind == reflect.Slice && isScalar(value.Type().Elem()), kind == reflect.Map && prefix != "":
			rows += row
		case kind == reflect.Struct:
			rows += keyRows(t, path+".", value)
		default:
			rows += row + keyRows(t, path+cmp.Or(map[reflect.Kind]string{reflect.Map: ".CAUSE."}[kind], "[]."), reflect.Zero(value.Type().Elem()))
		}
	}
	return rows
}

func defaultOf(t *testing.T, value reflect.Value) string {
	counted := value.Kind() == reflect.Bool || value.Kind() == reflect.Int
	if value.Kind() == reflect.Map || value.IsZero() && !counted {
		return ""
	}
	var node yaml.Node
	require.NoError(t, node.Encode(value.Interface()))
	node.Style = yaml.FlowStyle
	data, err := yaml.Marshal(&node)
	require.NoError(t, err)
	return "`" + strings.TrimSpace(string(data)) + "`"
}
