package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

func read(content string) ([]*Object, []*Error) {
	return Read([]string{"-"}, Options{Stdin: strings.NewReader(content)})
}

func mustRead(t *testing.T, content string) []*Object {
	t.Helper()
	objects, errs := read(content)
	require.Empty(t, errs)
	return objects
}

func places(objects []*Object) (all []string) {
	for _, o := range objects {
		all = append(all, fmt.Sprintf("%s/%s:%d", o.GetKind(), o.GetName(), o.Line()))
	}
	return all
}

const (
	podA  = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n"
	podB  = "apiVersion: v1\nkind: Pod\nmetadata: {name: b}\n"
	jsonA = `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}`
)

func TestObjectsAndTheirLines(t *testing.T) {
	for name, row := range map[string]struct{ content, want string }{
		"documents":       {podA + "---\n" + podB, "Pod/a:1 Pod/b:5"},
		"empty documents": {"---\n---\n# none\n--- # next\n" + podA + "---\nnull\n---\n\n" + podB + "---", "Pod/a:5 Pod/b:12"},
		"CRLF and BOM":    {"\ufeff" + strings.ReplaceAll(podA+"---\n"+podB, "\n", "\r\n"), "Pod/a:1 Pod/b:5"},
		"JSON values":     {"\n" + jsonA + jsonA + "\n\n" + jsonA, "Pod/a:2 Pod/a:2 Pod/a:4"},
		"JSON, then YAML": {jsonA + "\n---\n" + podB, "Pod/a:1 Pod/b:3"},
		"YAML in braces":  {"{apiVersion: v1, kind: Pod, metadata: {name: a},}\n---\n" + podB, "Pod/a:1 Pod/b:3"},
		"a List in a List": {
			"apiVersion: v1\nkind: List\nitems:\n- " + jsonA + "\n- apiVersion: v1\n  kind: List\n  items:\n  - " + jsonA,
			"Pod/a:4 Pod/a:8",
		},
		"kinds of others": {
			"{apiVersion: v1, kind: Route}\n---\n{apiVersion: serving.knative.dev/v1, kind: Service}", "Route/:1 Service/:3",
		},
		"a generated name": {"{apiVersion: batch/v1, kind: Job, metadata: {generateName: a-}}", "Job/:1"},
		"an empty List":    {"apiVersion: v1\nkind: List\nitems:\n---\n" + podA, "Pod/a:5"},
		"a PodList": {
			"{\"apiVersion\": \"v1\", \"kind\": \"PodList\",\n\t\"items\": [\n\t\t{\"metadata\": {\"name\": \"\\ud83d\\ude00\"}}]}",
			"Pod/😀:3",
		},
		"a last line of 4096 bytes": {"apiVersion: v1\nkind: Pod\n" + fmt.Sprintf("%-4096s", "metadata: {name: a}"), "Pod/a:1"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, row.want, strings.Join(places(mustRead(t, row.content)), " "))
		})
	}
}

const quirks = `apiVersion: v1
kind: Pod
metadata: {name: first, name: last}
spec:
  hostNetwork: yes
  volumes: [{name: v, secret: {defaultMode: 0440}}]
  containers:
  - &base
    name: a
    image: one
  - <<: *base
    name: b
  - image: lost
    <<: [{name: c}, *base]
  - *base
  hostname: lost
  hostname: kept
  Subdomain: other-case
`

