package kube

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// cache is the Reader of one reconcile. It reads each built-in object, each owner's metadata and each
// object's Events once, so that evaluating again costs only the other lists.
// It is not safe for concurrent use.
type cache struct {
	Reader
	objects map[objectKey]cached[Object]
	events  map[types.UID]cached[[]Object]
}

type objectKey struct {
	kind            Kind
	namespace, name string
}

type cached[T any] struct {
	value T
	err   error
}

// NewCache returns a Reader that remembers the answers of source.
func NewCache(source Reader) Reader {
	return &cache{Reader: source, objects: map[objectKey]cached[Object]{}, events: map[types.UID]cached[[]Object]{}}
}

// Get implements Reader.
func (c *cache) Get(ctx context.Context, kind Kind, namespace, name string) (Object, error) {
	get := func() (Object, error) { return c.Reader.Get(ctx, kind, namespace, name) }
	if !kind.Builtin() && !kind.MetadataOnly {
		return get()
	}
	return remember(c.objects, objectKey{kind, namespace, name}, get)
}

// List implements Reader.
func (c *cache) List(ctx context.Context, kind Kind, query Query) ([]Object, error) {
	if query.About == "" || query.Keep != nil {
		return c.Reader.List(ctx, kind, query)
	}
	return remember(c.events, query.About, func() ([]Object, error) { return c.Reader.List(ctx, kind, query) })
}

// remember reads once for each key. An error is kept too, so that all callers see the same.
func remember[K comparable, T any](answers map[K]cached[T], key K, read func() (T, error)) (T, error) {
	answer, ok := answers[key]
	if !ok {
		answer.value, answer.err = read()
		answers[key] = answer
	}
	return answer.value, answer.err
}

// lists is a Reader of one namespace that lists a kind the first time it is asked for one,
// and answers from memory after that. Its requests grow with pages, not with objects.
// It is not safe for concurrent use.
type lists struct {
	source    Reader
	namespace string
	narrow    map[Kind]Query
	snapshot  *Snapshot
	listed    map[Kind]error
	global    map[objectKey]cached[Object]
}

// NewLists returns a Reader of one namespace of source. The kinds in narrow hold only
// what their query matches, so the caller must not ask for anything else of them.
// A kind of which source has no full list, as with files, is read from source each time.
func NewLists(source Reader, namespace string, narrow map[Kind]Query) Reader {
	return &lists{
		source: source, namespace: namespace, narrow: narrow,
		snapshot: NewSnapshot(), listed: map[Kind]error{}, global: map[objectKey]cached[Object]{},
	}
}

// Now implements Reader.
func (l *lists) Now() time.Time { return l.source.Now() }

// Get implements Reader. Objects outside namespaces are read singly, once each.
func (l *lists) Get(ctx context.Context, kind Kind, namespace, name string) (Object, error) {
	if namespace == "" {
		return remember(l.global, objectKey{kind, "", name}, func() (Object, error) {
			return l.source.Get(ctx, kind, "", name)
		})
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
	if OfFiles(l.source) {
		return l.source, nil
	}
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
