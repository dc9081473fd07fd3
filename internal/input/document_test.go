package input_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/input"
	"github.com/unstick/unstick/internal/kube"
)

func TestARealClusterIsReadAsKubernetesOwnDecoderReadsIt(t *testing.T) {
	text := contents(t, recordings+"cluster.json.gz")
	var list struct {
		Items []runtime.RawExtension `json:"items"`
	}
	require.NoError(t, json.Unmarshal([]byte(text), &list))
	want := &input.Input{Snapshot: registry.Kinds().NewSnapshot()}
	for _, item := range list.Items {
		var head runtime.TypeMeta
		require.NoError(t, json.Unmarshal(item.Raw, &head))
		obj, err := kube.Decode(head.APIVersion, head.Kind, item.Raw)
		require.NoError(t, err)
		want.Snapshot.Add(obj)
	}
	require.Len(t, pods(t, want), 133)

	asYAML, err := yaml.JSONToYAML([]byte(text))
	require.NoError(t, err)
	for _, form := range []string{text, string(asYAML)} {
		in := sound(t, form)
		wanted, got := everything(t, want), everything(t, in)
		require.Len(t, got, len(wanted))
		for i := range wanted {
			// Protobuf does not tell an empty list from none.
			if !equality.Semantic.DeepEqual(wanted[i], got[i]) {
				require.Equal(t, wanted[i], got[i])
			}
		}
		assert.Equal(t, time.Date(2026, 12, 25, 10, 14, 44, 0, time.UTC), in.Snapshot.Now().Truncate(time.Second))
	}
}

func TestWaysToHoldTwoPods(t *testing.T) {
	a, b := podYAML("a"), podYAML("b")
	kindless := func(pod string) string { return edit(t, pod, "apiVersion: v1\nkind: Pod\n", "") }
	want := pods(t, sound(t, podJSON("a")+podJSON("b")))
	require.Len(t, want, 2)
	for name, text := range map[string]string{
		"JSON List":           listJSON(podJSON("a"), podJSON("b")),
		"JSON on one line":    oneLine(podJSON("a") + podJSON("b")),
		"JSON array":          "[\n" + podJSON("a") + ",\n" + podJSON("b") + "]",
		"JSON without indent": strings.ReplaceAll(listJSON(podJSON("a"), podJSON("b")), "    ", ""),
		"List in a List":      listJSON(listJSON(podJSON("a")), podJSON("b")),
		"YAML documents":      "---\n# the first\n" + a + "...\n--- # the second\n" + b,
		"YAML List":           listYAML(a, b),
		"YAML typed list":     edit(t, listYAML(kindless(a), kindless(b)), "kind: List", "kind: PodList"),
		"YAML sequence":       strings.TrimPrefix(upTo(t, listYAML(a, b), "kind: List"), "apiVersion: v1\nitems:\n"),
		"YAML indented items": "kind: List\nitems:\n  # pods\n" + prefixLines("-"+prefixLines(a, "  ")[1:]+"-"+prefixLines(b, "  ")[1:], "  "),
		"YAML watch":          "object:\n" + prefixLines(a, "  ") + "type: ADDED\n---\nobject:\n" + prefixLines(b, "  ") + "type: MODIFIED\n",
		"anchors across items": listYAML(edit(t, a, "spec:", "spec: &spec"),
			edit(t, b, "spec:\n  containers:\n  - name: main\n", "spec:\n  <<: *spec\n")),
		"KYAML": "---\n" + strings.NewReplacer(`"apiVersion"`, "apiVersion", `"kind"`, "kind").Replace(podJSON("a")+"---\n"+podJSON("b")),
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, pods(t, sound(t, text))) })
	}
}

func TestItemsWaitForTheKindOfTheirList(t *testing.T) {
	const items = "apiVersion: batch/v1beta1\nitems:\n- metadata: {name: nightly, uid: u}\n  spec: {schedule: '@daily'}\n"
	cronJob := only[*batchv1.CronJob](t, sound(t, items+"kind: CronJobList\n"), kube.CronJobs)
	assert.Equal(t, "@daily", cronJob.Spec.Schedule)
	assert.Equal(t, "default", cronJob.Namespace)
	assert.Contains(t, problem(t, paste(items+"kind: List\n")), ":3: the object has no kind")
}

func TestAWatchEndsWithTheLastVersionOfEachObject(t *testing.T) {
	event := func(kind, object string) string { return `{"type":"` + kind + `","object":` + oneLine(object) + "}\n" }
	in := sound(t, event("ADDED", podJSON("a"))+event("ADDED", podJSON("b"))+event("BOOKMARK", `{"kind":"Pod"}`)+
		event("MODIFIED", edit(t, podJSON("a"), "Pending", "Running"))+event("DELETED", podJSON("b")))
	assert.Equal(t, corev1.PodRunning, onlyPod(t, in).Status.Phase)
	_, err := in.Snapshot.Get(t.Context(), kube.Pods, "etl", "b")
	assert.ErrorIs(t, err, kube.ErrAbsent)
	_, err = in.Snapshot.Get(t.Context(), kube.Pods, "etl", "c")
	assert.ErrorIs(t, err, kube.ErrOmitted)
}

