package kube

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"

	"k8s.io/utils/lru"
)

// recentlyRead is enough objects for the pods of an owner to share one copy of it.
const recentlyRead = 256

// protobuf is what the Go types of Kubernetes' own kinds have.
type protobuf interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// compressedStore holds objects as compressed protobuf, and decodes one each time it is read. Like etcd,
// it keeps times to the second. It never frees what is replaced, so it suits what is listed once.
type compressedStore struct {
	kind      Kind
	newObject func() Object
	// hash stands in for names and UIDs, which would take more memory than the objects do.
	hash func(string) uint32

	blocks  blocks
	entries []entry
	// byName holds the newest entry of each name. Names whose hashes collide take the next free key.
	byName map[uint32]entryID
	// byRelated holds the newest entry for the hash of each related UID.
	byRelated   map[uint32]entryID
	byNamespace map[string][]entryID
	// whole holds the objects that have no protobuf, and those from text, whose times are finer than a second.
	whole  map[entryID]Object
	recent *lru.Cache
}

// entryID is a place in entries. Zero is none.
type entryID uint32

// entry is one version of an object.
type entry struct {
	at position
	// previous is the entry before this one with the same hash of its related UID.
	previous entryID
	removed  bool
}

func (r *Registry) newCompressedStore(kind Kind) *compressedStore {
	seed := maphash.MakeSeed()
	c := &compressedStore{
		kind: kind, hash: func(text string) uint32 { return uint32(maphash.String(seed, text)) },
		entries: make([]entry, 1), byName: map[uint32]entryID{}, byRelated: map[uint32]entryID{},
		byNamespace: map[string][]entryID{}, whole: map[entryID]Object{}, recent: lru.New(recentlyRead),
	}
	if r.typed(kind) {
		c.newObject = func() Object { return r.newObject(kind) }
	}
	return c
}

// find returns the key of a name in byName, and its newest version if it has had one.
func (c *compressedStore) find(namespace, name string) (key uint32, id entryID, obj Object) {
	for key = c.hash(namespace + "/" + name); c.byName[key] != 0; key++ {
		id = c.byName[key]
		obj = c.read(id)
		if obj.GetNamespace() == namespace && obj.GetName() == name {
			return key, id, obj
		}
	}
	return key, 0, nil
}

func (c *compressedStore) get(namespace, name string) Object {
	_, id, obj := c.find(namespace, name)
	if id == 0 || c.entries[id].removed {
		return nil
	}
	c.recent.Add(id, obj)
	return obj
}

func (c *compressedStore) add(obj Object) {
	id, added := entryID(len(c.entries)), entry{}
	if data, ok := c.encode(obj); ok {
		added.at = c.blocks.append(data)
	} else {
		c.whole[id] = obj
	}
	if uid := relatedUID(obj); uid != "" {
		key := c.hash(string(uid))
		added.previous, c.byRelated[key] = c.byRelated[key], id
	}
	key, _, _ := c.find(obj.GetNamespace(), obj.GetName())
	c.entries, c.byName[key] = append(c.entries, added), id
	c.byNamespace[obj.GetNamespace()] = append(c.byNamespace[obj.GetNamespace()], id)
}

func (c *compressedStore) remove(obj Object) {
	_, id, _ := c.find(obj.GetNamespace(), obj.GetName())
	c.entries[id].removed = true
}

func (c *compressedStore) candidates(query Query) iter.Seq[Object] {
	var ids []entryID
	switch uid := cmp.Or(query.About, query.Owner); {
	case uid != "":
		for id := c.byRelated[c.hash(string(uid))]; id != 0; id = c.entries[id].previous {
			ids = append(ids, id)
		}
	case query.Namespace != "":
		ids = slices.Clone(c.byNamespace[query.Namespace])
	default:
		for _, some := range c.byNamespace {
			ids = append(ids, some...)
		}
	}
	ids = slices.DeleteFunc(ids, func(id entryID) bool { return c.entries[id].removed })
	// In this order each block is unpacked once.
	slices.Sort(ids)
	return func(yield func(Object) bool) {
		for _, id := range ids {
			if !yield(c.read(id)) {
				return
			}
		}
	}
}

func (c *compressedStore) namespaces() iter.Seq[string] {
	return func(yield func(string) bool) {
		for namespace, ids := range c.byNamespace {
			if slices.ContainsFunc(ids, func(id entryID) bool { return !c.entries[id].removed }) && !yield(namespace) {
				return
			}
		}
	}
}

func (c *compressedStore) encode(obj Object) (data []byte, ok bool) {
	message, ok := obj.(protobuf)
	if !ok || c.newObject == nil || obj.GetAnnotations()[FromText] != "" {
		return nil, false
	}
	data, err := message.Marshal()
	return data, err == nil
}

func (c *compressedStore) read(id entryID) Object {
	if obj := c.whole[id]; obj != nil {
		return obj
	}
	if obj, ok := c.recent.Get(id); ok {
		return obj.(Object)
	}
	obj := c.newObject()
	if err := obj.(protobuf).Unmarshal(c.blocks.read(c.entries[id].at)); err != nil {
		panic(fmt.Errorf("a %s cannot be decoded from its own encoding: %w", c.kind.Name, err))
	}
	return setGVK(obj, c.kind)
}
