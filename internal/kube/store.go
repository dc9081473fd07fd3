package kube

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// store holds a Snapshot's objects of one kind. The Snapshot locks around each call.
type store interface {
	// get returns nil for a name that it does not have.
	get(namespace, name string) Object
	// add takes an object whose name is free.
	add(Object)
	remove(Object)
	// candidates yields at least the objects that match a query. They may be read after the lock is released.
	candidates(Query) iter.Seq[Object]
	namespaces() iter.Seq[string]
}

// mapStore holds objects as they were given.
type mapStore struct {
	objects map[string]map[string]Object // by namespace and name
	related map[types.UID]map[string]Object
}

func newMapStore(Kind) store {
	return &mapStore{objects: map[string]map[string]Object{}, related: map[types.UID]map[string]Object{}}
}

func (m *mapStore) get(namespace, name string) Object { return m.objects[namespace][name] }

func (m *mapStore) add(obj Object) {
	setEntry(m.objects, obj.GetNamespace(), obj.GetName(), obj)
	if uid := relatedUID(obj); uid != "" {
		setEntry(m.related, uid, nameOf(obj).String(), obj)
	}
}

func (m *mapStore) remove(obj Object) {
	deleteEntry(m.objects, obj.GetNamespace(), obj.GetName())
	deleteEntry(m.related, relatedUID(obj), nameOf(obj).String())
}

func (m *mapStore) candidates(query Query) iter.Seq[Object] {
	var all []Object
	switch uid := cmp.Or(query.About, query.Owner); {
	case uid != "":
		all = slices.Collect(maps.Values(m.related[uid]))
	case query.Namespace != "":
		all = slices.Collect(maps.Values(m.objects[query.Namespace]))
	default:
		for _, objects := range m.objects {
			all = slices.AppendSeq(all, maps.Values(objects))
		}
	}
	return slices.Values(all)
}

func (m *mapStore) namespaces() iter.Seq[string] { return maps.Keys(m.objects) }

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
