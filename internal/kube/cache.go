package kube

import (
	"context"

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
