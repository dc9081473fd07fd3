package wait_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	kt "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/report"
	"github.com/unstick/unstick/internal/wait"
)

const (
	s       = time.Second
	timeout = 600 * s
)

// cluster adds watches to a Fake, and takes its time from the bubble's clock.
type cluster struct {
	*kt.Fake
	began time.Time
	// interrupt is Ctrl-C.
	interrupt func()

	mu      sync.Mutex
	changes []change
	changed chan struct{}
	// watchErr, if set, ends every watch. With silent they stay open and deliver nothing.
	watchErr error
	silent   bool
}

type change struct {
	kind kube.Kind
	kube.Change
}

func (c *cluster) Now() time.Time { return kt.Start.Add(time.Since(c.began)) }

func (c *cluster) Version(context.Context, kube.Kind, string) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strconv.Itoa(len(c.changes)), nil
}

func (c *cluster) Watch(ctx context.Context, kind kube.Kind, namespace, version string, deliver func(kube.Change)) (string, error) {
	next, _ := strconv.Atoi(version)
	for {
		c.mu.Lock()
		changes, changed, silent, err := c.changes, c.changed, c.silent, c.watchErr
		c.mu.Unlock()
		if err != nil {
			return strconv.Itoa(next), err
		}
		for ; next < len(changes) && !silent; next++ {
			if change := changes[next]; change.kind == kind && change.Object.GetNamespace() == namespace {
				deliver(change.Change)
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return "", ctx.Err()
		}
	}
}

func (c *cluster) notify(edit func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	edit()
	close(c.changed)
	c.changed = make(chan struct{})
}

func (c *cluster) publish(how watch.EventType, obj kube.Object) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		panic(err)
	}
	sent := change{kube.KindOf(obj), kube.Change{Type: how, Object: &unstructured.Unstructured{Object: content}}}
	c.notify(func() { c.changes = append(c.changes, sent) })
}

// step is something that happens in the cluster during a wait.
type step struct {
	at time.Duration
	do []func(*cluster)
}

func at(when time.Duration, do ...func(*cluster)) step { return step{when, do} }

func set(objects ...kube.Object) func(*cluster) {
	return func(c *cluster) {
		for _, obj := range objects {
			c.Set(obj)
			c.publish(watch.Modified, kt.Stored(c.Fake, obj))
		}
	}
}

func remove(objects ...kube.Object) func(*cluster) {
	return func(c *cluster) {
		for _, obj := range objects {
			last := kt.Stored(c.Fake, obj)
			c.Remove(obj)
			c.publish(watch.Deleted, last)
		}
	}
}

func breakWatches(err error) func(*cluster) {
	return func(c *cluster) { c.notify(func() { c.watchErr = err }) }
}

func silenceWatches(c *cluster) { c.notify(func() { c.silent = true }) }

func failReads(c *cluster) { c.Before(func(kt.Call) error { return errors.New("connection refused") }) }

var errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no right"))

func forbid(what string) func(*cluster) {
	return func(c *cluster) {
		c.Before(func(call kt.Call) error {
			if call.Kind.Resource == what || call.Subresource == what {
				return errForbidden
			}
			return nil
		})
	}
}

// row is one wait. It is for the scene's workloads, in their order, unless it names others.
type row struct {
	scene     kt.Scene
	workloads []wait.Workload
	before    func(*cluster)
	steps     []step

	// want is the first workload's outcome, which must come within 5 s after this time, and not before it.
	want  finding.WaitOutcome
	after time.Duration
	// says and omits are looked for in the progress and the text of the result.
	says, omits []string
}

func runAll(t *testing.T, rows map[string]row) {
	for name, r := range rows {
		t.Run(name, func(t *testing.T) { r.run(t) })
	}
}

