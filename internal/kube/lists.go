package kube

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Lists is a Reader of one namespace that lists a kind the first time it is asked for one,
// and answers from memory after that. Its requests grow with pages, not with objects.
// It is not safe for concurrent use.
type Lists struct {
	source    Reader
	namespace string
	snapshot  *Snapshot
	listed    map[Kind]error
	// prefetched has the outcome of each list that is read in the background.
	prefetched   map[Kind]chan error
	stopPrefetch func()
	rechecks     int
	// single holds the objects that were read one by one.
	single map[objectKey]cached[Object]
	// pods is nil if all pods are held.
	pods *podList
}

// PodFilter has Lists hold no more of a large namespace than the pods that are in trouble or have failed,
// and the Events of those in trouble. What concerns the other pods is then asked of the source.
type PodFilter struct {
	// Fine reports whether a pod is healthy or has finished. The pod may come without its spec.
	Fine func(*corev1.Pod) bool
	// Unfinished lists no finished pod, so the caller must not ask for one. It holds no pod that is fine, however few they are.
	Unfinished bool
	// Prefetch names kinds that the caller is sure to ask for. If the pods take several pages, these are listed meanwhile.
	Prefetch []Kind
}

// NewLists returns a Reader of one namespace of source. The filter may be nil.
// A kind of which source has no full list, as with files, is read from source each time.
func NewLists(source Reader, namespace string, filter *PodFilter) *Lists {
	l := &Lists{
		source: source, namespace: namespace,
		snapshot: NewSnapshot(), listed: map[Kind]error{}, single: map[objectKey]cached[Object]{},
	}
	if api, ok := source.(*API); ok {
		l.snapshot = api.kinds.NewCompressedSnapshot()
		l.snapshot.trim = nil // The client has done that.
	}
	if pager, ok := source.(Pager); ok && filter != nil {
		l.pods = newPodList(pager, *filter)
	}
	return l
}

// Now implements Reader.
func (l *Lists) Now() time.Time { return l.source.Now() }

// Get implements Reader. Objects outside namespaces are read singly, once each.
func (l *Lists) Get(ctx context.Context, kind Kind, namespace, name string) (Object, error) {
	if namespace == "" {
		return l.getOnce(ctx, kind, namespace, name)
	}
	reader, err := l.load(ctx, kind, namespace)
	if err != nil {
		return nil, err
	}
	obj, err := reader.Get(ctx, kind, namespace, name)
	if err != nil && kind == Pods && l.pods.leavesOut() {
		return l.getOnce(ctx, kind, namespace, name)
	}
	if errors.Is(err, ErrAbsent) && l.recheck(objectKey{kind, namespace, name}) {
		return l.getOnce(ctx, kind, namespace, name)
	}
	return obj, err
}

func (l *Lists) getOnce(ctx context.Context, kind Kind, namespace, name string) (Object, error) {
	return remember(l.single, objectKey{kind, namespace, name}, func() (Object, error) {
		return l.source.Get(ctx, kind, namespace, name)
	})
}

// List implements Reader.
func (l *Lists) List(ctx context.Context, kind Kind, query Query) ([]Object, error) {
	reader, err := l.load(ctx, kind, query.Namespace)
	if err != nil {
		return nil, err
	}
	if kind == Pods && l.pods.leavesOut() {
		return l.listPods(ctx, query)
	}
	return reader.List(ctx, kind, query)
}

// load returns the Reader that answers for a kind. A request without a namespace is for a kind that has none.
func (l *Lists) load(ctx context.Context, kind Kind, namespace string) (Reader, error) {
	if _, inMemory := l.source.(*Snapshot); inMemory {
		return l.source, nil
	}
	err, done := l.listed[kind]
	if !done {
		if outcome, begun := l.prefetched[kind]; begun {
			err = <-outcome
		} else {
			err = l.read(ctx, kind, namespace)
		}
		l.listed[kind] = err
		l.snapshot.Complete(kind)
	}
	if errors.Is(err, ErrOmitted) {
		return l.source, nil
	}
	return l.snapshot, err
}

func (l *Lists) read(ctx context.Context, kind Kind, namespace string) error {
	var query Query
	if namespace != "" {
		query.Namespace = l.namespace
	}
	switch {
	case l.pods == nil:
	case kind == Pods:
		_, err := l.ReadPods(ctx, nil, nil)
		return err
	case kind == Events:
		// Most Events are about pods that are fine.
		if _, err := l.load(ctx, Pods, namespace); err != nil {
			return err
		}
		query.Keep = l.pods.concerns
	}
	pager, ok := l.source.(Pager)
	if !ok {
		objects, err := l.source.List(ctx, kind, query)
		l.snapshot.Add(objects...)
		return err
	}
	_, err := walk(ctx, pager, kind, query, "", func(obj Object) { l.snapshot.Add(obj) }, nil)
	return err
}