func TestValuesAreKubectls(t *testing.T) {
	o := mustRead(t, quirks)[0]
	var pod corev1.Pod
	require.Nil(t, o.Decode(&pod))
	assert.Equal(t, "last", pod.Name)
	assert.Equal(t, corev1.PodSpec{
		HostNetwork: true, Hostname: "kept",
		Volumes: []corev1.Volume{{Name: "v", VolumeSource: corev1.VolumeSource{
			Secret: &corev1.SecretVolumeSource{DefaultMode: new(int32(0o440))},
		}}},
		Containers: []corev1.Container{
			{Name: "a", Image: "one"}, {Name: "b", Image: "one"}, {Name: "c", Image: "one"}, {Name: "a", Image: "one"},
		},
	}, pod.Spec)

	var kubectl runtime.RawExtension
	require.NoError(t, utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(quirks), 4096).Decode(&kubectl))
	ours, err := json.Marshal(o.Object)
	require.NoError(t, err)
	assert.JSONEq(t, string(kubectl.Raw), string(ours))
}

func TestLineOfAField(t *testing.T) {
	o := mustRead(t, podA+"---\n"+quirks)[1]
	for path, want := range map[string]int{
		"spec containers 0 image": 10, "spec containers 1 name": 12, "spec containers 1 image": 10,
		"spec containers 2 name": 14, "spec containers 2 image": 10, "spec containers 3": 15,
		"spec hostname": 17, "spec containers 9 image": 7, "spec absent": 4, "kind deeper": 2,
	} {
		assert.Equal(t, want+4, o.Line(strings.Fields(path)...), path)
	}
}

func TestHelmSource(t *testing.T) {
	objects := mustRead(t, "---\n# Source: app/templates/a.yaml\n# Source: no\n"+podA+"---\n"+podB+"# Source: late\n")
	assert.Equal(t, "app/templates/a.yaml", objects[0].Source)
	assert.Empty(t, objects[1].Source)
}

func TestErrorsNameTheLineAndNoValue(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData:\n"
	for content, want := range map[string]string{
		secret + "  p: *hunter2\n":                    "5: the document that starts here is not valid YAML: an alias has no anchor",
		secret + "  p: &hunter2 [*hunter2]\n":         "5: the document that starts here is not valid YAML: an anchor contains",
		secret + "  p: !!int hunter2\n":               "does not fit its !! tag",
		secret + "  p: {{ hunter2 }}\n":               "render it first",
		secret + "  ~: hunter2\n":                     "a key is not a string",
		secret + "  p: hunter2\x01\n":                 "control characters",
		secret + "  p: a: hunter2\n":                  "9: not valid YAML: mapping values are not allowed",
		secret + "  p: a\n q: hunter2\n  r: s\n":      "10: not valid YAML: did not find expected key",
		secret + "  p: \"hunter2\n":                   "9: not valid YAML: found unexpected end of stream",
		secret + "\tp: hunter2\n":                     "9: not valid YAML: found character that cannot start any token",
		secret + "  p: |\n-----hunter2\n":             "10: only a comment may follow ---",
		"{apiVersion: apps/v1, kind: deployment}":     "5: apps/v1 has no kind deployment; apps/v1 has Deployment",
		"{apiVersion: v1, kind: Job}":                 "5: v1 has no kind Job; batch/v1 has Job",
		"{apiVersion: batch/v1, kind: CronJobs}":      "5: batch/v1 has no kind CronJobs",
		"{apiVersion: apps/v1, kind: Deployment.}":    "no valid kind",
		"{apiVersion: Apps/v1, kind: Deployment}":     "no valid apiVersion",
		"{apiVersion: v1, kind: Pod}":                 "5: this Pod has no name",
		podA + "metadata: {name: a, namespace: Shop}": "8: a namespace has at most",
		"@hunter2\n":                         "5: not valid YAML",
		"hunter2\n":                          "5: this is not a Kubernetes object",
		"password: hunter2\n":                "5: this is not a Kubernetes object: it has no valid kind",
		"kind: Secret\ndata: {p: hunter2}\n": "no valid apiVersion",
		podA + "metadata:\n  name: 2\n":      "9: metadata.name must be a string, not this number; quote it",
		"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n": "kubectl kustomize",
	} {
		objects, errs := read(podA + "---\n" + content)
		require.Len(t, errs, 1, content)
		assert.Contains(t, errs[0].Error(), want)
		assert.NotContains(t, errs[0].Error(), "hunter2")
		assert.Equal(t, []string{"Pod/a:1"}, places(objects))
	}
}

