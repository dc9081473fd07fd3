// Package kubetest has an API server in memory, and builders for what goes into it.
// It runs no controllers: nothing changes but by a write or by the test.
package kubetest

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/kube"
)

// Fake is a kube.Client. It is safe for concurrent use, and shares no object with its callers.
type Fake struct {
	mu      sync.Mutex
	version int
	objects map[key]kube.Object
	// view answers reads, with the objects as transform leaves them.
	view          *kube.Snapshot
	transform     func(kube.Object) kube.Object
	logs          map[string]string
	calls, writes []Call
	before, after Hook
	pageSize      atomic.Int64
}

var _ kube.Client = (*Fake)(nil)

type key struct{ kind, namespace, name string }

func keyOf(obj kube.Object) key {
	return key{kube.KindOf(obj).Name, obj.GetNamespace(), obj.GetName()}
}

// Hook sees a call, and may use the Fake. An error that it returns is the call's answer.
type Hook func(Call) error

// New returns a cluster that holds copies of the objects, and whose clock stands at Start.
func New(objects ...kube.Object) *Fake {
	f := &Fake{objects: map[key]kube.Object{}, view: kube.NewSnapshot(), logs: map[string]string{}}
	f.SetTransform(func(obj kube.Object) kube.Object { return obj })
	f.SetNow(Start)
	f.Set(objects...)
	return f
}

// Now implements kube.Reader.
func (f *Fake) Now() time.Time { return f.view.Now() }

// SetNow sets the clock.
func (f *Fake) SetNow(now time.Time) { f.view.SetNow(now) }

// Advance moves the clock on.
func (f *Fake) Advance(d time.Duration) { f.SetNow(f.Now().Add(d)) }

// SetTransform sets what becomes of each object before it is read, such as the real client's trimming.
func (f *Fake) SetTransform(transform func(kube.Object) kube.Object) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.transform = transform
	for _, obj := range f.objects {
		f.view.Add(transform(clone(obj)))
	}
}

// Before sets the hook that runs ahead of every call. Nil removes it.
func (f *Fake) Before(hook Hook) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.before = hook
}

// After sets the hook that runs once a write has taken effect. Its error is an answer that was lost.
func (f *Fake) After(hook Hook) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.after = hook
}

// Set stores objects as someone else's write would, each in place of any of its name.
func (f *Fake) Set(objects ...kube.Object) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, obj := range objects {
		f.store(clone(obj))
	}
}

// Remove takes objects away at once, whatever finalizers they have.
func (f *Fake) Remove(objects ...kube.Object) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, obj := range objects {
		if held := f.objects[keyOf(obj)]; held != nil {
			f.remove(held)
		}
	}
}

// SetLog sets what Logs returns for a container.
func (f *Fake) SetLog(pod, container, log string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.logs[pod+"/"+container] = log
}

// Stored returns the whole of the object that now has the kind and name of like, or nil. It is not a call.
func Stored[T kube.Object](f *Fake, like T) (stored T) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if held, ok := f.objects[keyOf(like)].(T); ok {
		return clone(held)
	}
	return stored
}

// Change edits a stored object as someone else would.
func Change[T kube.Object](f *Fake, like T, edit func(T)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	obj := clone(f.objects[keyOf(like)].(T))
	edit(obj)
	f.store(obj)
}

// Calls lists every call, the failed ones too.
func (f *Fake) Calls() []Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.calls)
}

// Writes lists the writes that took effect, in their order.
func (f *Fake) Writes() []Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.writes)
}

// Reads counts the calls that only read.
func (f *Fake) Reads() int {
	return len(slices.DeleteFunc(f.Calls(), Call.IsWrite))
}

// Forget empties the lists of calls and writes.
func (f *Fake) Forget() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls, f.writes = nil, nil
}

// Get implements kube.Reader.
func (f *Fake) Get(ctx context.Context, kind kube.Kind, namespace, name string) (kube.Object, error) {
	if err := f.begin(ctx, Call{Verb: Get, Kind: kind, Namespace: namespace, Name: name}); err != nil {
		return nil, fmt.Errorf("get %s %q: %w", kind.Name, name, err)
	}
	f.view.Complete(kind)
	obj, err := f.view.Get(ctx, kind, namespace, name)
	if err != nil {
		return nil, err
	}
	return served(kind, obj), nil
}

// List implements kube.Reader.
func (f *Fake) List(ctx context.Context, kind kube.Kind, query kube.Query) ([]kube.Object, error) {
	if err := f.begin(ctx, Call{Verb: List, Kind: kind, Namespace: query.Namespace}); err != nil {
		return nil, fmt.Errorf("list %s: %w", kind.Resource, err)
	}
	f.view.Complete(kind)
	list, err := f.view.List(ctx, kind, query)
	for i, obj := range list {
		list[i] = served(kind, obj)
	}
	return list, err
}

// Page implements kube.Pager. A token is the name that the page before has ended on.
func (f *Fake) Page(ctx context.Context, kind kube.Kind, query kube.Query, token string, each func(kube.Object)) (string, error) {
	if err := f.begin(ctx, Call{Verb: List, Kind: kind, Namespace: query.Namespace, Continue: token}); err != nil {
		return "", fmt.Errorf("list %s: %w", kind.Resource, err)
	}
	f.view.Complete(kind)
	keep, next := query.Keep, ""
	query.Keep = func(obj kube.Object) bool { return obj.GetName() > token }
	list, err := f.view.List(ctx, kind, query)
	if size := int(f.pageSize.Load()); size > 0 && len(list) > size {
		list, next = list[:size], list[size-1].GetName()
	}
	for _, obj := range list {
		if obj = served(kind, obj); keep == nil || keep(obj) {
			each(obj)
		}
	}
	return next, err
}

// SetPageSize sets how many objects a page has. At first there is no limit.
func (f *Fake) SetPageSize(size int) { f.pageSize.Store(int64(size)) }

// Logs implements kube.LogReader.
func (f *Fake) Logs(ctx context.Context, namespace, pod, container string, _ bool, _ int) (string, error) {
	if err := f.begin(ctx, Call{Verb: Get, Kind: kube.Pods, Namespace: namespace, Name: pod, Subresource: "log"}); err != nil {
		return "", fmt.Errorf("read the log of Pod %q: %w", pod, err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.logs[pod+"/"+container], nil
}

func (f *Fake) begin(ctx context.Context, call Call) error {
	f.mu.Lock()
	f.calls = append(f.calls, call)
	hook := f.before
	f.mu.Unlock()
	if hook != nil {
		if err := hook(call); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// store takes the object over, and gives it the next resourceVersion.
func (f *Fake) store(obj kube.Object) {
	f.version++
	obj.SetResourceVersion(strconv.Itoa(f.version))
	if obj.GetUID() == "" {
		obj.SetUID(types.UID("uid-" + obj.GetResourceVersion()))
	}
	f.objects[keyOf(obj)] = obj
	f.view.Add(f.transform(clone(obj)))
}

func (f *Fake) remove(obj kube.Object) {
	delete(f.objects, keyOf(obj))
	f.view.Remove(obj)
}

func served(kind kube.Kind, obj kube.Object) kube.Object {
	if !kind.MetadataOnly {
		return clone(obj)
	}
	partial := meta.AsPartialObjectMetadata(clone(obj))
	partial.SetGroupVersionKind(kind.GVK())
	return partial
}

func clone[T kube.Object](obj T) T { return obj.DeepCopyObject().(T) }
