//go:build e2e

package bench

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/test/lab"
)

// fate is what has become of a pod.
type fate int

const (
	running fate = iota
	succeeded
	failed
	// stuck waits for a Secret that does not exist.
	stuck
)

// shape is a pod, its Job and its Events as a real cluster made them.
type shape struct {
	pod    corev1.Pod
	job    batchv1.Job
	events []corev1.Event
}

// shapes are the recorded objects that all others are copies of.
type shapes struct {
	of      map[fate]*shape
	worker  corev1.Pod
	cronJob batchv1.CronJob
}

// readShapes reads the recorded cluster, with every time in it set to began.
func readShapes(b *testing.B, began time.Time) *shapes {
	b.Helper()
	file, err := os.Open(lab.Path("events", "testdata", "cluster.json.gz"))
	require.NoError(b, err)
	defer file.Close()
	unpacked, err := gzip.NewReader(file)
	require.NoError(b, err)
	var list struct{ Items []json.RawMessage }
	require.NoError(b, json.NewDecoder(unpacked).Decode(&list))
	heads := make([]metav1.PartialObjectMetadata, len(list.Items))
	for i, item := range list.Items {
		require.NoError(b, json.Unmarshal(item, &heads[i]))
	}
	times := regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)
	decode := func(i int, into any) {
		require.NoError(b, json.Unmarshal(times.ReplaceAll(list.Items[i], []byte(began.UTC().Format("2006-01-02T15:04:05"))), into))
	}
	first := func(kind, namespace, prefix string, into any) {
		for i, head := range heads {
			if head.Kind == kind && head.Namespace == namespace && strings.HasPrefix(head.Name, prefix) {
				decode(i, into)
				return
			}
		}
		require.Failf(b, "not in the recording", "%s %s/%s", kind, namespace, prefix)
	}

	all := &shapes{of: map[fate]*shape{}}
	first("Pod", "airflow", "worker-healthy", &all.worker)
	first("CronJob", "cron", "healthy", &all.cronJob)
	for f, from := range map[fate]struct{ namespace, job string }{
		running: {"batch", "healthy"}, succeeded: {"cron", "healthy-"}, failed: {"cron", "error-pile-"}, stuck: {"batch", "missing-secret"},
	} {
		s := &shape{}
		first("Job", from.namespace, from.job, &s.job)
		first("Pod", from.namespace, s.job.Name+"-", &s.pod)
		for i, head := range heads {
			if head.Kind == "Event" && head.Namespace == from.namespace && strings.HasPrefix(head.Name, s.pod.Name+".") {
				s.events = append(s.events, corev1.Event{})
				decode(i, &s.events[len(s.events)-1])
			}
		}
		require.NotEmpty(b, s.events, "the recording has no Events of %s", s.pod.Name)
		furnish(&s.pod.Spec)
		furnish(&s.job.Spec.Template.Spec)
		all.of[f] = s
	}
	furnish(&all.cronJob.Spec.JobTemplate.Spec.Template.Spec)
	return all
}

// furnish adds what a container has in production and the recorded ones lack.
func furnish(spec *corev1.PodSpec) {
	main := &spec.Containers[0]
	for i := range 10 {
		main.Env = append(main.Env, corev1.EnvVar{Name: fmt.Sprintf("PIPELINE_SETTING_%d", i), Value: fmt.Sprintf("https://service-%d.data.example.com:8443/v1", i)})
	}
	main.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("250m"), corev1.ResourceMemory: resource.MustParse("512Mi")}
	main.Resources.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}
}
