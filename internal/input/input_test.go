package input_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/input"
	"github.com/unstick/unstick/internal/kube"
)

func pasteFiles(t testing.TB) []string {
	t.Helper()
	paths, err := filepath.Glob(pastes + "[a-z]*")
	require.NoError(t, err)
	require.Len(t, paths, 8)
	return paths
}

func TestEveryPasteShowsTheSameStuckPod(t *testing.T) {
	for _, path := range pasteFiles(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			in := soundFiles(t, path)
			pod := onlyPod(t, in)
			assert.Equal(t, "etl/report-7x2kq", pod.Namespace+"/"+pod.Name)
			assert.Equal(t, "node-2", pod.Spec.NodeName)
			assert.Equal(t, corev1.PodPending, pod.Status.Phase)
			assert.Equal(t, "ContainerCreating", pod.Status.ContainerStatuses[0].State.Waiting.Reason)
			owner := kube.OwnerOf(pod)
			assert.Equal(t, "batch/v1 Job report", owner.APIVersion+" "+owner.Kind+" "+owner.Name)

			event := eventAbout(t, in, pod, "FailedMount")
			assert.Equal(t, `MountVolume.SetUp failed for volume "creds" : secret "warehouse-creds" not found`, event.Message)
			first, last := span(event)
			assert.Equal(t, noon.Add(-25*time.Minute), first)
			assert.Equal(t, noon.Add(-30*time.Second), last)
			assert.WithinRange(t, in.Snapshot.Now(), last, noon)

			isText := strings.HasSuffix(path, ".txt") || strings.HasSuffix(path, ".md")
			assert.Equal(t, isText, pod.Annotations[kube.FromText] != "")
			assert.Equal(t, isText, event.Annotations[kube.FromText] != "")
		})
	}
}

func TestWhatSurroundsAPasteChangesNothing(t *testing.T) {
	word := regexp.MustCompile(`Pending|Warning|ContainerCreating`)
	wrappers := map[string]func(string) string{
		"prose":           func(s string) string { return "Hi,\nerror: it hangs\nName: Sam\nsee below\n" + s + "Any idea?\n" },
		"fence":           func(s string) string { return "Look:\n\n```yaml\n" + s + "```\nThanks: all\n" },
		"prompts":         func(s string) string { return "PS C:\\work> kubectl get x\n" + s + "dev@laptop:~$ \n" },
		"indented":        func(s string) string { return "Look:\n\n" + prefixLines(s, "    ") + "\nThanks\n" },
		"quoted":          func(s string) string { return prefixLines(s, "> ") },
		"colour":          func(s string) string { return word.ReplaceAllString(s, "\x1b[1;31m$0\x1b[0m") },
		"no-break spaces": func(s string) string { return strings.ReplaceAll(s, "  ", "\u00a0 ") },
		"trailing spaces": func(s string) string { return strings.ReplaceAll(s, "\n", "  \n") },
		"blank lines":     func(s string) string { return "\n\n" + strings.ReplaceAll(s, ":\n", ":\n\n") },
		"no last newline": strings.TrimSpace,
		"CRLF and BOM":    func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
		"gzip":            func(s string) string { return pack(t, s) },
		"twice":           func(s string) string { return s + s },
	}
	for _, path := range pasteFiles(t) {
		text := contents(t, path)
		want := everything(t, sound(t, text))
		for name, wrap := range wrappers {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				assert.Equal(t, want, everything(t, sound(t, wrap(text))))
			})
		}
	}
}

func TestEachFormEndsWhereTheNextStarts(t *testing.T) {
	described := contents(t, pastes+"describe-current.txt")
	forms := []func(name string) string{
		podJSON, podYAML,
		func(name string) string { return listYAML(podYAML(name)) },
		func(name string) string { return strings.ReplaceAll(described, "report-7x2kq", name) },
		func(name string) string { return podsHeader + name + "  0/1  Pending  0  5m\n" },
	}
	for _, first := range forms {
		for _, second := range forms {
			text := first("a") + second("b")
			assert.Equal(t, []string{"a", "b"}, podNames(t, sound(t, text)), text)
		}
	}
}