func (r row) run(t *testing.T) (c *cluster, progress string) {
	policy, err := config.Load("")
	require.NoError(t, err)
	if r.workloads == nil {
		for _, obj := range r.scene {
			if kube.KindOf(obj).IsWorkload() && kube.OwnerOf(obj) == nil {
				r.workloads = append(r.workloads, wait.Workload{Key: analyzer.KeyOf(obj)})
			}
		}
	}
	var (
		result    *finding.WaitResult
		log, text strings.Builder
	)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		c = &cluster{Fake: kt.New(r.scene...), began: time.Now(), changed: make(chan struct{}), interrupt: cancel}
		c.SetTransform(registry.Kinds().Trim)
		if r.before != nil {
			r.before(c)
		}
		for _, step := range r.steps {
			// Off the tick, so that the order is sure.
			defer time.AfterFunc(step.at+time.Millisecond, func() {
				for _, do := range step.do {
					do(c)
				}
			}).Stop()
		}
		result = wait.Run(ctx, wait.Options{
			Cluster: c, Workloads: r.workloads, Policy: policy, Patience: time.Minute, Timeout: timeout, Observer: &wait.Log{Out: &log},
		})
	})
	require.NoError(t, report.WriteWait(&text, result, report.Options{Format: report.Text}))
	said := log.String() + strings.Join(strings.Fields(text.String()), " ") + "\n" + result.Workloads[0].Message
	assert.Equal(t, r.want, result.Workloads[0].Outcome, said)
	took := time.Duration(result.Seconds) * s
	assert.True(t, r.after <= took && took <= r.after+5*s, "it took %s, and not %s\n%s", took, r.after, said)
	for _, words := range r.says {
		assert.Contains(t, said, words)
	}
	for _, words := range r.omits {
		assert.NotContains(t, said, words)
	}
	assert.Empty(t, c.Writes())
	return c, log.String()
}

func newPod(name string, changes ...kt.PodChange) *corev1.Pod {
	return kt.Pod(name, 0, append([]kt.PodChange{kt.Restart(corev1.RestartPolicyAlways)}, changes...)...)
}

// deployment puts a scene's pod under revision 2 of a Deployment that waits for it.
func deployment(name string, scene ...kube.Object) kt.Scene {
	owners := kt.Deployment(name)
	for _, owner := range owners {
		owner.GetAnnotations()["deployment.kubernetes.io/revision"] = "2"
	}
	owners[0].(*appsv1.ReplicaSet).Status.ReadyReplicas = 0
	d := owners[1].(*appsv1.Deployment)
	d.Generation, d.Spec.Replicas = 2, new(int32(1))
	d.Status = appsv1.DeploymentStatus{ObservedGeneration: 2, Replicas: 1, UpdatedReplicas: 1}
	return kt.Scene(scene).Under(owners...)
}

// edited returns a changed copy of a scene's first object of one type.
func edited[T kube.Object](scene kt.Scene, edit func(T)) T {
	obj := kt.First[T](scene)
	edit(obj)
	return obj
}

func available(scene kt.Scene) *appsv1.Deployment {
	return edited(scene, func(d *appsv1.Deployment) { d.Status.AvailableReplicas, d.Status.ReadyReplicas = 1, 1 })
}

func podOf(scene kt.Scene, changes ...kt.PodChange) *corev1.Pod {
	return edited(scene, func(pod *corev1.Pod) { kt.Update(pod, changes...) })
}

func job(name string, scene ...kube.Object) kt.Scene { return kt.Scene(scene).Under(kt.Job(name, 0)) }

func ended(scene kt.Scene, how batchv1.JobConditionType, reason string) *batchv1.Job {
	return edited(scene, func(job *batchv1.Job) {
		job.Status.Conditions = []batchv1.JobCondition{{Type: how, Status: corev1.ConditionTrue, Reason: reason}}
	})
}

// again repeats a scene's first Event at a time after the start.
func again(scene kt.Scene, when time.Duration, count int32) step {
	return at(when, set(edited(scene, func(e *corev1.Event) { e.LastTimestamp, e.Count = kt.Ago(-when), count })))
}

// crashes has a scene's pod crash at these times, each after a run of a second.
func crashes(scene kt.Scene, times ...time.Duration) (steps []step) {
	for i, when := range times {
		message := fmt.Sprintf("back-off %s restarting failed container=main", 10*s<<i)
		steps = append(steps,
			at(when-s, set(podOf(scene, kt.Running("main", s-when), kt.Restarted("main", int32(i+1), 1, s, 0), unready))),
			at(when, set(podOf(scene, kt.Waiting("main", "CrashLoopBackOff", message), kt.Restarted("main", int32(i+1), 1, s, -when)))))
	}
	return steps
}

// deleting asks a pod to stop at a time after the start.
func deleting(when time.Duration) kt.PodChange {
	return func(pod *corev1.Pod) {
		pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(kt.Ago(-when-30*s)), new(int64(30))
	}
}

func unready(pod *corev1.Pod) { pod.Status.ContainerStatuses[0].Ready = false }

func deadline(replicaSet string, when time.Duration) []appsv1.DeploymentCondition {
	return []appsv1.DeploymentCondition{{
		Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, Reason: "ProgressDeadlineExceeded",
		Message: fmt.Sprintf("ReplicaSet %q has timed out progressing.", replicaSet), LastUpdateTime: metav1.NewTime(kt.Start.Add(when)),
	}}
}
