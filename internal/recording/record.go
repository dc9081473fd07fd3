package recording

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/cloudevents/sdk-go/v2/event"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
)

// source stands in for the API server's address, which is nobody's business in a fixture.
const source = "/unstick/record"

// recorded returns the kinds that an analyzer lists whole. Those that wake one come last, so that a replay
// has an object's facts before it first reconciles it.
func recorded(kinds *kube.Registry) []kube.Need {
	var quiet, waking []kube.Need
	for _, need := range kinds.Needs() {
		switch {
		case need.Kind.MetadataOnly || !slices.Contains(need.Verbs, "list"):
		case kinds.Wakes(need.Kind, kube.OnChange):
			waking = append(waking, need)
		default:
			quiet = append(quiet, need)
		}
	}
	return append(quiet, waking...)
}

// Recorder writes a cluster's objects and their changes, redacted, as a recording.
type Recorder struct {
	API       *kube.API
	Namespace string
	Out       io.Writer
	// Watch is events.Watch.
	Watch func(context.Context, *kube.API, string, []kube.Kind, func(*event.Event)) (func() error, error)
	// Skipped is called for each kind that may not be read.
	Skipped func(error)

	redactor *Redactor
	// mu holds changes back while the present state is written, and keeps lines whole.
	mu      sync.Mutex
	written int
	err     error
}

// Record writes the objects as they are, then their changes until follow ends, and then a ping.
// It returns how many events it wrote.
func (r *Recorder) Record(ctx, follow context.Context) (int, error) {
	r.redactor = NewRedactor(r.API.Kinds())
	follow, stop := context.WithCancel(follow)
	defer stop()
	waits, err := r.begin(ctx, follow, func(e *event.Event) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.change(e)
		if r.err != nil {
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
	for _, need := range recorded(r.API.Kinds()) {
		kind, namespace := need.Kind, r.Namespace
		if need.Info.ClusterScoped {
			namespace = ""
		}
		// A kind that wakes nothing only adds to what a replay knows, and a namespace's user may not see the cluster's.
		optional := need.Optional || need.WakeOn&kube.OnChange == 0 || namespace != r.Namespace
		var objects []kube.Object
		wait, err := func() error { return nil }, error(nil)
		if follow.Err() == nil {
			wait, err = r.Watch(follow, r.API, namespace, []kube.Kind{kind}, send)
		}
		if err == nil {
			waits = append(waits, wait)
		}
		if err == nil || follow.Err() != nil {
			objects, err = r.API.List(ctx, kind, kube.Query{Namespace: namespace})
		}
		switch {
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
	if r.otherNamespace(obj) {
		return
	}
	data, err := r.redacted(obj)
	if err != nil {
		r.err = errors.Join(r.err, err)
		return
	}
	r.write(apiserversource.Resource(source, change, kind, obj, data, r.API.Now()))
}

func (r *Recorder) change(e *event.Event) {
	obj, err := r.API.Kinds().Decode(apiserversource.Extension(e, "apiversion"), apiserversource.Extension(e, "kind"), e.Data())
	if err == nil && r.otherNamespace(obj) {
		return
	}
	if err == nil {
		e.DataEncoded, err = r.redacted(obj)
	}
	if err != nil {
		r.err = errors.Join(r.err, err)
		return
	}
	e.SetSource(source)
	r.write(e)
}

// otherNamespace reports whether an object is a Namespace that is not being recorded.
func (r *Recorder) otherNamespace(obj kube.Object) bool {
	return kube.KindOf(obj) == kube.Namespaces && r.Namespace != "" && obj.GetName() != r.Namespace
}

func (r *Recorder) redacted(obj kube.Object) ([]byte, error) {
	clean, err := r.redactor.Redact(obj)
	if err != nil {
		return nil, err
	}
	return json.Marshal(clean)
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
