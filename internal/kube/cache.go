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
	key := objectKey{kind, namespace, name}
	answer, ok := c.objects[key]
	if !ok || !kind.Builtin() && !kind.MetadataOnly {
		answer.value, answer.err = c.Reader.Get(ctx, kind, namespace, name)
		c.objects[key] = answer
	}
	return answer.value, answer.err
}

// List implements Reader.
func (c *cache) List(ctx context.Context, kind Kind, query Query) ([]Object, error) {
	if query.About == "" || query.Keep != nil {
		return c.Reader.List(ctx, kind, query)
	}
	answer, ok := c.events[query.About]
	if !ok {
		answer.value, answer.err = c.Reader.List(ctx, kind, query)
		c.events[query.About] = answer
	}
	return answer.value, answer.err
}