func TestCustomKindsAreKeptWhole(t *testing.T) {
	in := sound(t, "apiVersion: batch.volcano.sh/v1alpha1\nkind: Job\nMetadata: {Name: a, namespace: etl}\nspec: {Items: [1, true, '2']}\n")
	kind, _ := kube.KindFor("batch.volcano.sh/v1alpha1", "Job")
	job := only[*unstructured.Unstructured](t, in, kind)
	assert.Equal(t, "a", job.GetName())
	assert.Equal(t, map[string]any{"Items": []any{int64(1), true, "2"}}, job.Object["spec"])
	assert.Empty(t, all[*batchv1.Job](t, in, kube.Jobs))
}

func TestSecretsAreNeitherKeptNorEchoed(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s, namespace: etl}\ndata:\n  password: hunter2\n"
	in := sound(t, listYAML(secret, podYAML("a"), "kind: ConfigMap\ndata:\n  pod.yaml: |\n"+prefixLines(podYAML("inside"), "    ")))
	assert.Equal(t, []string{"a"}, podNames(t, in))
	kind, _ := kube.KindFor("v1", "Secret")
	assert.Empty(t, all[kube.Object](t, in, kind))

	for _, text := range []string{
		secret,
		edit(t, secret, "hunter2", "*hunter2"),
		edit(t, secret, "hunter2", `"hunter2`),
		`{"kind": "Secret", "data": {"password": hunter2}}`,
		`{"kind": "Secret", "data": {"password": "\hunter2"}}`,
		"Name:  s\nNamespace:  etl\n\nData\n====\nhunter2:\n----\nkind: hunter2.\n",
	} {
		assert.NotContains(t, problem(t, paste(text)), "hunter2")
	}
}

func TestOtherSpellingsGiveTheSameObjects(t *testing.T) {
	text := contents(t, pastes+"multidoc-events-v1.yaml")
	want := everything(t, sound(t, text))
	for _, tc := range [][2]string{
		{"kind: Pod", "Kind: POD"},
		{"kind: Job", "kind: job"},
		{"apiVersion: v1\nkind: Pod", "kind: Pod"},
		{"containerStatuses:", "container_statuses:"},
		{"nodeName:", "NodeName:"},
		{"nodeName:", "node name:"},
		{"phase: Pending", "phase: pending"},
		{"phase: Pending", "phase: Ｐｅｎｄｉｎｇ"},
		{"type: Warning", "type: Warning."},
		{"    kind: Job", "    kind: JOB"},
		{"nodeName: node-2", "nodeName: node-2\n  unknown: 1\n  unknown: 2"},
		{"  labels:\n", "  labels:\n    job-name: replaced below\n"},
		{"type: Warning", "type: WARNING"},
		{`status: "False"`, "status: false"},
		{"controller: true", "controller: True"},
		{"count: 20", `count: "20"`},
		{"defaultMode: 420", "defaultMode: 0644"},
		{`resourceVersion: "48017507"`, "resourceVersion: 48017507"},
		{"nodeName: node-2", "nodeName: node-2\n  fromTheFuture: {a: 1}"},
		{`"2026-12-25T11:35:00Z"`, "2026-12-25 11:35:00+00:00"},
		{`"2026-12-25T11:35:00Z"`, "2026-12-25T17:05:00+0530"},
		{`"2026-12-25T11:35:00Z"`, "2026-12-25 12:35:00 +0100 CET"},
		{`"2026-12-25T11:59:30.000000Z"`, "2026-12-25T11:59:30Z"},
	} {
		t.Run(tc[1], func(t *testing.T) { assert.Equal(t, want, everything(t, sound(t, edit(t, text, tc[0], tc[1])))) })
	}
}

func TestTheKeysOfLabelsKeepTheirCase(t *testing.T) {
	pod := onlyPod(t, sound(t, edit(t, podYAML("a"), "  name: a", "  name: a\n  labels: {Name: x, version: 1.10}")))
	assert.Equal(t, map[string]string{"Name": "x", "version": "1.10"}, pod.Labels)
}