func TestInputWithNothingToJudgeSaysSo(t *testing.T) {
	for name, tc := range map[string]struct{ text, want string }{
		"empty":        {"", "it is empty"},
		"blank":        {"\n  \n", "it is empty"},
		"prose":        {"error: You must be logged in\n", "nothing in it looks like kubectl's"},
		"log lines":    {`{"level":"info","msg":"hello"}` + "\n", "nothing in it looks like kubectl's"},
		"empty list":   {`{"apiVersion":"v1","items":[],"kind":"List"}`, "nothing to judge"},
		"no resources": {"No resources found in etl namespace.\n", "nothing to judge"},
		"other kinds":  {"apiVersion: v1\nkind: Endpoints\nmetadata: {name: a}\n", "only: Endpoints"},
		"other table":  {"NAME  TYPE  CLUSTER-IP\nweb  ClusterIP  None\n", "only: a table of another kind"},
		"manifest":     {"apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a}]}\n", "manifest"},
		"API error":    {`{"kind":"Status","apiVersion":"v1","message":"pods is forbidden"}`, "error from the API server: pods is forbidden"},
		"tar":          {"pods.json" + strings.Repeat("\x00", 503) + podJSON("a"), "it is not text"},
		"recording":    {contents(t, recordings+"wire-reference.jsonl.gz"), ":1: this is a recording of events: use `unstick replay`"},
		"cut gzip":     {pack(t, podYAML("a"))[:60], "the gzip stream is cut short"},
	} {
		t.Run(name, func(t *testing.T) {
			in := paste(tc.text)
			assert.Contains(t, problem(t, in), tc.want)
			assert.Empty(t, everything(t, in))
		})
	}
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestABadFileDoesNotStopTheOthers(t *testing.T) {
	dir := t.TempDir()
	missing := filepath.Join(dir, "missing.json")
	in := input.Read([]string{missing, write(t, dir, "none.json", listJSON()), write(t, dir, "a.json", podJSON("a"))}, input.Options{})
	assert.True(t, strings.HasPrefix(problem(t, in), missing+": "))
	assert.Equal(t, []string{"a"}, podNames(t, in))
}

func TestADumpIsReadWithoutItsLogs(t *testing.T) {
	typed := contents(t, pastes+"typed-lists.json")
	const noServices = `{"kind": "ServiceList", "apiVersion": "v1", "metadata": {}, "items": null}` + "\n"
	log := podJSON("logged") + `{"cut": "sho`

	dir := t.TempDir()
	write(t, dir, "etl/pods.json", typed)
	write(t, dir, "etl/services.json", noServices)
	write(t, dir, "etl/report-7x2kq/logs.txt", log)
	write(t, dir, "README.md", "Taken at noon.\n")
	assert.Equal(t, []string{"report-7x2kq"}, podNames(t, soundFiles(t, dir)))

	const container = " logs for container main of pod etl/report-7x2kq ====\n"
	stream := noServices + "==== START" + container + log + "==== END" + container + typed
	assert.Equal(t, []string{"report-7x2kq"}, podNames(t, sound(t, stream)))
	assert.Contains(t, problem(t, paste(upTo(t, stream, "==== END"))), "cut short in the log that starts at line 2")

	assert.Contains(t, problem(t, input.Read([]string{t.TempDir()}, input.Options{})), "the folder holds no objects")
}

func TestProblemsAreFewAndSafeToPrint(t *testing.T) {
	in := paste(strings.Repeat(`{"kind":"Pod","metadata":{"name":"a\u001b[2J\nb","uid":"u"}}`+"\n", 25))
	require.Len(t, in.Problems, 21)
	assert.EqualError(t, in.Problems[0], `standard input:1: Pod a\x1b[2J b is cut short or damaged: it has no spec.containers`)
	assert.EqualError(t, in.Problems[20], "standard input: 5 more problems not shown")
}

func TestLimits(t *testing.T) {
	custom := func(spec string) string {
		return `{"apiVersion":"example.com/v1","kind":"Thing","metadata":{"name":"a"},"spec":` + spec + "}\n"
	}
	asYAML := func(spec string) string {
		return "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\nspec: " + spec + "\n"
	}
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	long := func(n int) string { return `"` + strings.Repeat("x", n) + `"` }
	many := func(n int) string { return "[" + strings.Repeat("0,", n) + "0]" }
	aliases := func(levels int) string {
		spec := "\n  a: &a [x, x, x, x, x, x, x, x, x]"
		for name := 'b'; name < 'a'+rune(levels); name++ {
			spec += "\n  " + string(name) + ": &" + string(name) + " [" + strings.Repeat("*"+string(name-1)+", ", 9) + "]"
		}
		return asYAML(spec)
	}
	for name, tc := range map[string]struct{ within, beyond, want string }{
		"JSON nesting": {custom(nested(190)), custom(nested(100_000)), "limit of 200 levels"},
		"YAML nesting": {asYAML(nested(190)), asYAML(nested(100_000)), "limit of 200 levels"},
		"JSON size":    {custom(long(2 << 20)), custom(long(17 << 20)), "limit of 16 MiB"},
		"YAML size":    {asYAML(long(2 << 20)), asYAML(long(17 << 20)), "limit of 16 MiB"},
		"values":       {custom(many(10_000)), custom(many(500_000)), "limit of 500000 values"},
		"aliases":      {aliases(3), aliases(20), "aliases expand to more than the limit of 1 MiB"},
		"alias cycle":  {asYAML("&a [b]"), asYAML("&a [*a]"), "limit of 200 levels"},
	} {
		t.Run(name, func(t *testing.T) {
			sound(t, tc.within)
			in := paste(tc.beyond)
			require.NotEmpty(t, in.Problems)
			assert.ErrorContains(t, in.Problems[0], tc.want)
		})
	}
}

func TestAListOnOneLineMayBeLongerThanAnyObject(t *testing.T) {
	item := oneLine(edit(t, podJSON("a"), `"spec"`, `"padding": "`+strings.Repeat("x", 1<<20)+`", "spec"`))
	text := `{"items":[` + strings.Repeat(item+",", 40) + oneLine(podJSON("b")) + `],"kind":"List"}`
	assert.Equal(t, []string{"a", "b"}, podNames(t, sound(t, text)))
}
