//go:build e2e

package twins

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/test/lab"
)

// twin is one copy of a workload in the cluster, and what has been seen of it.
type twin struct {
	*workload
	namespace, name string
	optedOut        bool
	// dir is its directory on the node.
	dir string
	// images are by container, like arrived and attempts.
	images map[string]*lab.Image

	mu sync.Mutex
	// objects are the last versions of its Job, pods and Events, also of those that have gone.
	objects  map[types.UID]kube.Object
	arrived  map[string]time.Time
	attempts map[string][]attempt
	writes   []write
	// beforeAction is objects as it was when unstick first wrote to it.
	beforeAction []kube.Object
}

func (t *twin) see(obj kube.Object) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.objects[obj.GetUID()] = obj
	event, isEvent := obj.(*corev1.Event)
	if !isEvent || event.Type != corev1.EventTypeWarning || event.Source.Component != "kubelet" {
		return
	}
	// The kubelet names a Secret or a ConfigMap each time that it fails to get it.
	for _, c := range t.all() {
		if strings.Contains(event.Message, `"`+t.dependencyName(c)+`"`) {
			t.attempts[c.name] = append(t.attempts[c.name], attempt{at: event.LastTimestamp.Time, failed: true})
		}
	}
}

func (t *twin) noteWrite(w write, before []kube.Object) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.writes = append(t.writes, w)
	if t.beforeAction == nil {
		t.beforeAction = before
	}
}

func (t *twin) noteArrival(c container) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.arrived[c.name] = time.Now()
}

func seen[T kube.Object](t *twin) []T {
	t.mu.Lock()
	defer t.mu.Unlock()
	var found []T
	for _, obj := range t.objects {
		if typed, ok := obj.(T); ok {
			found = append(found, typed)
		}
	}
	return found
}

func (t *twin) jobHas(conditions ...batchv1.JobConditionType) bool {
	return slices.ContainsFunc(seen[*batchv1.Job](t), func(job *batchv1.Job) bool {
		return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
			return c.Status == corev1.ConditionTrue && slices.Contains(conditions, c.Type)
		})
	})
}

// ending does not wait for the kubelet, which takes two minutes to end a pod that waits for a mount.
func ending(pod *corev1.Pod) bool {
	return kube.Finished(pod) || pod.DeletionTimestamp != nil || pod.Spec.ActiveDeadlineSeconds != nil
}

func (t *twin) ended() bool {
	if t.job == nil {
		return slices.ContainsFunc(seen[*corev1.Pod](t), ending)
	}
	return t.jobHas(batchv1.JobFailureTarget, batchv1.JobFailed, batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)
}

// resolved reports whether the twin has moved on. A Job with retries for each index does so one pod at a time.
func (t *twin) resolved() bool {
	perIndex := t.job != nil && t.job.BackoffLimitPerIndex != nil
	return t.ended() || perIndex && slices.ContainsFunc(seen[*corev1.Pod](t), ending)
}

// busy reports whether any container may yet start or end, if the twin is left alone.
func (t *twin) busy() bool {
	if t.ended() || !slices.ContainsFunc(t.containers, func(c container) bool { return !t.neverStarts(c) }) {
		return false
	}
	pods := slices.DeleteFunc(seen[*corev1.Pod](t), kube.Finished)
	return len(pods) == 0 || slices.ContainsFunc(pods, func(pod *corev1.Pod) bool {
		return ending(pod) || slices.ContainsFunc(t.containers, func(c container) bool { return !t.settled(pod, c) })
	})
}

func (t *twin) settled(pod *corev1.Pod, c container) bool {
	if t.neverStarts(c) {
		return true
	}
	at := slices.IndexFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.Name == c.name })
	if at < 0 {
		return false
	}
	status := pod.Status.ContainerStatuses[at]
	switch {
	case t.crashLoops(c) && status.RestartCount > 0:
		return c.role != work || status.RestartCount >= longCrashLoop-1
	case status.State.Terminated != nil:
		return status.State.Terminated.ExitCode == 0 || t.restart == corev1.RestartPolicyNever
	default:
		return status.State.Running != nil && c.runs == forever
	}
}

func (t *twin) journalText() string {
	text, _ := os.ReadFile(filepath.Join(t.dir, journalFile)) // There is none until a container has started.
	return string(text)
}

func (t *twin) record() (record, error) {
	runs, err := parseJournal(t.journalText())
	r := record{journal: runs, complete: t.jobHas(batchv1.JobSuccessCriteriaMet, batchv1.JobComplete)}
	pods := seen[*corev1.Pod](t)
	t.mu.Lock()
	defer t.mu.Unlock()
	r.writes, r.attempts = slices.Clone(t.writes), maps.Clone(t.attempts)
	for _, c := range t.all() {
		switch {
		case c.needs == nil:
		case c.needs.kind == image:
			for _, pull := range t.images[c.name].Pulls() {
				r.attempts[c.name] = append(r.attempts[c.name], attempt{at: pull.At, failed: pull.Refused})
			}
		case c.needs.kind == claim && len(pods) > 0:
			r.attempts[c.name] = claimAttempts(pods, t.grace, t.arrived[c.name])
		}
	}
	return r, err
}

// claimAttempts stands in for the scheduler, which does not poll: it watches for the claim,
// so it has been trying at every moment from the first pod's creation until the claim arrived.
func claimAttempts(pods []*corev1.Pod, grace time.Duration, arrived time.Time) []attempt {
	byAge := func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }
	created := slices.MinFunc(pods, byAge).CreationTimestamp.Time
	attempts := []attempt{{at: created, failed: true}}
	if due := created.Add(grace); arrived.IsZero() || arrived.After(due) {
		attempts = append(attempts, attempt{at: due, failed: true})
	}
	if !arrived.IsZero() {
		attempts = append(attempts, attempt{at: arrived})
	}
	return attempts
}
