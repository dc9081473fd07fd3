package input

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/kube"
)

// identity is how text refers to an object.
type identity struct {
	kind, namespace, name string
}

func identify(obj kube.Object) identity {
	return identity{kube.KindOf(obj).Name, obj.GetNamespace(), obj.GetName()}
}

// inNamespace identifies what something in a namespace refers to, which may be a node.
func inNamespace(namespace, kind, name string) identity {
	if need, _ := kindNamed(kind); need.Info.ClusterScoped {
		namespace = ""
	}
	return identity{kind, namespace, name}
}

func subjectOf(event *corev1.Event) identity {
	return inNamespace(event.Namespace, event.InvolvedObject.Kind, event.InvolvedObject.Name)
}

func (id identity) syntheticUID() types.UID {
	return types.UID("text:" + strings.Join([]string{id.kind, id.namespace, id.name}, "/"))
}

func lacksUID(obj kube.Object) bool {
	if event, ok := obj.(*corev1.Event); ok {
		return event.InvolvedObject.UID == ""
	}
	return obj.GetUID() == "" || slices.ContainsFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == "" })
}

// document returns the object of this name from JSON or YAML, or nil.
func (c *collection) document(id identity) kube.Object {
	t := typeNamed(id.kind)
	kind, _ := kube.KindFor(t.apiVersion, t.kind)
	if obj, err := c.snapshot.Get(context.Background(), kind, id.namespace, id.name); err == nil {
		return obj
	}
	return c.unlinked[id]
}

// eachDocument visits the objects of one kind from JSON or YAML, in no order. They may not all fit in memory.
func (c *collection) eachDocument(kind kube.Kind, visit func(kube.Object)) {
	// The error says only that files may omit some.
	_, _ = c.snapshot.List(context.Background(), kind, kube.Query{Keep: func(obj kube.Object) bool {
		visit(obj)
		return false
	}})
}

// linker gives UIDs, owners and times to the objects from text, and to those whose UIDs were taken out.
type linker struct {
	*collection
	// chosen holds the partial object from the best source for each name.
	chosen map[identity]*partialObject
	// referenced holds the UIDs by which whole objects refer to others.
	referenced map[identity]types.UID
	// events holds those from JSON and YAML, and wholeKinds the kinds of all that is from there.
	events     []*corev1.Event
	wholeKinds map[string]bool
}

// finish sets the snapshot's clock, and adds all that had to wait for it.
func (c *collection) finish() {
	if len(c.unlinked) == 0 && !c.hasText() && !c.onlyEvents() {
		c.snapshot.SetNow(c.now())
		return
	}
	l := &linker{
		collection: c, chosen: map[identity]*partialObject{},
		referenced: map[identity]types.UID{}, wholeKinds: map[string]bool{},
	}
	l.indexReferences()
	l.inferNamespaces()
	now := c.now()
	c.snapshot.SetNow(now)
	for _, seen := range c.listed {
		seen.date(now)
	}
	for _, s := range c.partials {
		s.date(s.printed.nearest(now))
		l.choose(s)
	}
	l.addStandIns()
	l.inferOwners()
	events := l.textEvents()

	var objects []kube.Object
	for id, s := range l.chosen {
		if !s.gone {
			objects = append(objects, s.object)
			delete(c.unlinked, id)
		}
	}
	for id, obj := range c.unlinked {
		if c.document(id) == obj {
			objects = append(objects, obj)
		}
	}
	l.fillFromEvents(append(events, l.events...))
	for _, obj := range objects {
		l.link(obj)
	}
	c.snapshot.Add(objects...)
	for _, event := range events {
		c.snapshot.Add(event)
	}
}

func (c *collection) hasText() bool { return len(c.partials)+len(c.listed) > 0 }

