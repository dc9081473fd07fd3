package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// mostRechecks bounds the reads of objects that a prefetched list lacks. After a mass deletion they are all gone indeed.
const mostRechecks = 64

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
	if errors.Is(err, ErrAbsent) && l.prefetched[kind] != nil {
		// This list may be older than that of the pods, and so lack a new pod's owner.
		if _, known := l.single[objectKey{kind, namespace, name}]; known || l.rechecks < mostRechecks {
			if !known {
				l.rechecks++
			}
			return l.getOnce(ctx, kind, namespace, name)
		}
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

// prefetch lists the filter's kinds one after another, until the context ends or Close is called.
func (l *Lists) prefetch(ctx context.Context) {
	l.prefetched = map[Kind]chan error{}
	for _, kind := range l.pods.Prefetch {
		l.prefetched[kind] = make(chan error, 1)
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	l.stopPrefetch = func() {
		cancel()
		<-done
	}
	go func() {
		defer close(done)
		for _, kind := range l.pods.Prefetch {
			l.prefetched[kind] <- l.readInBackground(ctx, kind)
		}
	}()
}

// readInBackground turns a panic into an error, as no caller can recover from it.
func (l *Lists) readInBackground(ctx context.Context, kind Kind) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("list %s: internal error: %v", kind.Resource, cause)
		}
	}()
	return l.read(ctx, kind, l.namespace)
}

// Close ends the lists that PodFilter.Prefetch has begun, and waits for that.
func (l *Lists) Close() {
	if l.stopPrefetch != nil {
		l.stopPrefetch()
	}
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
