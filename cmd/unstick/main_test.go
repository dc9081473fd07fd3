package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
)

const (
	fixtures = "../../events/testdata/"
	pastes   = "../../internal/input/testdata/pastes/"
	lab      = fixtures + "cluster.json.gz"
)

type result struct {
	out, errOut string
	status      int
}

// runAs runs the command with no kubeconfig in reach.
func runAs(t *testing.T, program, input string, args ...string) result {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var out, errOut strings.Builder
	p := &process{
		in: strings.NewReader(input), out: &out, errOut: &errOut, env: map[string]string{}, interruptible: t.Context,
		now: func() time.Time { return time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC) },
	}
	status := p.run(t.Context(), append([]string{program}, args...))
	// A slow machine adds lines of progress.
	problems := regexp.MustCompile(`(?m)^working for .*\n`).ReplaceAllString(errOut.String(), "")
	return result{out.String(), problems, status}
}

func run(t *testing.T, args ...string) result { return runAs(t, "unstick", "", args...) }

func reportOf(t *testing.T, args ...string) *finding.Report {
	r := run(t, append(args, "-o", "json")...)
	require.Zero(t, r.status, r.errOut)
	var report finding.Report
	require.NoError(t, json.Unmarshal([]byte(r.out), &report))
	return &report
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func temporary(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "input")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAMistakeGetsOneLineAndStatusTwo(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	unauthorised := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer unauthorised.Close()
	for command, want := range map[string]string{
		"scan":                                     "no cluster is configured",
		"scan --server " + closed.URL:              "cannot reach the cluster",
		"scan --server " + unauthorised.URL:        "refuses the credentials",
		"scan --context nowhere":                   "check --kubeconfig and --context",
		"scan paste.txt":                           "give a file with -f",
		"scan -f missing.txt":                      "missing.txt",
		"scan -f - --apply":                        "--apply needs a live cluster",
		"scan -f - --now noon":                     "not a time with a zone",
		"scan --now now":                           "--now goes with -f",
		"scan -f - -o xml":                         "must be one of table, wide",
		"scan -f - -l a=(":                         "-l:",
		"scan -f -":                                "standard input",
		"scan -n nowhere -f " + lab:                "nothing to judge",
		"explain":                                  "name one workload",
		"explain secret/key":                       `cannot explain a "secret"`,
		"explain job/nope -f " + lab:               "is not in the input",
		"explain deploy/crash-loop -n x -f " + lab: "is not in the input",
		"replay":                                   "name a recording",
		"replay -":                                 "it holds no events",
		"replay " + pastes + "typed-lists.json":    "goes to unstick scan -f",
		"replay - --to " + closed.URL:              "is the function running?",
		"replay - --to localhost":                  "is not a URL",
		"record":                                   "no cluster is configured",
		"policy missing.yaml":                      "read the policy",
		"serve --sweep-every 1m":                   "go with --watch",
	} {
		r := run(t, strings.Fields(command)...)
		assert.Equal(t, exitError, r.status, command)
		assert.Empty(t, r.out, command)
		assert.Regexp(t, "^error: .*"+regexp.QuoteMeta(want)+".*\n$", r.errOut, command)
	}
}

func TestABadPolicyStopsEveryCommandAndListsEveryMistake(t *testing.T) {
	policy := temporary(t, "mode: on\ncauses: {crash-loop: {grace: 5}}\n")
	for _, command := range []string{"policy", "scan -f " + lab, "explain job/healthy -f " + lab, "replay " + fixtures + "crash-loop.jsonl", "serve --listen 127.0.0.1:0"} {
		r := run(t, append(strings.Fields(command), "--policy", policy)...)
		assert.Equal(t, exitError, r.status, command)
		assert.Regexp(t, "^error: .*line 1: mode.*\nerror: .*line 2: causes.crash-loop.grace.*\n$", r.errOut, command)
	}
}

func TestEveryCommandShowsExamplesThatParse(t *testing.T) {
	p := &process{name: "unstick"}
	for _, cmd := range p.root().Commands() {
		require.NotEmpty(t, cmd.Example, cmd.Name())
		for _, example := range regexp.MustCompile(`(?m)^  unstick ([^|>\n]*)`).FindAllStringSubmatch(cmd.Example, -1) {
			found, flags, err := p.root().Find(strings.Fields(example[1]))
			require.NoError(t, err)
			assert.NoError(t, found.ParseFlags(flags), example[0])
		}
	}
}

func TestItWorksAsAPluginOfKubectl(t *testing.T) {
	assert.Contains(t, runAs(t, "/bin/kubectl-unstick", "", "scan", "--help").out, "kubectl unstick scan -A")
	assert.Contains(t, runAs(t, "kubectl-unstick", "", "scan", "-f", lab).out, "Next: kubectl unstick explain")
	assert.Contains(t, runAs(t, "kubectl_complete-unstick", "", "scan", "-o", "").out, "markdown\n")
	assert.Contains(t, run(t, "__complete", "explain", "").out, "cronjob/\n")
	assert.Contains(t, run(t, "completion", "zsh").out, "#compdef unstick")
}

func TestTheDocsShowRealOutput(t *testing.T) {
	t.Chdir("../..")
	sessions := regexp.MustCompile("(?s)\n\\$ (?:go run ./cmd/)?unstick ([^\n]*)\n(.*?)```")
	for _, page := range []string{"README.md", "docs/diagnose.md"} {
		shown := sessions.FindAllStringSubmatch(read(t, page), -1)
		require.NotEmpty(t, shown, page)
		for _, session := range shown {
			assert.Equal(t, result{out: session[2]}, run(t, strings.Fields(session[1])...), page)
		}
	}
}
