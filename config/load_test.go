package config_test

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.yaml.in/yaml/v3"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/policy"
)

// everyKey is a policy that users may have stored. It must load, and mean the same, in every release.
func everyKey(t testing.TB) []byte {
	data, err := os.ReadFile("testdata/every-key.yaml")
	require.NoError(t, err)
	return data
}

func parse(t *testing.T, text string) *config.Policy {
	p, err := config.Parse("policy.yaml", []byte(text))
	require.NoError(t, err)
	return p
}

func printed(t *testing.T, p *config.Policy) string {
	data, err := yaml.Marshal(p)
	require.NoError(t, err)
	return string(data)
}

func TestAnEmptyPolicyOnlyObserves(t *testing.T) {
	for _, empty := range []string{"", "\n# nothing yet\n", "---\n", "causes:\n  # crash-loop: {grace: 1h}\n"} {
		p := parse(t, empty)
		assert.Equal(t, policy.Observe, policy.DefaultMode(p, "etl"))
		assert.Equal(t, policy.Off, policy.DefaultMode(p, "kube-system"))
		assert.Equal(t, policy.Duration(15*time.Minute), *p.Causes["crash-loop"].Grace)
	}
}

func TestWhatAPolicyLeavesOutKeepsItsDefault(t *testing.T) {
	p := parse(t, string(everyKey(t)))
	assert.Equal(t, policy.CauseSettings{Grace: new(policy.Duration(30 * time.Second)), Action: policy.Remedy}, p.Causes["volume-source-missing"])
	assert.Equal(t, policy.CauseSettings{Grace: new(policy.Duration(time.Hour)), Action: policy.Remedy}, p.Causes["leftover"])
	assert.Equal(t, 10, parse(t, "guards: {budget: {actions: 010}}").Guards.Budget.Actions)
	assert.Equal(t, policy.Duration(10*time.Minute), parse(t, "guards: {budget: {actions: 5}}").Guards.Budget.Window)
}

func TestOverridesApplyInOrderToWhatTheyMatch(t *testing.T) {
	p := parse(t, string(everyKey(t)))
	grace := func(namespace string, labels map[string]string) time.Duration {
		return time.Duration(*policy.For(p, "crash-loop", namespace, labels).Grace)
	}
	assert.Equal(t, 15*time.Minute, grace("etl", nil))
	assert.Equal(t, time.Hour, grace("team-a", nil))
	assert.Equal(t, 2*time.Hour, grace("team-a", map[string]string{"tier": "gold"}))
	assert.Equal(t, time.Hour, grace("team-a", map[string]string{"tier": "tin"}))
	assert.Equal(t, policy.Observe, policy.DefaultMode(p, "team-a"))
	assert.Equal(t, policy.Enforce, policy.DefaultMode(p, "teams"))
}

func TestAPrintedPolicyLoadsAsItself(t *testing.T) {
	for _, text := range []string{"", string(everyKey(t))} {
		once := printed(t, parse(t, text))
		assert.Equal(t, once, printed(t, parse(t, once)))
	}
}

func TestAPolicySavedOnWindowsMeansTheSame(t *testing.T) {
	text := strings.ReplaceAll(string(everyKey(t)), "\n", "\r\n")
	wide, err := binary.Append([]byte{0xff, 0xfe}, binary.LittleEndian, utf16.Encode([]rune(text)))
	require.NoError(t, err)
	for _, saved := range []string{text, "\ufeff" + text, string(wide)} {
		assert.Equal(t, printed(t, parse(t, string(everyKey(t)))), printed(t, parse(t, saved)))
	}
}

