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
	trim    func(Object) Object
	indexes map[schema.GroupKind]*index
}

// index holds the objects of one kind.
type index struct {
	complete bool
	objects  map[string]map[string]Object // by namespace and name
	related  map[types.UID]map[string]Object
	// gone holds the UID that each name had when it was deleted.
	gone map[types.NamespacedName]types.UID
}

// NewSnapshot returns an empty snapshot whose clock stands at zero.
func NewSnapshot() *Snapshot { return &Snapshot{indexes: map[schema.GroupKind]*index{}} }

// NewSnapshot returns an empty snapshot that trims what is added to it.
func (r *Registry) NewSnapshot() *Snapshot {
	s := NewSnapshot()
	s.trim = r.Trim
	return s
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
		s.indexOf(kind).add(setGVK(obj, kind))
	}
}

// Remove records that an object was deleted. A successor of the same name stays.
func (s *Snapshot) Remove(obj Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	index := s.indexOf(KindOf(obj))
	if held := index.objects[obj.GetNamespace()][obj.GetName()]; held != nil && held.GetUID() == obj.GetUID() {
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
		if obj, ok := index.objects[namespace][name]; ok {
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
	var candidates []Object
	index := s.indexes[kind.key()]
	if index != nil {
		candidates = index.candidates(query)
	}
	complete := index != nil && index.complete
	s.mu.RUnlock()

	list := slices.DeleteFunc(candidates, func(obj Object) bool {
		elsewhere := query.Namespace != "" && obj.GetNamespace() != query.Namespace
		return elsewhere || !query.matches(obj)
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
	for _, index := range s.indexes {
		for namespace := range index.objects {
			seen[namespace] = true
		}
	}
	delete(seen, "")
	return slices.Sorted(maps.Keys(seen))
}

func (s *Snapshot) indexOf(kind Kind) *index {
	if s.indexes[kind.key()] == nil {
		s.indexes[kind.key()] = &index{
			objects: map[string]map[string]Object{},
			related: map[types.UID]map[string]Object{},
			gone:    map[types.NamespacedName]types.UID{},
		}
	}
	return s.indexes[kind.key()]
}

func (x *index) add(obj Object) {
	if uid, gone := x.gone[nameOf(obj)]; gone && uid != "" && uid == obj.GetUID() {
		return
	}
	if held := x.objects[obj.GetNamespace()][obj.GetName()]; held != nil {
		if older(obj, held) {
			return
		}
		x.remove(held)
	}
	setEntry(x.objects, obj.GetNamespace(), obj.GetName(), obj)
	if uid := relatedUID(obj); uid != "" {
		setEntry(x.related, uid, nameOf(obj).String(), obj)
	}
}

func (x *index) remove(obj Object) {
	deleteEntry(x.objects, obj.GetNamespace(), obj.GetName())
	deleteEntry(x.related, relatedUID(obj), nameOf(obj).String())
}

func (x *index) candidates(query Query) []Object {
	if uid := cmp.Or(query.About, query.Owner); uid != "" {
		return slices.Collect(maps.Values(x.related[uid]))
	}
	if query.Namespace != "" {
		return slices.Collect(maps.Values(x.objects[query.Namespace]))
	}
	var all []Object
	for _, objects := range x.objects {
		all = slices.AppendSeq(all, maps.Values(objects))
	}
	return all
}

func setEntry[K comparable](entries map[K]map[string]Object, key K, name string, obj Object) {
	if entries[key] == nil {
		entries[key] = map[string]Object{}
	}
	entries[key][name] = obj
}

func deleteEntry[K comparable](entries map[K]map[string]Object, key K, name string) {
	delete(entries[key], name)
	if len(entries[key]) == 0 {
		delete(entries, key)
	}
}

// relatedUID is the UID under which an object is looked up: an Event's subject, or else the owner.
func relatedUID(obj Object) types.UID {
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
