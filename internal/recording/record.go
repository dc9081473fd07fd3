package recording

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/cloudevents/sdk-go/v2/event"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
)

// source stands in for the API server's address, which is nobody's business in a fixture.
const source = "/unstick/record"

// kinds come in an order in which a replay has an object's facts before it first looks at it.
// All but the last three only add to what a replay knows, and may be forbidden.
var kinds = []kube.Kind{
	kube.ServiceAccounts, kube.Claims, kube.Services, kube.FoundationDBClusters,
	kube.CronJobs, kube.Deployments, kube.ReplicaSets, kube.StatefulSets, kube.DaemonSets,
	kube.Events, kube.Jobs, kube.Pods,
}

const requiredKinds = 3

// Recorder writes a cluster's objects and their changes, redacted, as a recording.
type Recorder struct {
	API       *kube.API
	Namespace string
	Out       io.Writer
	// Skipped is told of each kind that may not be read.
	Skipped func(error)

	// mu holds changes back while the present state is written, and keeps lines whole.
	mu      sync.Mutex
	written int
	err     error
}

// Record writes the objects as they are, then their changes until follow ends, and then a ping.
// It returns how many events it wrote.
func (r *Recorder) Record(ctx, follow context.Context) (int, error) {
	follow, stop := context.WithCancel(follow)
	defer stop()
	waits, err := r.begin(ctx, follow, func(e *event.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.change(e); r.err != nil {
			stop()
		}
	})
	if err != nil {
		stop()
	}
	for _, wait := range waits {
		err = errors.Join(err, wait())
	}
	if r.written > 0 || err == nil {
		r.write(apiserversource.NewPing(r.Namespace, r.API.Now()))
	}
	return r.written, errors.Join(err, r.err)
}

// begin starts each watch before it lists the kind, so that no change falls between the two.
func (r *Recorder) begin(ctx, follow context.Context, send func(*event.Event)) (waits []func() error, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, kind := range kinds {
		var objects []kube.Object
		wait, err := func() error { return nil }, error(nil)
		if follow.Err() == nil {
			wait, err = events.Watch(follow, r.API, r.Namespace, []kube.Kind{kind}, send)
		}
		if err == nil {
			waits = append(waits, wait)
		}
		if err == nil || follow.Err() != nil {
			objects, err = r.API.List(ctx, kind, kube.Query{Namespace: r.Namespace})
		}
		switch optional := i < len(kinds)-requiredKinds; {
		case optional && apierrors.IsNotFound(err):
		case optional && apierrors.IsForbidden(err):
			r.Skipped(err)
		case err != nil:
			return waits, err
		}
		for _, obj := range objects {
			r.object(watch.Added, kind, obj)
		}
	}
	return waits, nil
}

func (r *Recorder) object(change watch.EventType, kind kube.Kind, obj kube.Object) {
	data, err := json.Marshal(Redact(obj))
	if r.err = errors.Join(r.err, err); err == nil {
		r.write(apiserversource.Resource(source, change, kind, obj, data, r.API.Now()))
	}
}

func (r *Recorder) change(e *event.Event) {
	obj, err := kube.Decode(apiserversource.Extension(e, "apiversion"), apiserversource.Extension(e, "kind"), e.Data())
	if err == nil {
		e.DataEncoded, err = json.Marshal(Redact(obj))
	}
	if r.err = errors.Join(r.err, err); err == nil {
		e.SetSource(source)
		r.write(e)
	}
}

func (r *Recorder) write(e *event.Event) {
	if r.err != nil {
		return
	}
	request, err := Of(e)
	if err == nil {
		err = json.NewEncoder(r.Out).Encode(request)
	}
	if err != nil {
		r.err = fmt.Errorf("write the recording: %w", err)
		return
	}
	r.written++
}
