package kube

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Snapshot is a cluster in memory: saved files, replayed events or a sweep's lists.
// It answers ErrOmitted for what it lacks, unless it was told that it has all of a kind.
type Snapshot struct {
	mu      sync.RWMutex
	now     time.Time
	shelves map[schema.GroupKind]*shelf
}

// shelf holds the objects of one kind.
type shelf struct {
	complete bool
	objects  map[string]map[string]Object // by namespace and name
	related  map[types.UID]map[string]Object
	// gone holds the UID that each name had when it was deleted.
	gone map[types.NamespacedName]types.UID
}

// NewSnapshot returns an empty snapshot whose clock stands at zero.
func NewSnapshot() *Snapshot { return &Snapshot{shelves: map[schema.GroupKind]*shelf{}} }

// Now returns the time that the snapshot shows.
func (s *Snapshot) Now() time.Time {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.now
}

// SetNow sets the time that the snapshot shows.
func (s *Snapshot) SetNow(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.now = now.UTC()
}

// Complete declares that the snapshot has every object of these kinds.
func (s *Snapshot) Complete(kinds ...Kind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, kind := range kinds {
		s.shelf(kind).complete = true
	}
}

// Add takes over objects, each in place of any of its name. A version that arrives after
// a newer one, or after its own deletion, is dropped.
func (s *Snapshot) Add(objects ...Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, obj := range objects {
		kind := KindOf(obj)
		s.shelf(kind).add(slim(stamp(obj, kind)))
	}
}

// Remove records that an object was deleted. A successor of the same name stays.
func (s *Snapshot) Remove(obj Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	shelf := s.shelf(KindOf(obj))
	if held := shelf.objects[obj.GetNamespace()][obj.GetName()]; held != nil && held.GetUID() == obj.GetUID() {
		shelf.remove(held)
	}
	shelf.gone[nameOf(obj)] = obj.GetUID()
}

// Get implements Reader.
func (s *Snapshot) Get(_ context.Context, kind Kind, namespace, name string) (Object, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	reason := ErrOmitted
	if shelf := s.shelves[kind.key()]; shelf != nil {
		if obj, ok := shelf.objects[namespace][name]; ok {
			return obj, nil
		}
		if _, gone := shelf.gone[types.NamespacedName{Namespace: namespace, Name: name}]; gone || shelf.complete {
			reason = ErrAbsent
		}
	}
	return nil, fmt.Errorf("%s %q %w", kind.Name, name, reason)
}

// List implements Reader. The objects come in order of namespace and name.
func (s *Snapshot) List(_ context.Context, kind Kind, query Query) ([]Object, error) {
	s.mu.RLock()
	var candidates []Object
	shelf := s.shelves[kind.key()]
	if shelf != nil {
		candidates = shelf.candidates(query)
	}
	complete := shelf != nil && shelf.complete
	s.mu.RUnlock()

	list := slices.DeleteFunc(candidates, func(obj Object) bool {
		return query.Namespace != "" && obj.GetNamespace() != query.Namespace || !query.matches(obj)
	})
	slices.SortFunc(list, func(a, b Object) int {
		return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
	})
	if !complete {
		return list, fmt.Errorf("the full list of %s %w", kind.Resource, ErrOmitted)
	}
	return list, nil
}

// Namespaces lists the namespaces in which the snapshot has anything.
func (s *Snapshot) Namespaces() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	seen := map[string]bool{}
	for _, shelf := range s.shelves {
		for namespace := range shelf.objects {
			seen[namespace] = true
		}
	}
	delete(seen, "")
	return slices.Sorted(maps.Keys(seen))
}

func (s *Snapshot) shelf(kind Kind) *shelf {
	if s.shelves[kind.key()] == nil {
		s.shelves[kind.key()] = &shelf{
			objects: map[string]map[string]Object{},
			related: map[types.UID]map[string]Object{},
			gone:    map[types.NamespacedName]types.UID{},
		}
	}
	return s.shelves[kind.key()]
}

func (s *shelf) add(obj Object) {
	if uid, gone := s.gone[nameOf(obj)]; gone && uid != "" && uid == obj.GetUID() {
		return
	}
	if held := s.objects[obj.GetNamespace()][obj.GetName()]; held != nil {
		if older(obj, held) {
			return
		}
		s.remove(held)
	}
	file(s.objects, obj.GetNamespace(), obj.GetName(), obj)
	if uid := relative(obj); uid != "" {
		file(s.related, uid, nameOf(obj).String(), obj)
	}
}

func (s *shelf) remove(obj Object) {
	unfile(s.objects, obj.GetNamespace(), obj.GetName())
	unfile(s.related, relative(obj), nameOf(obj).String())
}

func (s *shelf) candidates(query Query) []Object {
	if uid := cmp.Or(query.About, query.Owner); uid != "" {
		return slices.Collect(maps.Values(s.related[uid]))
	}
	if query.Namespace != "" {
		return slices.Collect(maps.Values(s.objects[query.Namespace]))
	}
	var all []Object
	for _, objects := range s.objects {
		all = slices.AppendSeq(all, maps.Values(objects))
	}
	return all
}

func file[K comparable](index map[K]map[string]Object, key K, name string, obj Object) {
	if index[key] == nil {
		index[key] = map[string]Object{}
	}
	index[key][name] = obj
}

func unfile[K comparable](index map[K]map[string]Object, key K, name string) {
	delete(index[key], name)
	if len(index[key]) == 0 {
		delete(index, key)
	}
}

// relative is the UID under which an object is looked up: an Event's subject, or else the owner.
func relative(obj Object) types.UID {
	if event, ok := obj.(*corev1.Event); ok {
		return event.InvolvedObject.UID
	}
	if owner := OwnerOf(obj); owner != nil {
		return owner.UID
	}
	return ""
}

func nameOf(obj Object) types.NamespacedName {
	return types.NamespacedName{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// older reports whether a came before b. Versions that are not numbers have no order.
func older(a, b Object) bool {
	first, errA := strconv.ParseUint(a.GetResourceVersion(), 10, 64)
	second, errB := strconv.ParseUint(b.GetResourceVersion(), 10, 64)
	return errA == nil && errB == nil && first < second
}
