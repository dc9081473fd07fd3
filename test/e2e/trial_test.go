//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

const (
	trialGrace  = 5 * time.Second
	trialGraces = `
causes:
  container-config: {grace: 5s}
  container-failed: {grace: 5s}
  crash-loop: {grace: 5s}
  failed-pile: {grace: 5s}
  image-unavailable: {grace: 5s}
  init-order: {grace: 5s}
  rollout-blocked: {grace: 5s}
  sidecar-outlives: {grace: 5s, uploadGrace: 5s}
  volume-refused: {grace: 5s}
  volume-source-missing: {grace: 5s}
`
	// noOutages keeps tests that run side by side from being held as one outage.
	noOutages = "guards: {sharedCause: {workloads: 1000}}\n"
)

// trial is an enforced namespace with a function of its own, which gets hints and pings and whose writes are seen.
type trial struct {
	*lab.Cluster
	t         *testing.T
	namespace string
	function  *lab.Function
	proxy     *proxy.Proxy
}

func startTrial(t *testing.T, prefix string) *trial {
	t.Parallel()
	c := lab.Connect(t)
	tr := &trial{Cluster: c, t: t, namespace: c.Namespace(prefix, policy.Enforce), proxy: proxy.Start(t, c.Account())}
	tr.function = lab.Start(t, tr.proxy.Config(), lab.NewPolicy(t, trialGraces+noOutages))
	feed(t, c, tr.function, tr.namespace)
	return tr
}

// feed sends a function the hints and pings of some namespaces until the test ends.
func feed(t *testing.T, c *lab.Cluster, f *lab.Function, namespaces ...string) {
	for _, namespace := range namespaces {
		c.Source(namespace, func(e *event.Event) { deliver(t, e, f) })
	}
	pingEvery(t, 3*time.Second, f, namespaces...)
}

func shell(name, script string) corev1.Container {
	return corev1.Container{Name: name, Image: busybox, Command: []string{"sh", "-c", script}}
}

func pulling(name string, image *lab.Image) corev1.Container {
	return corev1.Container{Name: name, Image: image.Reference, Command: []string{"true"}}
}

func newJob(name string, containers ...corev1.Container) *batchv1.Job {
	job := &batchv1.Job{TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"}, ObjectMeta: metav1.ObjectMeta{Name: name}}
	job.Spec.Template.Spec = corev1.PodSpec{
		RestartPolicy: corev1.RestartPolicyNever, TerminationGracePeriodSeconds: new(int64(1)), Containers: containers,
	}
	return job
}

// mount gives a pod's first container a volume, at a path that is named after it.
func mount(pod *corev1.PodSpec, name string, source corev1.VolumeSource) {
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	first := &pod.Containers[0]
	first.VolumeMounts = append(first.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
}

func hostDirectory(path string) corev1.VolumeSource {
	return corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path, Type: new(corev1.HostPathDirectory)}}
}

func secret(name string) corev1.VolumeSource {
	return corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: name}}
}

func (tr *trial) create(objects ...kube.Object) {
	tr.t.Helper()
	for _, obj := range objects {
		obj.SetNamespace(tr.namespace)
		require.NoError(tr.t, tr.Objects("e2e").Create(context.Background(), obj))
	}
}

func (tr *trial) job(name string) *batchv1.Job {
	return lab.Get[*batchv1.Job](tr.Cluster, kube.Jobs, tr.namespace, name)
}

func (tr *trial) pods(prefix string) []*corev1.Pod {
	return lab.List[*corev1.Pod](tr.Cluster, kube.Pods, tr.namespace, prefix)
}

func (tr *trial) writes() []string { return workloadWrites(tr.proxy) }

// await waits for something, and fails as soon as unstick writes to a workload.
func (tr *trial) await(what string, holds func() bool) {
	tr.t.Helper()
	tr.Eventually(patience, what, func() bool { return holds() || len(tr.writes()) > 0 })
	require.Empty(tr.t, tr.writes(), "while waiting for %s", what)
}

// awaitEnd waits for a Job to end, whoever ends it.
func (tr *trial) awaitEnd(name string) (job *batchv1.Job) {
	tr.t.Helper()
	tr.Eventually(patience, "Job "+name+" to end", func() bool {
		job = tr.job(name)
		return condition(job, batchv1.JobComplete) != nil || condition(job, batchv1.JobFailed) != nil
	})
	return job
}

func (tr *trial) assertCompletesUntouched(name string) {
	tr.t.Helper()
	assert.NotNil(tr.t, condition(tr.awaitEnd(name), batchv1.JobComplete))
	assert.Empty(tr.t, tr.writes())
}

func (tr *trial) awaitPulls(image *lab.Image, count int) {
	tr.t.Helper()
	tr.await(fmt.Sprintf("%d pulls of %s", count, image.Reference), func() bool { return len(image.Pulls()) >= count })
}

// events returns the Events that have one of these reasons, and whose object's name begins with a prefix.
func (tr *trial) events(prefix string, reasons ...string) []*corev1.Event {
	return slices.DeleteFunc(lab.List[*corev1.Event](tr.Cluster, kube.Events, tr.namespace, ""), func(e *corev1.Event) bool {
		return !strings.HasPrefix(e.InvolvedObject.Name, prefix) || !slices.Contains(reasons, e.Reason)
	})
}

// awaitMountRetry waits until the kubelet has failed to mount a volume of a pod well after the grace.
func (tr *trial) awaitMountRetry(prefix string) {
	tr.t.Helper()
	tr.await("a failed mount after the grace", func() bool {
		return slices.ContainsFunc(tr.events(prefix, "FailedMount"), func(e *corev1.Event) bool {
			return e.LastTimestamp.Sub(e.CreationTimestamp.Time) > 2*trialGrace
		})
	})
}

func (tr *trial) awaitExplanation(prefix string) {
	tr.t.Helper()
	tr.await("the explanation of "+prefix, func() bool { return len(tr.events(prefix, "Stuck", "RemedyHeld")) > 0 })
}

// assertLeftAlone lets one more grace pass, so that whatever is wrong by now has been swept after its grace.
func (tr *trial) assertLeftAlone() {
	tr.t.Helper()
	time.Sleep(2 * trialGrace)
	tr.function.Ping(tr.namespace)
	assert.Empty(tr.t, tr.writes())
}

// awaitStatus waits until the status of a container, in a pod whose name begins with a prefix, shows something.
func (tr *trial) awaitStatus(prefix, container string, shows func(corev1.ContainerStatus) bool) {
	tr.t.Helper()
	tr.await("the status of "+container, func() bool {
		return slices.ContainsFunc(tr.pods(prefix), func(pod *corev1.Pod) bool {
			return slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool {
				return s.Name == container && shows(s)
			})
		})
	})
}

func isRunning(s corev1.ContainerStatus) bool { return s.State.Running != nil }
func hasExited(s corev1.ContainerStatus) bool { return s.State.Terminated != nil }