func TestABrokenDocumentHidesNoOther(t *testing.T) {
	objects, errs := read("a: [\n---\n" + podB)
	assert.Len(t, errs, 1)
	assert.Equal(t, []string{"Pod/b:3"}, places(objects))

	objects, errs = read(jsonA + "\n" + jsonA + "\n{\"hunter2")
	assert.Len(t, objects, 2)
	assert.Equal(t, []*Error{{Stdin, 3, "the value that starts here is not valid JSON"}}, errs)
}

func TestASecretKeepsOnlyItsKeys(t *testing.T) {
	o := mustRead(t, `{apiVersion: v1, kind: Secret, data: {a: hunter2}, stringData: {b: 2, c: [hunter2]},
  metadata: {name: s, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}}`)[0]
	assert.NotContains(t, fmt.Sprint(o.Object), "hunter2")
	var secret corev1.Secret
	require.Nil(t, o.Decode(&secret))
	assert.Equal(t, map[string]string{"b": "", "c": ""}, secret.StringData)
	assert.Contains(t, secret.Data, "a")
}

func TestDecodeNamesTheField(t *testing.T) {
	const containers = podA + "spec:\n  containers:\n  - name: a\n  - name: b\n"
	for content, want := range map[string]string{
		"    env:\n    - {name: A, value: on}\n":     "<stdin>:9: spec.containers.env.value must be a string, not a boolean; quote it",
		"    args: run\n":                            "<stdin>:8: spec.containers.args must be a list, not a string",
		"    resources: {limits: {cpu: lots}}\n":     "<stdin>:1: a quantity",
		"    livenessProbe: {tcpSocket: {port: []}}": "<stdin>:5: spec.containers.livenessProbe.",
	} {
		err := mustRead(t, containers+content)[0].Decode(&corev1.Pod{})
		require.NotNil(t, err, content)
		assert.Contains(t, err.Error(), want)
	}
}

type brokenPipe struct{}

func (brokenPipe) Read([]byte) (int, error) { return 0, errors.New("broken pipe") }

func TestPaths(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, content := range map[string]string{
		"app/a.yaml": podA, "app/empty.yml": "", "app/README.md": "words", "app/more/b.json": podB, "plain": podB,
		"nested/below/a.yaml": podA, "overlay/kustomization.yaml": "resources: [a.yaml]",
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o644))
	}
	for _, row := range []struct {
		paths       string
		recursive   bool
		files, fail string
	}{
		{paths: "app plain ./app/a.yaml", files: "app/a.yaml plain"},
		{paths: "app", recursive: true, files: "app/a.yaml app/more/b.json"},
		{paths: "absent plain", files: "plain", fail: "absent: no such file or directory"},
		{paths: "nested", fail: "nested: there is no .yaml, .yml or .json file in it; -R reads the folders below it"},
		{paths: "app/empty.yml", fail: "app/empty.yml: there are no objects in it"},
		{paths: "overlay", fail: "overlay/kustomization.yaml:1: this is a kustomization: pipe the output of kubectl kustomize to -f -"},
		{paths: "-", fail: "<stdin>: broken pipe"},
	} {
		stdin := io.MultiReader(strings.NewReader(podA), brokenPipe{})
		objects, errs := Read(strings.Fields(row.paths), Options{Stdin: stdin, Recursive: row.recursive})
		var files, failures []string
		for _, o := range objects {
			files = append(files, filepath.ToSlash(o.File))
		}
		for _, err := range errs {
			failures = append(failures, filepath.ToSlash(err.Error()))
		}
		assert.Equal(t, row.files, strings.Join(files, " "), row.paths)
		assert.Equal(t, row.fail, strings.Join(failures, "\n"), row.paths)
	}
}
