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

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/test/lab"
)

// BenchmarkFiles scans a saved namespace of 10,000 pods, and one of ten times that. It needs no cluster.
func BenchmarkFiles(b *testing.B) {
	var small figures
	for _, pods := range []int{size(10_000), size(100_000)} {
		b.Run(fmt.Sprint(pods), func(b *testing.B) {
			workloads := crowd(pods)
			path, inputMiB := save(b, workloads)
			for b.Loop() {
				used := measure(b, []string{lab.Binary(b), "scan", "-f", path, "-o", "json"})
				requireFound(b, workloads, used.findings(b))
				all := used.figures()
				all["input-MiB"] = inputMiB
				for unit, was := range small {
					b.ReportMetric(all[unit]/was, unit+"-growth")
				}
				all.report(b)
				if pods == size(10_000) {
					small = all
				}
			}
		})
	}
}

// save writes workloads that began half an hour ago, as kubectl get -o json does.
func save(b *testing.B, workloads []workload) (path string, sizeMiB float64) {
	file, err := os.Create(filepath.Join(b.TempDir(), "saved.json"))
	require.NoError(b, err)
	defer file.Close()
	now := metav1.Now()
	list := &listFile{out: bufio.NewWriter(file), before: "{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n"}
	m := &maker{shapes: readShapes(b, now.Add(-30*time.Minute)), store: list, namespace: "bench", node: "node-1", complained: func() metav1.Time { return now }}
	for _, w := range workloads {
		_, err := m.make(w)
		require.NoError(b, err)
	}
	fmt.Fprint(list.out, "\n    ],\n    \"kind\": \"List\"\n}\n")
	require.NoError(b, list.out.Flush())
	info, err := file.Stat()
	require.NoError(b, err)
	return file.Name(), float64(info.Size()) / (1 << 20)
}

// listFile is the store that writes the items of a List.
type listFile struct {
	out    *bufio.Writer
	before string
}

func (l *listFile) add(obj kube.Object) error {
	const indent = "    "
	obj.SetUID(uuid.NewUUID())
	item, err := json.MarshalIndent(obj, indent+indent, indent)
	fmt.Fprintf(l.out, "%s%s%s", l.before, indent+indent, item)
	l.before = ",\n"
	return err
}

func (l *listFile) start(job *batchv1.Job, wanted func() *corev1.Pod) (*corev1.Pod, error) {
	if err := l.add(job); err != nil {
		return nil, err
	}
	pod := wanted()
	return pod, l.add(pod)
}
