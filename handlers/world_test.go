package handlers_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
)

// world is a cluster and a policy. Each pass over it has a new pipeline, as after a restart.
type world struct {
	*ct.Fake
	t       *testing.T
	inForce atomic.Pointer[policy.Policy]
	options handlers.Options
	heard   listener
}

// newWorld puts a scene in a namespace that is labelled enforce, unless the scene has another.
func newWorld(t *testing.T, policyFile string, given ct.Scene) *world {
	w := &world{Fake: ct.New(ct.Namespace(ct.Home, policy.Enforce)), t: t}
	w.Set(given...)
	w.setPolicy(policyFile)
	w.options = handlers.Options{Cluster: w.Fake, Policy: w.inForce.Load, Listener: &w.heard}
	return w
}

func (w *world) setPolicy(file string) {
	p, err := config.Parse("policy.yaml", []byte(file))
	require.NoError(w.t, err)
	w.inForce.Store(p)
}

func (w *world) pipeline() *handlers.Pipeline { return handlers.New(w.options) }

func (w *world) context() context.Context {
	return logging.WithLogger(w.t.Context(), zap.NewNop().Sugar())
}

func (w *world) sweep() *finding.Report { return w.pipeline().Sweep(w.context(), ct.Home) }

func (w *world) look(obj kube.Object) *finding.Report {
	return w.pipeline().Look(w.context(), hintOf(obj))
}

func hintOf(obj kube.Object) events.Hint {
	kind := kube.KindOf(obj)
	return events.Hint{
		APIVersion: kind.GVK().GroupVersion().String(), Kind: kind.Name, Namespace: obj.GetNamespace(), Name: obj.GetName(),
		Bereaved: kind.Is(kube.FoundationDBClusters),
	}
}

// eachWay runs a test once with a sweep and once with a hint about the scene's first object.
func eachWay(t *testing.T, policyFile string, given ct.Scene, test func(t *testing.T, w *world, pass func() *finding.Report)) {
	t.Run("sweep", func(t *testing.T) {
		w := newWorld(t, policyFile, given)
		test(t, w, w.sweep)
	})
	t.Run("hint", func(t *testing.T) {
		w := newWorld(t, policyFile, given)
		test(t, w, func() *finding.Report { return w.look(given[0]) })
	})
}

// changes describes every write but those of Events.
func (w *world) changes() []string {
	return describe(slices.DeleteFunc(w.Writes(), func(c ct.Call) bool { return c.Kind == kube.Events }))
}

func (w *world) events() []string {
	return describe(slices.DeleteFunc(w.Writes(), func(c ct.Call) bool { return c.Kind != kube.Events }))
}

func describe(calls []ct.Call) (words []string) {
	for _, call := range calls {
		words = append(words, call.String())
	}
	return words
}

// justBefore does something once, ahead of the first call whose description begins so.
func (w *world) justBefore(call string, do func()) {
	var done atomic.Bool
	w.Before(func(c ct.Call) error {
		if strings.HasPrefix(c.String(), call) && !done.Swap(true) {
			do()
		}
		return nil
	})
	w.t.Cleanup(func() { assert.True(w.t, done.Load(), "there was no call %q", call) })
}

// refuse answers every call whose description begins so with an error.
func (w *world) refuse(call string, err error) {
	w.Before(func(c ct.Call) error {
		if strings.HasPrefix(c.String(), call) {
			return err
		}
		return nil
	})
}

// pass lets time go by, at the end of which Kubernetes repeats the complaints that a scene has at its start.
func (w *world) pass(d time.Duration, complaining ct.Scene) {
	w.Advance(d)
	for _, obj := range complaining {
		if event, ok := obj.(*corev1.Event); ok && event.LastTimestamp.Time.Equal(ct.Start) {
			ct.Change(w.Fake, event, func(e *corev1.Event) { e.LastTimestamp, e.Count = metav1.NewTime(w.Now()), e.Count+1 })
		}
	}
}

var (
	errForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no role allows it"))
	errServer    = apierrors.NewInternalError(errors.New("etcd is unavailable"))
)

// listener counts what the pipeline tells.
type listener struct{ found, acted, incidents, swept atomic.Int32 }

func (l *listener) Found(context.Context, *finding.Finding)            { l.found.Add(1) }
func (l *listener) Acted(context.Context, *finding.Finding, time.Time) { l.acted.Add(1) }
func (l *listener) Incident(context.Context, *finding.Incident)        { l.incidents.Add(1) }
func (l *listener) Swept(context.Context, *finding.Report)             { l.swept.Add(1) }
