package kube

import (
	"context"
	"fmt"
)

// mostRechecks bounds the reads of objects that a prefetched list lacks. After a mass deletion they are all gone indeed.
const mostRechecks = 64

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

// recheck reports whether to ask the source for an object that its list lacks. A prefetched list
// may be older than that of the pods, and so lack a new pod's owner.
func (l *Lists) recheck(key objectKey) bool {
	if _, asked := l.single[key]; asked {
		return true
	}
	if l.prefetched[key.kind] == nil || l.rechecks == mostRechecks {
		return false
	}
	l.rechecks++
	return true
}