func TestDamageIsNamedAndItsNeighboursAreRead(t *testing.T) {
	inYAML := func(old, replacement string) string { return edit(t, podYAML("b"), old, replacement) }
	inJSON := func(old, replacement string) string { return edit(t, podJSON("b"), old, replacement) }
	documents := func(b string) string { return podYAML("a") + "---\n" + b + "---\n" + podYAML("c") }
	yamlItems := func(b string) string { return listYAML(podYAML("a"), b, podYAML("c")) }
	stream := func(b string) string { return podJSON("a") + b + podJSON("c") }
	jsonItems := func(b string) string { return listJSON(podJSON("a"), b, podJSON("c")) }

	for name, tc := range map[string]struct{ text, want string }{
		"JSON quote lost":       {stream(inJSON(`"etl"`, `"etl`)), ":27: invalid JSON: a string does not end on its line"},
		"JSON first quote lost": {stream(inJSON(`"etl"`, `etl"`)), ":27: invalid JSON: expected a value, found text without quotes"},
		"JSON comma lost":       {stream(inJSON(`"etl",`, `"etl"`)), `:28: invalid JSON: expected ',' or '}', found '"'`},
		"JSON curly quotes":     {stream(inJSON(`"etl"`, `“etl”`)), `:27: invalid JSON: expected a value, found '“'`},
		"JSON cut":              {stream(upTo(t, podJSON("b"), `            {`)), ":32: the JSON that starts at line 21 is cut short"},
		"JSON line cut": {stream(oneLine(upTo(t, podJSON("b"), `{
        "phase`)) + "\n"), ":22: the JSON that starts at line 21 is cut short"},
		"JSON opener lost":        {stream(inJSON("    \"status\": {\n", "")), "closes too early"},
		"JSON item quote lost":    {jsonItems(inJSON(`"etl"`, `"etl`)), ":30: invalid JSON: a string does not end on its line"},
		"JSON item closer lost":   {jsonItems(inJSON("        ]\n    },\n", "        ]\n")), "invalid JSON"},
		"JSON item opener lost":   {jsonItems(inJSON("    \"metadata\": {\n", "")), "closes too early"},
		"YAML quote lost":         {documents(inYAML(`00Z"`, "00Z")), ":17: invalid YAML: a closing quote is missing"},
		"YAML tab":                {documents(inYAML("  namespace", "\tnamespace")), ":19: invalid YAML: a tab in the indentation"},
		"YAML snipped":            {documents(inYAML("  - name: main\n", "  - name: main\n<snip>\n    image: x\n")), ":24: invalid YAML: this line does not belong"},
		"YAML elided":             {documents(inYAML("status:", "...\nstatus:")), ":24: invalid YAML: this line does not belong"},
		"YAML cut before spec":    {documents(upTo(t, podYAML("b"), "spec:")), ":14: Pod b is cut short or damaged: it has no spec.containers"},
		"YAML cut before phase":   {documents(upTo(t, podYAML("b"), "  phase")), "it has no status.phase"},
		"YAML cut in phase":       {documents(inYAML("Pending", "Pend")), `:25: Pod b: phase is "Pend", not one of Pending, Running`},
		"YAML Job cut":            {documents(edit(t, upTo(t, podYAML("b"), "status:"), "kind: Pod", "kind: Job")), "cut short: Job b has no status"},
		"YAML item quote lost":    {yamlItems(inYAML(`00Z"`, "00Z")), ":18: invalid YAML: a closing quote is missing"},
		"YAML two items run into": {yamlItems(podYAML("b") + "metadata: {name: d}\n"), ":27: Pod b: metadata appears twice"},
		"date without a zone":     {documents(inYAML("00Z", "00")), `:17: Pod b: creationTimestamp is "2026-12-25T11:35:00", not a time with its zone`},
		"ambiguous date":          {stream(inJSON("2026-12-25T11:35:00Z", "01/02/2026 11:35")), `:25: Pod b: creationTimestamp is "01/02/2026 11:35"`},
		"wrong type":              {documents(inYAML("\n  - name: main", " main")), ":22: Pod b: containers is text, not a list"},
		"object for text":         {documents(inYAML("name: main", "name: {a: b}")), ":23: Pod b: name is an object, not text"},
		"list for a time":         {documents(inYAML(`"2026-12-25T11:35:00Z"`, "[1]")), ":17: Pod b: creationTimestamp is a list, not text"},
		"huge exponent":           {documents(inYAML("spec:", "spec:\n  overhead: {cpu: 1e-999999999}")), `:22: Pod b: cpu is "1e-999999999", a quantity beyond the limit`},
		"huge number":             {documents(inYAML("spec:", "spec:\n  priority: 1e999999999")), `:22: Pod b: priority is "1e999999999", not a whole number`},
		"not a kind":              {documents(inYAML("kind: Pod", "kind: Pod.")), `:15: "Pod." is not a kind`},
		"no name":                 {documents(inYAML("  name: b\n", "")), ":14: not a valid Pod: metadata.name is missing"},
	} {
		t.Run(name, func(t *testing.T) {
			in := paste(tc.text)
			assert.Contains(t, problem(t, in), tc.want)
			assert.Equal(t, []string{"a", "c"}, podNames(t, in))
		})
	}
}

func TestAListCutAnywhereGivesAProblemAndOnlyWholeItems(t *testing.T) {
	for _, tc := range []struct{ list, end string }{
		{listJSON(podJSON("a"), podJSON("b")), "\n}"},
		{oneLine(listJSON(podJSON("a"), podJSON("b"))), `"List"`},
		{listYAML(podYAML("a"), podYAML("b")), "kind: List"},
	} {
		whole, most := pods(t, sound(t, tc.list)), 0
		for end := range strings.LastIndex(tc.list, tc.end) {
			in := paste(tc.list[:end])
			require.NotEmpty(t, in.Problems, tc.list[:end])
			got := pods(t, in)
			require.Equal(t, whole[:len(got)], got, tc.list[:end])
			most = max(most, len(got))
		}
		assert.Positive(t, most)
	}
}
