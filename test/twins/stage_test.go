//go:build e2e

package twins

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

const pingInterval, lateAfter = 5 * time.Second, 4 * time.Second

// stage is what all twins share. The function is behind a proxy, which sees its writes.
type stage struct {
	*lab.Cluster
	dir      string
	objects  lab.Objects
	registry *lab.Registry
	function *lab.Function

	mu    sync.Mutex
	twins map[string]*twin
	// lateEvent is when an Event of the kubelet's last arrived late.
	lateEvent time.Time
}

func newStage(t *testing.T) *stage {
	c := lab.Connect(t)
	s := &stage{Cluster: c, dir: t.TempDir(), objects: c.Objects("twins"), registry: lab.StartRegistry(t), twins: map[string]*twin{}}
	through := proxy.Start(t, c.Account())
	through.Intercept(s.intercept)
	s.function = lab.Start(t, through.Config(), unlimitedPolicy(t))

	// Two watches, so that what the judge sees does not wait for the function.
	c.Source(metav1.NamespaceAll, func(e *event.Event) { s.see(t, e) })
	send := func(e *event.Event) {
		_, err := s.function.Send(e)
		assert.NoError(t, err)
	}
	c.Source(metav1.NamespaceAll, func(e *event.Event) {
		if slices.Contains(s.namespaces(), apiserversource.Extension(e, "namespace")) {
			send(e)
		}
	})
	var pinging sync.WaitGroup
	t.Cleanup(pinging.Wait)
	pinging.Go(func() {
		wait.UntilWithContext(t.Context(), func(context.Context) {
			for _, namespace := range s.namespaces() {
				send(apiserversource.NewPing(namespace, time.Now()))
			}
			through.Reset()
		}, pingInterval)
	})
	return s
}

// unlimitedPolicy lifts the guards that count workloads: so many in trouble at once would be held as an outage.
func unlimitedPolicy(t *testing.T) *lab.Policy {
	const guards = "guards:\n  sharedCause: {workloads: 1000}\n  budget: {actions: 1000}\n"
	p := lab.NewPolicy(t, guards+"  clusterBudget: {actions: 1000}\n")
	if _, _, status := lab.Run(t, "policy", p.Path); status != 0 {
		// A release from before that key is being compared.
		p.Set(guards)
	}
	return p
}

// namespaces returns those in which twins are running.
func (s *stage) namespaces() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	var names []string
	for _, tw := range s.twins {
		names = append(names, tw.namespace)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// twinName finds the twin in the name of its Job or of one of its pods.
var twinName = regexp.MustCompile(`^s\d+-\w+-(enforced|opted-out)`)

func (s *stage) twinOf(name string) *twin {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.twins[twinName.FindString(name)]
}

func (s *stage) see(t *testing.T, e *event.Event) {
	obj, err := kube.Decode(apiserversource.Extension(e, "apiversion"), apiserversource.Extension(e, "kind"), e.Data())
	if !assert.NoError(t, err) {
		return
	}
	name := obj.GetName()
	if event, ok := obj.(*corev1.Event); ok {
		name = event.InvolvedObject.Name
		if event.Source.Component == "kubelet" && time.Since(event.LastTimestamp.Time) > lateAfter && !deleted(e) {
			s.mu.Lock()
			s.lateEvent = time.Now()
			s.mu.Unlock()
		}
	}
	if owner := s.twinOf(name); owner != nil {
		owner.see(obj)
	}
}

func deleted(e *event.Event) bool {
	change, _ := apiserversource.ChangeOf(e.Type())
	return change.Deleted
}

// awaitKubelet holds the next pair back while the kubelet is behind with its Events. On a busy machine
// it would fall behind by minutes, and unstick would hear of no trouble until the trouble was over.
func (s *stage) awaitKubelet() {
	for behind := true; behind; {
		time.Sleep(time.Second / 2)
		s.mu.Lock()
		behind = time.Since(s.lateEvent) < 2*time.Second
		s.mu.Unlock()
	}
}

var (
	workloadPath = regexp.MustCompile(`/namespaces/[^/]+/(pods|jobs)/([^/]+)`)
	endingPatch  = regexp.MustCompile(`"(activeDeadlineSeconds|phase|FailureTarget|SuccessCriteriaMet)"`)
)

func (s *stage) intercept(r *proxy.Request, forward proxy.Forward) (*http.Response, error) {
	match := workloadPath.FindStringSubmatch(r.Path)
	if !r.IsWrite() || match == nil {
		return forward()
	}
	resource, name := match[1], match[2]
	owner := s.twinOf(name)
	if owner == nil {
		return forward()
	}
	w := write{at: r.Arrived, ends: r.Method == http.MethodDelete || endingPatch.Match(r.Body)}
	if resource == "pods" {
		w.pod = name
	}
	before := seen[kube.Object](owner)
	response, err := forward()
	if err == nil && response.StatusCode/100 == 2 {
		owner.noteWrite(w, before)
	}
	return response, err
}

// start creates a twin, and has its dependencies arrive on time. Both are removed after the test.
func (s *stage) start(t *testing.T, w *workload, namespace, name string, optedOut bool) *twin {
	tw := &twin{
		workload: w, namespace: namespace, name: name, optedOut: optedOut, dir: filepath.Join(s.dir, name),
		images: map[string]*lab.Image{}, objects: map[types.UID]kube.Object{},
		arrived: map[string]time.Time{}, attempts: map[string][]attempt{},
	}
	require.NoError(t, os.Mkdir(tw.dir, 0o755))
	for _, c := range w.all() {
		if c.needs != nil && c.needs.kind == image {
			// The suffix keeps the image of work that is named like a sidecar from being that sidecar's own.
			tw.images[c.name] = s.registry.Add(tw.dependencyName(c)+"-app", c.needs.refusal)
		}
	}
	s.mu.Lock()
	s.twins[name] = tw
	s.mu.Unlock()
	t.Cleanup(func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.twins, name)
	})
	s.create(t, tw.manifest())

	var arriving sync.WaitGroup
	t.Cleanup(arriving.Wait)
	for _, c := range w.all() {
		if c.needs == nil {
			continue
		}
		arriving.Go(func() {
			select {
			case <-t.Context().Done():
			case <-time.After(c.needs.delay):
				s.deliver(t, tw, c)
			}
		})
	}
	return tw
}

func (s *stage) deliver(t *testing.T, tw *twin, c container) {
	switch c.needs.kind {
	case image:
		tw.images[c.name].Publish(c.needs.download)
	case file:
		assert.NoError(t, os.WriteFile(filepath.Join(tw.dir, c.name), nil, 0o644))
	default:
		for _, obj := range tw.dependencyObjects(c) {
			s.create(t, obj)
		}
	}
	tw.noteArrival(c)
}

func (s *stage) create(t *testing.T, obj kube.Object) {
	if assert.NoError(t, s.objects.Create(context.Background(), obj)) {
		t.Cleanup(func() { assert.NoError(t, s.objects.Delete(context.Background(), obj)) })
	}
}
