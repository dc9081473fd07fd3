//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

// patience suits a kubelet that retries a mount every two minutes, on a busy machine.
const patience = 5 * time.Minute

var jobOf = lab.Job

const busybox = "localhost/busybox:1"

// jobWithoutClaim is stuck at once, and takes no room on the node.
func jobWithoutClaim(name string) string {
	return jobOf(name, busybox, fmt.Sprintf("volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]", name))
}

// condition returns a Job's true condition of this type, or nil.
func condition(job *batchv1.Job, name batchv1.JobConditionType) *batchv1.JobCondition {
	if job == nil {
		return nil
	}
	i := slices.IndexFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool { return c.Type == name && c.Status == corev1.ConditionTrue })
	if i < 0 {
		return nil
	}
	return &job.Status.Conditions[i]
}

var failedJobs = (*lab.Cluster).FailedJobs

// workloadWrites lists the writes that changed anything but Events, Leases and episodes, as "METHOD namespace/resource/name".
func workloadWrites(proxies ...*proxy.Proxy) []string {
	var writes []string
	for _, p := range proxies {
		for _, write := range p.Writes() {
			_, path, _ := strings.Cut(write.Path, "/namespaces/")
			if !strings.HasSuffix(path, "/events") && !strings.Contains(path, "/leases/") && !write.IsEpisode() {
				writes = append(writes, write.Method+" "+path)
			}
		}
	}
	slices.Sort(writes)
	return writes
}

// ownEvents returns unstick's Events in a namespace that have this reason.
func ownEvents(c *lab.Cluster, namespace, reason string) []*corev1.Event {
	return slices.DeleteFunc(lab.List[*corev1.Event](c, kube.Events, namespace, "unstick."), func(e *corev1.Event) bool { return e.Reason != reason })
}

// deliver sends an event to some replicas at the same moment.
func deliver(t *testing.T, e *event.Event, replicas ...*lab.Function) {
	var sending sync.WaitGroup
	for _, f := range replicas {
		sending.Go(func() {
			status, err := f.Send(new(e.Clone()))
			assert.NoError(t, err)
			assert.Equal(t, http.StatusNoContent, status)
		})
	}
	sending.Wait()
}

// pingEvery does what a PingSource for each namespace does, until the test ends.
func pingEvery(t *testing.T, interval time.Duration, f *lab.Function, namespaces ...string) {
	var pinging sync.WaitGroup
	t.Cleanup(pinging.Wait)
	pinging.Go(func() {
		for {
			select {
			case <-t.Context().Done():
				return
			case <-time.After(interval):
			}
			for _, namespace := range namespaces {
				deliver(t, apiserversource.NewPing(namespace, time.Now()), f)
			}
		}
	})
}

// history keeps the last version of every pod and Job, also of those that have gone.
type history struct {
	mu   sync.Mutex
	pods map[string]*corev1.Pod
	jobs map[string]*batchv1.Job
}

func newHistory() *history {
	return &history{pods: map[string]*corev1.Pod{}, jobs: map[string]*batchv1.Job{}}
}

func (h *history) add(t *testing.T, e *event.Event) {
	obj, err := kube.Decode(apiserversource.Extension(e, "apiversion"), apiserversource.Extension(e, "kind"), e.Data())
	if !assert.NoError(t, err) {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	key := obj.GetNamespace() + "/" + obj.GetName() + "/" + string(obj.GetUID())
	switch typed := obj.(type) {
	case *corev1.Pod:
		h.pods[key] = typed
	case *batchv1.Job:
		h.jobs[key] = typed
	}
}

func (h *history) podsOf(prefix string) []*corev1.Pod  { return recall(h, h.pods, prefix) }
func (h *history) jobsOf(prefix string) []*batchv1.Job { return recall(h, h.jobs, prefix) }

// recall returns the objects whose "namespace/name/" begins with a prefix, the oldest first.
func recall[T kube.Object](h *history, objects map[string]T, prefix string) []T {
	h.mu.Lock()
	defer h.mu.Unlock()
	var found []T
	for key, obj := range objects {
		if strings.HasPrefix(key, prefix) {
			found = append(found, obj)
		}
	}
	slices.SortFunc(found, func(a, b T) int { return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time) })
	return found
}
