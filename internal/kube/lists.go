package kube

import (
	"context"
	"errors"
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
// A kind of which source has no full list, as with files, is read from source each time.
func NewLists(source Reader, namespace string, narrow map[Kind]Query) Reader {
	return &lists{
		source: source, namespace: namespace, narrow: narrow,
		snapshot: NewSnapshot(), listed: map[Kind]error{}, global: map[globalKey]answer{},
	}
}

// Now implements Reader.
func (l *lists) Now() time.Time { return l.source.Now() }

// Get implements Reader. Objects outside namespaces are read singly, once each.
func (l *lists) Get(ctx context.Context, kind Kind, namespace, name string) (Object, error) {
	if namespace == "" {
		key := globalKey{kind, name}
		known, ok := l.global[key]
		if !ok {
			known.obj, known.err = l.source.Get(ctx, kind, "", name)
			l.global[key] = known
		}
		return known.obj, known.err
	}
	reader, err := l.load(ctx, kind, namespace)
	if err != nil {
		return nil, err
	}
	return reader.Get(ctx, kind, namespace, name)
}

// List implements Reader.
func (l *lists) List(ctx context.Context, kind Kind, query Query) ([]Object, error) {
	reader, err := l.load(ctx, kind, query.Namespace)
	if err != nil {
		return nil, err
	}
	return reader.List(ctx, kind, query)
}

// load returns the Reader that answers for a kind. A request without a namespace is for a kind that has none.
func (l *lists) load(ctx context.Context, kind Kind, namespace string) (Reader, error) {
	err, done := l.listed[kind]
	if !done {
		query := l.narrow[kind]
		if namespace != "" {
			query.Namespace = l.namespace
		}
		var objects []Object
		if objects, err = l.source.List(ctx, kind, query); err == nil {
			l.snapshot.Add(objects...)
			l.snapshot.Complete(kind)
		}
		l.listed[kind] = err
	}
	if errors.Is(err, ErrOmitted) {
		return l.source, nil
	}
	return l.snapshot, err
}
