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

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Snapshot is a cluster in memory: saved files, replayed events or a sweep's lists.
// It answers ErrOmitted for what it lacks, unless it was told that it has all of a kind.
type Snapshot struct {
	mu       sync.RWMutex
	now      time.Time
	trim     func(Object) Object
	newStore func(Kind) store
	indexes  map[schema.GroupKind]*index
	ofFiles  bool
}

// index holds the objects of one kind.
type index struct {
	store
	complete bool
	// gone holds the UID that each name had when it was deleted.
	gone map[types.NamespacedName]types.UID
}

// NewSnapshot returns an empty snapshot whose clock stands at zero.
func NewSnapshot() *Snapshot {
	return &Snapshot{newStore: newMapStore, indexes: map[schema.GroupKind]*index{}}
}

// NewSnapshot returns an empty snapshot that trims what is added to it.
func (r *Registry) NewSnapshot() *Snapshot {
	s := NewSnapshot()
	s.trim = r.Trim
	return s
}

// NewCompressedSnapshot is NewSnapshot with its objects compressed, so that a list takes only the memory
// of those that its query keeps. Nothing may be added to a kind while that kind is being listed.
func (r *Registry) NewCompressedSnapshot() *Snapshot {
	s := r.NewSnapshot()
	s.newStore = func(kind Kind) store { return r.newCompressedStore(kind) }
	return s
}

// NewFileSnapshot is NewCompressedSnapshot for files.
func (r *Registry) NewFileSnapshot() *Snapshot {
	s := r.NewCompressedSnapshot()
	s.ofFiles = true
	return s
}

// OfFiles reports whether a Reader is a snapshot of files, which shows one moment and no later one.
func OfFiles(r Reader) bool {
	s, ok := r.(*Snapshot)
	return ok && s.ofFiles
}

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
		s.indexOf(kind).complete = true
	}
}

// Add takes over objects, each in place of any of its name. A version that arrives after
// a newer one, or after its own deletion, is dropped.
func (s *Snapshot) Add(objects ...Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, obj := range objects {
		kind := KindOf(obj)
		if s.trim != nil {
			obj = s.trim(obj)
		}
		s.indexOf(kind).update(setGVK(obj, kind))
	}
}

// Remove records that an object was deleted. A successor of the same name stays.
func (s *Snapshot) Remove(obj Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	index := s.indexOf(KindOf(obj))
	if held := index.get(obj.GetNamespace(), obj.GetName()); held != nil && held.GetUID() == obj.GetUID() {
		index.remove(held)
	}
	index.gone[nameOf(obj)] = obj.GetUID()
}

// Get implements Reader.
func (s *Snapshot) Get(_ context.Context, kind Kind, namespace, name string) (Object, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	reason := ErrOmitted
	if index := s.indexes[kind.key()]; index != nil {
		if obj := index.get(namespace, name); obj != nil {
			return obj, nil
		}
		if _, gone := index.gone[types.NamespacedName{Namespace: namespace, Name: name}]; gone || index.complete {
			reason = ErrAbsent
		}
	}
	return nil, fmt.Errorf("%s %q %w", kind.Name, name, reason)
}

// List implements Reader. The objects come in order of namespace and name.
func (s *Snapshot) List(_ context.Context, kind Kind, query Query) ([]Object, error) {
	s.mu.RLock()
	candidates := slices.Values([]Object{})
	index := s.indexes[kind.key()]
	if index != nil {
		candidates = index.candidates(query)
	}
	complete := index != nil && index.complete
	s.mu.RUnlock()

	var list []Object
	for obj := range candidates {
		elsewhere := query.Namespace != "" && obj.GetNamespace() != query.Namespace
		if !elsewhere && query.matches(obj) {
			list = append(list, obj)
		}
	}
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
	for _, index := range s.indexes {
		for namespace := range index.namespaces() {
			seen[namespace] = true
		}
	}
	delete(seen, "")
	return slices.Sorted(maps.Keys(seen))
}

func (s *Snapshot) indexOf(kind Kind) *index {
	if s.indexes[kind.key()] == nil {
		s.indexes[kind.key()] = &index{store: s.newStore(kind), gone: map[types.NamespacedName]types.UID{}}
	}
	return s.indexes[kind.key()]
}

func (x *index) update(obj Object) {
	if uid, gone := x.gone[nameOf(obj)]; gone && uid != "" && uid == obj.GetUID() {
		return
	}
	if held := x.get(obj.GetNamespace(), obj.GetName()); held != nil {
		if older(obj, held) {
			return
		}
		x.remove(held)
	}
	x.add(obj)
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