// indexReferences records the UIDs by which whole objects refer to others. It keeps only those that
// are needed, as it also runs for a large dump in which a single Event lacks a UID.
func (l *linker) indexReferences() {
	all, mentioned := l.hasText() || l.onlyEvents(), l.mentionedByUnlinked()
	wanted := func(id identity) bool { return all || mentioned[id] }
	newest := map[identity]time.Time{}
	for _, kind := range builtins() {
		var referring []kube.Object
		l.eachDocument(kind, func(obj kube.Object) {
			l.wholeKinds[kind.Name] = true
			if slices.ContainsFunc(referencesOf(obj), wanted) {
				referring = append(referring, obj)
			}
		})
		slices.SortFunc(referring, func(a, b kube.Object) int {
			return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
		})
		for _, obj := range referring {
			for _, owner := range obj.GetOwnerReferences() {
				l.referenced[inNamespace(obj.GetNamespace(), owner.Kind, owner.Name)] = owner.UID
			}
			if event, ok := obj.(*corev1.Event); ok {
				l.events = append(l.events, event)
				// A StatefulSet's pods share a name. The one that exists has the newest Event.
				if id := subjectOf(event); !event.CreationTimestamp.Time.Before(newest[id]) {
					newest[id], l.referenced[id] = event.CreationTimestamp.Time, event.InvolvedObject.UID
				}
			}
		}
	}
}

// mentionedByUnlinked returns the objects whose UIDs link may need, if the input has no text.
func (l *linker) mentionedByUnlinked() map[identity]bool {
	mentioned := map[identity]bool{}
	for id, obj := range l.unlinked {
		mentioned[id] = true
		for _, other := range referencesOf(obj) {
			mentioned[other] = true
		}
		if cronJob, ok := obj.(*batchv1.CronJob); ok {
			for _, job := range cronJob.Status.Active {
				mentioned[identity{kube.Jobs.Name, cronJob.Namespace, job.Name}] = true
			}
		}
	}
	return mentioned
}

// referencesOf returns an object's owners, and what it is about if it is an Event.
func referencesOf(obj kube.Object) []identity {
	var ids []identity
	for _, owner := range obj.GetOwnerReferences() {
		ids = append(ids, inNamespace(obj.GetNamespace(), owner.Kind, owner.Name))
	}
	if event, ok := obj.(*corev1.Event); ok {
		ids = append(ids, subjectOf(event))
	}
	return ids
}

// choose lets a whole object win over a description, that over a row, and a later one over an earlier.
func (l *linker) choose(s *partialObject) {
	id := identify(s.object)
	if whole := l.document(id); whole != nil {
		// A manifest says what should be. Text says what is.
		if created := whole.GetCreationTimestamp(); whole.GetUID() != "" || !created.IsZero() {
			return
		}
	}
	if held := l.chosen[id]; held != nil && held.source != s.source {
		described, listed := held, s
		if s.source > held.source {
			described, listed = s, held
		}
		// A row's AGE is the one thing that a description lacks.
		if pod, ok := described.object.(*corev1.Pod); ok && pod.Status.StartTime == nil && listed.created.known() {
			pod.CreationTimestamp = listed.object.GetCreationTimestamp()
		}
		s = described
	}
	l.chosen[id] = s
}

// find returns the object of a name, from text or else from JSON or YAML, or nil.
func (l *linker) find(id identity) kube.Object {
	if s := l.chosen[id]; s != nil {
		return s.object
	}
	return l.document(id)
}

func (l *linker) uid(id identity) types.UID {
	if obj := l.document(id); obj != nil && obj.GetUID() != "" {
		return obj.GetUID()
	}
	if uid := l.referenced[id]; uid != "" {
		return uid
	}
	return id.syntheticUID()
}

// link fills in the UIDs that an object lacks.
func (l *linker) link(obj kube.Object) {
	if obj.GetUID() == "" {
		obj.SetUID(l.uid(identify(obj)))
	}
	if owners := obj.GetOwnerReferences(); len(owners) > 0 {
		for i, owner := range owners {
			if owner.UID == "" {
				owners[i].UID = l.uid(inNamespace(obj.GetNamespace(), owner.Kind, owner.Name))
			}
		}
		obj.SetOwnerReferences(owners)
	}
	switch obj := obj.(type) {
	case *corev1.Event:
		obj.InvolvedObject.UID = l.uid(subjectOf(obj))
	case *batchv1.CronJob:
		for i, job := range obj.Status.Active {
			if job.UID == "" {
				obj.Status.Active[i].Namespace = obj.Namespace
				obj.Status.Active[i].UID = l.uid(identity{kube.Jobs.Name, obj.Namespace, job.Name})
			}
		}
	}
}
