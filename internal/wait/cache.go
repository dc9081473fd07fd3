package wait

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
)

// Cluster is what a wait needs of an API server. None of it writes.
type Cluster interface {
	kube.Reader
	kube.LogReader
	Version(ctx context.Context, kind kube.Kind, namespace string) (string, error)
	Watch(ctx context.Context, kind kube.Kind, namespace, version string, deliver func(kube.Change)) (string, error)
}

const (
	// The pause after a request that failed doubles from the first to the longest.
	firstRetry, longestRetry = 200 * time.Millisecond, 5 * time.Second
	// getCacheTTL is how long the result of a get is kept for an object that is not watched, such as a Node.
	getCacheTTL = time.Minute
)

// cache is a kube.Reader that starts to watch a kind in a namespace when it is first asked for one,
// so a wait needs only the rights that its workloads call for. One goroutine uses it, and applies its updates.
type cache struct {
	cluster  Cluster
	warn     func(string)
	snapshot *kube.Snapshot
	watches  map[source]*watchState
	gets     map[analyzer.Key]getResult
	updates  chan update
	watching sync.WaitGroup
	broken   rate.Sometimes
}

type source struct {
	kind      kube.Kind
	namespace string
}

// watchState is the state of one list and its watch.
type watchState struct {
	// err is why the snapshot cannot answer for the source.
	err     error
	watched bool
	tried   time.Time
}

type getResult struct {
	object kube.Object
	err    error
	at     time.Time
}

// update is a change to an object, or else the error of a watch.
type update struct {
	source  source
	object  kube.Object
	deleted bool
	err     error
}

func newCache(cluster Cluster, warn func(string)) *cache {
	return &cache{
		cluster: cluster, warn: warn, snapshot: kube.NewSnapshot(), watches: map[source]*watchState{},
		gets: map[analyzer.Key]getResult{}, updates: make(chan update, 1024), broken: rate.Sometimes{Interval: time.Minute},
	}
}

// Now implements kube.Reader.
func (c *cache) Now() time.Time { return c.cluster.Now() }

// Get implements kube.Reader. A watch that it starts lasts as long as the context.
func (c *cache) Get(ctx context.Context, kind kube.Kind, namespace, name string) (kube.Object, error) {
	if namespace != "" && kind.Builtin() {
		if err := c.load(ctx, source{kind, namespace}); err != nil {
			return nil, err
		}
		return c.snapshot.Get(ctx, kind, namespace, name)
	}
	key := analyzer.Key{Kind: kind, Namespace: namespace, Name: name}
	known, ok := c.gets[key]
	if !ok || time.Since(known.at) > getCacheTTL {
		known.object, known.err = c.cluster.Get(ctx, kind, namespace, name)
		known.at = time.Now()
		c.gets[key] = known
	}
	return known.object, known.err
}

// List implements kube.Reader.
func (c *cache) List(ctx context.Context, kind kube.Kind, query kube.Query) ([]kube.Object, error) {
	if err := c.load(ctx, source{kind, query.Namespace}); err != nil {
		return nil, err
	}
	return c.snapshot.List(ctx, kind, query)
}

func (c *cache) load(ctx context.Context, from source) error {
	if c.watches[from] == nil {
		c.watches[from] = &watchState{}
		c.watches[from].err = c.start(ctx, from)
	}
	return c.watches[from].err
}

// start takes the version before the list, so that no change falls between the list and the watch.
func (c *cache) start(ctx context.Context, from source) error {
	state := c.watches[from]
	state.tried = time.Now()
	version, err := c.cluster.Version(ctx, from.kind, from.namespace)
	if err == nil {
		err = c.list(ctx, from)
	}
	if err != nil {
		return err
	}
	state.err, state.watched = nil, true
	c.watching.Go(func() { c.watch(ctx, from, version) })
	return nil
}

func (c *cache) list(ctx context.Context, from source) error {
	query := kube.Query{Namespace: from.namespace}
	objects, err := c.cluster.List(ctx, from.kind, query)
	if err != nil {
		return err
	}
	listed := map[types.UID]bool{}
	for _, obj := range objects {
		listed[obj.GetUID()] = true
	}
	c.snapshot.Complete(from.kind)
	held, _ := c.snapshot.List(ctx, from.kind, query)
	for _, obj := range held {
		if !listed[obj.GetUID()] {
			c.snapshot.Remove(obj)
		}
	}
	c.snapshot.Add(objects...)
	return nil
}

// watch resumes from the last resourceVersion, until that has expired or the watch is forbidden.
func (c *cache) watch(ctx context.Context, from source, version string) {
	send := func(u update) {
		select {
		case c.updates <- u:
		case <-ctx.Done():
		}
	}
	deliver := func(change kube.Change) {
		obj, err := decode(from.kind, change)
		send(update{source: from, object: obj, deleted: change.Type == watch.Deleted, err: err})
	}
	for pause := firstRetry; ; pause = min(2*pause, longestRetry) {
		began := time.Now()
		var err error
		version, err = c.cluster.Watch(ctx, from.kind, from.namespace, version, deliver)
		if err != nil && ctx.Err() == nil {
			send(update{source: from, err: err})
		}
		if endsWatch(err) {
			return
		}
		if time.Since(began) > longestRetry {
			pause = firstRetry
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

func endsWatch(err error) bool { return errors.Is(err, kube.ErrExpired) || apierrors.IsForbidden(err) }

func decode(kind kube.Kind, change kube.Change) (kube.Object, error) {
	data, err := change.Object.MarshalJSON()
	if err != nil {
		return nil, err
	}
	obj, err := registry.Kinds().Decode(kind.GVK().GroupVersion().String(), kind.Name, data)
	if err != nil {
		return nil, err
	}
	return registry.Kinds().Trim(obj), nil
}

func (c *cache) apply(u update) {
	state := c.watches[u.source]
	switch {
	case apierrors.IsForbidden(u.err):
		state.watched, state.err = false, u.err
	case errors.Is(u.err, kube.ErrExpired):
		state.watched = false
	case u.err != nil:
		c.warnBroken(u.err)
	case u.deleted:
		c.snapshot.Remove(u.object)
	default:
		c.snapshot.Add(u.object)
	}
}

func (c *cache) warnBroken(err error) {
	c.broken.Do(func() { c.warn(fmt.Sprintf("a watch is broken, and will be resumed: %v", err)) })
}

// repair restarts the watches that have expired, or could not be started.
func (c *cache) repair(ctx context.Context) {
	for from, state := range c.watches {
		if state.watched || apierrors.IsForbidden(state.err) || time.Since(state.tried) < longestRetry {
			continue
		}
		switch err := c.start(ctx, from); {
		case apierrors.IsForbidden(err):
			state.err = err
		case err != nil && ctx.Err() == nil:
			c.warnBroken(err)
		}
	}
}

// refresh lists everything again. A watch can lag without any error, and a wait must not fail on stale objects.
func (c *cache) refresh(ctx context.Context) error {
	for from, state := range c.watches {
		if state.err != nil {
			continue
		}
		switch err := c.list(ctx, from); {
		case apierrors.IsForbidden(err):
			state.err = err
		case err != nil:
			return err
		}
	}
	return nil
}
