package kube

import (
	"context"
	"time"
)

// lists is a Reader of one namespace that lists a kind the first time it is asked for one,
// and answers from memory after that. Its requests grow with pages, not with objects.
// It is not safe for concurrent use.
type lists struct {
	source    Reader
	namespace string
	narrow    map[Kind]Query
	snapshot  *Snapshot
	listed    map[Kind]error
	global    map[globalKey]answer
}

type globalKey struct {
	kind Kind
	name string
}

type answer struct {
	obj Object
	err error
}

// NewLists returns a Reader of one namespace of source. The kinds in narrow hold only
// what their query matches, so the caller must not ask for anything else of them.
// A snapshot has nothing to save by it, and is returned as it is.
func NewLists(source Reader, namespace string, narrow map[Kind]Query) Reader {
	if _, inMemory := source.(*Snapshot); inMemory {
		return source
	}
	return &lists{
		source: source, namespace: namespace, narrow: narrow,
		snapshot: NewSnapshot(), listed: map[Kind]error{}, global: map[globalKey]answer{},
	}
}

// Now implements Reader.
func (l *lists) Now() time.Time { return l.source.Now() }

// Get implements Reader. Objects outside namespaces are read singly, once each.
func (l *lists) Get(ctx context.Context, kind Kind, namespace, name string) (Object, error) {
	if !kind.Namespaced() {
		key := globalKey{kind, name}
		known, ok := l.global[key]
		if !ok {
			known.obj, known.err = l.source.Get(ctx, kind, "", name)
			l.global[key] = known
		}
		return known.obj, known.err
	}
	if err := l.load(ctx, kind); err != nil {
		return nil, err
	}
	return l.snapshot.Get(ctx, kind, namespace, name)
}

// List implements Reader.
func (l *lists) List(ctx context.Context, kind Kind, query Query) ([]Object, error) {
	if err := l.load(ctx, kind); err != nil {
		return nil, err
	}
	return l.snapshot.List(ctx, kind, query)
}

func (l *lists) load(ctx context.Context, kind Kind) error {
	err, done := l.listed[kind]
	if done {
		return err
	}
	query := l.narrow[kind]
	query.Namespace = l.namespace
	objects, err := l.source.List(ctx, kind, query)
	if err == nil {
		l.snapshot.Add(objects...)
		l.snapshot.Complete(kind)
	}
	l.listed[kind] = err
	return err
}
