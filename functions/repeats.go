package functions

import (
	"context"

	"github.com/cloudevents/sdk-go/v2/event"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// watchRepeats receives the updates to a namespace's Kubernetes Events, until the context ends.
//
// The Triggers drop those: Kubernetes repeats a warning for as long as a workload is stuck, and the function
// would never sleep. But a repeat is how it learns of the failed attempt that a remedy waits for.
func (f *Function) watchRepeats(ctx context.Context, namespace string) {
	w := newWatcher(f)
	wait, err := events.Watch(ctx, f.api, namespace, []kube.Kind{kube.Events}, func(e *event.Event) {
		if change, _ := apiserversource.ChangeOf(e.Type()); change.Updated {
			w.send(ctx, e)
		}
	})
	if err == nil {
		err = wait()
	}
	if err != nil && ctx.Err() == nil {
		f.log.Warnw("Cannot watch Events, so a remedy may come a minute late",
			"namespace", namespace, "error", text.Line(err.Error()))
	}
}

// namespaceWatches runs one watch for each namespace of a set that changes. It is not safe for concurrent use.
type namespaceWatches struct {
	watch   func(ctx context.Context, namespace string)
	running map[string]context.CancelFunc
}

func (w *namespaceWatches) start(ctx context.Context, namespaces sets.Set[string]) {
	for namespace := range namespaces {
		if w.running[namespace] == nil {
			ctx, cancel := context.WithCancel(ctx)
			w.running[namespace] = cancel
			go w.watch(ctx, namespace)
		}
	}
}

func (w *namespaceWatches) stopAllBut(namespaces sets.Set[string]) {
	for namespace, cancel := range w.running {
		if !namespaces.Has(namespace) {
			cancel()
			delete(w.running, namespace)
		}
	}
}
