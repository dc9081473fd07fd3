//go:build e2e

package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/test/lab"
)

// BenchmarkFiles scans a saved namespace of 10,000 pods, and one of ten times that. It needs no cluster.
func BenchmarkFiles(b *testing.B) {
	// With the defaults, the many missing Secrets would be one outage, and no remedy be planned.
	noOutage := lab.NewPolicy(b, "guards: {sharedCause: {workloads: 100000}}").Path
	for _, form := range []listForm{asJSON, asYAML} {
		small := map[string]figures{}
		for _, pods := range []int{size(10_000), size(100_000)} {
			b.Run(fmt.Sprint(form.name, "/", pods), func(b *testing.B) {
				workloads := crowd(pods)
				path, inputMiB := save(b, form, workloads)
				for _, from := range []struct{ name, script string }{
					{"file", `exec "$0" scan -o json --policy "$2" -f "$1"`},
					{"stdin", `exec "$0" scan -o json --policy "$2" -f - <"$1"`},
				} {
					b.Run(from.name, func(b *testing.B) {
						for b.Loop() {
							used := measure(b, []string{"sh", "-c", from.script, lab.Binary(b), path, noOutage})
							requireFound(b, workloads, used.findings(b))
							all := used.figures()
							for unit, was := range small[from.name] {
								b.ReportMetric(all[unit]/was, unit+"-growth")
							}
							all.report(b)
							b.ReportMetric(inputMiB, "input-MiB")
							b.ReportMetric(used.peakMiB/inputMiB, "of-input")
							if pods == size(10_000) {
								small[from.name] = all
							}
						}
					})
				}
			})
		}
	}
}

// listForm is how kubectl get prints a List.
type listForm struct {
	name, head, separator, tail string
	item                        func(kube.Object) ([]byte, error)
}

var asJSON = listForm{
	name: "json", head: "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n        ", separator: ",\n        ",
	tail: "\n    ],\n    \"kind\": \"List\"\n}\n",
	item: func(obj kube.Object) ([]byte, error) { return json.MarshalIndent(obj, "        ", "    ") },
}

var asYAML = listForm{
	name: "yaml", head: "apiVersion: v1\nitems:\n", tail: "kind: List\n",
	item: func(obj kube.Object) ([]byte, error) { return yaml.Marshal([]kube.Object{obj}) },
}

// save writes workloads that began half an hour ago.
func save(b *testing.B, form listForm, workloads []workload) (path string, sizeMiB float64) {
	file, err := os.Create(filepath.Join(b.TempDir(), "saved."+form.name))
	require.NoError(b, err)
	defer file.Close()
	now := metav1.Now()
	list := &listFile{out: bufio.NewWriter(file), form: form, before: form.head}
	m := &maker{shapes: readShapes(b, now.Add(-30*time.Minute)), store: list, namespace: "bench", node: "node-1", complained: func() metav1.Time { return now }}
	for _, w := range workloads {
		_, err := m.make(w)
		require.NoError(b, err)
	}
	fmt.Fprint(list.out, form.tail)
	require.NoError(b, list.out.Flush())
	info, err := file.Stat()
	require.NoError(b, err)
	return file.Name(), float64(info.Size()) / (1 << 20)
}

// listFile is the store that writes the items of a List.
type listFile struct {
	out    *bufio.Writer
	form   listForm
	before string
}

func (l *listFile) add(obj kube.Object) error {
	obj.SetUID(uuid.NewUUID())
	item, err := l.form.item(obj)
	fmt.Fprintf(l.out, "%s%s", l.before, item)
	l.before = l.form.separator
	return err
}

func (l *listFile) start(job *batchv1.Job, wanted func() *corev1.Pod) (*corev1.Pod, error) {
	if err := l.add(job); err != nil {
		return nil, err
	}
	pod := wanted()
	return pod, l.add(pod)
}