func TestEveryMistakeIsListedWithItsLine(t *testing.T) {
	_, err := config.Parse("policy.yaml", []byte(`mode: Enforce
maxmode: observe
causes:
  crash-loop: {grace: 15, patchTemplate: true}
  crash_loop: {}
  image-invalid: {grace: -1m, action: }
mode: off
guards: {budget: {actions: many}, sharedCause: {workloads: 1}}
overrides:
- {selector: "a b", mode: off}
- causes: {}
sidecars: [{name: "*"}, {image: "envoy:1"}, {}]
owners: [{apiVersion: v1, kind: Node}]
messages: [{cause: crash-loop, match: "("}, {cause: volume-refused, match: ".*"}]
airflow: [{namespace: airflow, url: "http://me:secret@airflow"}]
piles: [keep]
`))
	require.Error(t, err)
	want := []string{
		`line 1: mode: "Enforce" is not one of off, observe, enforce`,
		`line 2: maxmode: unknown key; it is spelled maxMode`,
		`line 4: causes.crash-loop.grace: "15" is not a duration`,
		`line 4: causes.crash-loop.patchTemplate: is not a setting of this cause`,
		`line 5: causes.crash_loop: unknown cause; it is spelled crash-loop`,
		`line 6: causes.image-invalid.action: has no value`,
		`line 6: causes.image-invalid.grace: "-1m" is not a duration`,
		`line 7: mode: is already set on line 1`,
		`line 8: guards.budget.actions: "many" is not a whole number`,
		`line 8: guards.sharedCause.workloads: must be from 2`,
		`line 10: overrides[0].mode: is a namespace's`,
		`line 10: overrides[0].selector: "a b" is not a label selector`,
		`line 11: overrides[1]: needs namespaces, a selector, or both`,
		`line 12: sidecars[0].name: would make every container a sidecar`,
		`line 12: sidecars[1].image: must not have a tag`,
		`line 12: sidecars[2]: needs a name, an image, or both`,
		`line 13: owners[0].apiVersion: must be a custom resource's`,
		`line 14: messages[0].cause: must be one of`,
		`line 14: messages[0].match: error parsing regexp`,
		`line 14: messages[1].match: would match every message`,
		`line 15: airflow[0].credentialsFile: is required`,
		`line 15: airflow[0].url: must not hold credentials`,
		`line 16: piles: must be keys with values`,
	}
	lines := strings.Split(err.Error(), "\n")
	require.Len(t, lines, len(want), err.Error())
	for i := range want {
		assert.Contains(t, lines[i], "policy.yaml: "+want[i])
	}
	assert.NotContains(t, err.Error(), "secret")
}

func TestAFileThatIsNoPolicyIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"mode: off\n---\nmode: enforce\n":   "line 2: a second document",
		"mode: \"off\n":                     "unexpected end",
		"piles:\n\tkeep: 1\n":               "a tab in the indentation",
		"```yaml\nmode: off\n```\n":         "a Markdown fence",
		"- mode":                            "must be keys with values",
		"kind: ConfigMap":                   "kind: unknown key",
		`causes: {crash-loop: {"-": true}}`: "-: unknown key",
		strings.Repeat("#", 1<<20+1):        "at most 1 MiB",
		"systemNamespaces: &a [" + strings.Repeat("a,", 1000) + "]\noverrides: [" + strings.Repeat("{namespaces: *a},", 1000) + "]": "aliases expand",
	} {
		_, err := config.Parse("policy.yaml", []byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestFollowTakesChangesAndStopsActingOnABrokenOne(t *testing.T) {
	path := filepath.Join(t.TempDir(), "policy.yaml")
	write := func(text string) { require.NoError(t, os.WriteFile(path, []byte(text), 0o600)) }
	write("mode: enforce")
	current, err := config.Follow(path, zap.NewNop().Sugar())
	require.NoError(t, err)
	first := current()
	assert.Same(t, first, current(), "an unchanged file is not parsed again")

	for name, spoil := range map[string]func(){
		"a typo":  func() { write("mode: enforce\nmaxMode: obsreve") },
		"emptied": func() { write("") },
		"removed": func() { require.NoError(t, os.Remove(path)) },
	} {
		write("mode: enforce\npiles: {keep: 9}")
		assert.Equal(t, policy.Enforce, current().MaxMode, name)
		spoil()
		assert.Equal(t, policy.Observe, current().MaxMode, name)
		assert.Equal(t, 9, current().Piles.Keep, name)
	}
	write("maxMode: off")
	assert.Equal(t, policy.Off, current().MaxMode)
	write("maxMode: of")
	assert.Equal(t, policy.Off, current().MaxMode, "a typo never allows more")
}

// node is as much of a JSON Schema as the policy's uses.
type node struct {
	Ref        string `json:"$ref"`
	Type       string
	Enum       []string
	Items      *node
	Properties map[string]*node
	Defs       map[string]*node `json:"$defs"`
}

func TestTheSchemaDescribesEveryKey(t *testing.T) {
	data, err := config.Schema()
	require.NoError(t, err)
	var root node
	require.NoError(t, json.Unmarshal(data, &root))
	var check func(*node, *yaml.Node, string)
	check = func(schema *node, value *yaml.Node, path string) {
		require.NotNil(t, schema, path)
		if schema.Ref != "" {
			schema = root.Defs[strings.TrimPrefix(schema.Ref, "#/$defs/")]
		}
		types := map[string]string{"!!map": "object", "!!seq": "array", "!!str": "string", "!!int": "integer", "!!bool": "boolean"}
		assert.Equal(t, types[value.ShortTag()], schema.Type, path)
		if schema.Enum != nil {
			assert.Contains(t, schema.Enum, value.Value, path)
		}
		for i, child := range value.Content {
			if value.Kind == yaml.SequenceNode {
				check(schema.Items, child, path+"[]")
			} else if i%2 == 1 {
				check(schema.Properties[value.Content[i-1].Value], child, path+"."+value.Content[i-1].Value)
			}
		}
	}
	var document yaml.Node
	require.NoError(t, yaml.Unmarshal([]byte(printed(t, parse(t, string(everyKey(t))))), &document))
	check(&root, document.Content[0], "")
}

func FuzzParse(f *testing.F) {
	f.Add(everyKey(f))
	f.Add([]byte("causes: &a {crash-loop: *a}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := config.Parse("policy.yaml", data)
		if err != nil {
			assert.NotContains(t, err.Error(), "\x1b")
			return
		}
		once := printed(t, p)
		assert.Equal(t, once, printed(t, parse(t, once)))
	})
}

func TestNotificationsAreChecked(t *testing.T) {
	p := parse(t, `
history: {keep: 48h, episodes: 20}
notify:
  labels: [team, example.com/owner]
  alertmanager: {url: "http://alertmanager.monitoring:9093", expiry: 20m}
  slack: {urlFile: /etc/unstick-slack/url}`)
	assert.Equal(t, policy.History{Keep: policy.Duration(48 * time.Hour), Episodes: 20}, p.History)
	assert.Equal(t, policy.Notify{
		Labels:       []string{"team", "example.com/owner"},
		Alertmanager: policy.Alertmanager{URL: "http://alertmanager.monitoring:9093", Expiry: policy.Duration(20 * time.Minute)},
		Slack:        policy.Slack{URLFile: "/etc/unstick-slack/url"},
	}, p.Notify)
	assert.Equal(t, []string{"squad"}, parse(t, "notify: {labels: [squad]}").Notify.Labels)

	for mistake, want := range map[string]string{
		`labels: [cause]`:                           "a second label named cause",
		`labels: [a.b, a-b]`:                        "a second label named a_b",
		`labels: ["my team"]`:                       "must be the key of a label",
		`labels: [unstick/active]`:                  "unstick's own labels",
		`alertmanager: {url: "am:9093"}`:            "must be an http or https URL",
		`alertmanager: {url: "http://me:t0ken@am"}`: "must not hold credentials",
		`alertmanager: {expiry: 5s}`:                "at least 1m",
		`slack: {urlFile: "https://chat/t0ken"}`:    "must be the path of a file",
	} {
		_, err := config.Parse("policy.yaml", []byte("notify: {"+mistake+"}"))
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "t0ken")
	}
}
