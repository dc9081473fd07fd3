package functions

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// watcher stands in for an ApiServerSource and a PingSource.
type watcher struct {
	*Function
	running sync.WaitGroup
	// active holds the namespaces being watched; the empty one is all.
	active sync.Map
	// dropped keeps an overload from flooding the log.
	dropped rate.Sometimes
	// swept is closed when the first sweep has ended, or has used up its time.
	swept chan struct{}
	once  sync.Once
}

func newWatcher(f *Function) *watcher {
	return &watcher{Function: f, dropped: rate.Sometimes{Interval: time.Minute}, swept: make(chan struct{})}
}

// watch feeds the function until the context ends.
func (f *Function) watch(ctx context.Context, namespace string, sweepEvery time.Duration) {
	ctx = logging.WithLogger(ctx, f.log)
	w := newWatcher(f)
	defer w.running.Wait()
	ticks := time.NewTicker(sweepEvery)
	defer ticks.Stop()
	for ctx.Err() == nil {
		// Before the sweep, so that nothing falls between the two.
		err := w.start(ctx, namespace)
		if namespace == "" && apierrors.IsForbidden(err) {
			err = w.startEach(ctx)
		}
		if err != nil && ctx.Err() == nil {
			f.log.Errorw("Cannot watch, and will try again at the next sweep", "error", text.Line(err.Error()))
		}
		w.sweep(ctx, namespace)
		select {
		case <-ticks.C:
		case <-ctx.Done():
		}
	}
}

// startEach is for an account that is given access namespace by namespace.
func (w *watcher) startEach(ctx context.Context) error {
	namespaces, err := w.api.List(ctx, kube.Namespaces, kube.Query{})
	for _, namespace := range namespaces {
		if failure := w.start(ctx, namespace.GetName()); failure != nil && !apierrors.IsForbidden(failure) {
			err = failure
		}
	}
	return err
}

func (w *watcher) start(ctx context.Context, namespace string) error {
	if _, watching := w.active.Load(namespace); watching {
		return nil
	}
	wait, err := events.Watch(ctx, w.api, namespace, w.api.Kinds().Watched(namespace), func(e *event.Event) { w.deliver(ctx, e) })
	if err != nil {
		return err
	}
	w.active.Store(namespace, true)
	w.log.Infow("Watching", "namespace", namespace)
	w.running.Go(func() {
		defer w.active.Delete(namespace)
		if err := wait(); err != nil {
			w.log.Warnw("Stopped watching", "namespace", namespace, "error", text.Line(err.Error()))
		}
	})
	return nil
}

func (w *watcher) sweep(ctx context.Context, namespace string) {
	w.send(ctx, apiserversource.NewPing(namespace, w.live.server.Now()))
	w.once.Do(func() { close(w.swept) })
}

// deliver holds changes back until the first sweep has ended: a function that starts during an outage
// must have counted it before it acts on one workload. They wait in the watch, so none is lost.
func (w *watcher) deliver(ctx context.Context, e *event.Event) {
	select {
	case <-w.swept:
		w.send(ctx, e)
	case <-ctx.Done():
	}
}

func (w *watcher) send(ctx context.Context, e *event.Event) {
	outcome, err := w.receive(ctx, e)
	// Work that is unfinished goes on, and the function retries what has failed.
	if err != nil && !errors.Is(err, errUnfinished) && !errors.Is(err, errTransient) {
		w.dropped.Do(func() {
			w.log.Warnw("Some events are dropped, and left to the next sweep", "error", text.Line(err.Error()))
		})
	}
	outcome, _ = classify(outcome, err)
	w.metrics.Request(ctx, outcome)
}
