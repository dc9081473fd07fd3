package input

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
)

// placeFragments gives each fragment the object that it is about.
func (c *collection) placeFragments() {
	onlyRows := !slices.ContainsFunc(c.partials, func(s *partialObject) bool { return s.source > fromTable })
	noEvents := len(c.listed) == 0 && !slices.ContainsFunc(c.fragments, func(f *fragment) bool { return f.events != nil })
	if onlyRows && noEvents && c.wholeObjects == 0 {
		c.fragments = append(c.fragments, c.messages...)
	}
	troubled := c.troubledRows()
	for _, f := range c.fragments {
		current := map[string]identity{}
		for _, seen := range slices.Backward(f.events) {
			if id := subjectInEvent(seen.event); id.name != "" {
				current[id.kind] = id
			}
		}
		subject := func(id identity) identity {
			// Rows that name no object are about the last one that was named, or else the first.
			if id.name != "" && id.name != current[id.kind].name {
				current[id.kind] = id
			}
			return f.complete(id, current[id.kind], troubled[id.kind])
		}
		for _, seen := range f.events {
			if id := subjectInEvent(seen.event); id.kind != "" {
				c.addFragmentEvent(seen, subject(id))
			}
		}
		if f.pod != nil && len(f.pod.object.(*corev1.Pod).Spec.Containers) > 0 {
			id := subject(identity{kind: kube.Pods.Name})
			f.pod.object.SetName(id.name)
			f.pod.object.SetNamespace(id.namespace)
			f.pod.events = c.takeEventsAbout(id)
			c.partials = append(c.partials, f.pod)
		}
	}
}

// complete names a subject by its Events, by the command, or after the one row of its kind that is in trouble.
func (f *fragment) complete(own, named identity, rows []identity) identity {
	var row identity
	if len(rows) == 1 {
		row = rows[0]
	}
	var commanded string
	if f.subject.kind == own.kind {
		commanded = f.subject.name
	}
	id := identity{kind: own.kind, name: cmp.Or(named.name, commanded, row.name, unnamed)}
	if id.name != row.name {
		row = identity{}
	}
	id.namespace = cmp.Or(row.namespace, f.subject.namespace, named.namespace, own.namespace, f.namespaceInEvents())
	return id
}

func (f *fragment) namespaceInEvents() string {
	for _, seen := range f.events {
		if namespace := subjectInEvent(seen.event).namespace; namespace != "" {
			return namespace
		}
	}
	return ""
}

func (c *collection) addFragmentEvent(seen *partialEvent, id identity) {
	t := typeNamed(id.kind)
	about := &seen.event.InvolvedObject
	seen.event.Namespace, about.APIVersion, about.Kind, about.Name = id.namespace, t.apiVersion, t.kind, id.name
	if !seen.last.known() {
		seen.first, seen.last, seen.source = justNow, justNow, fromShortTable
	}
	c.listed = append(c.listed, seen)
	c.fragmentSubjects[identity{kind: id.kind, name: id.name}] = true
	c.objects++
}

// takeEventsAbout moves Events to the partial object that they belong to, whose age they bound.
func (c *collection) takeEventsAbout(id identity) (events []*partialEvent) {
	c.listed = slices.DeleteFunc(c.listed, func(seen *partialEvent) bool {
		about := subjectOf(seen.event) == id
		if about {
			events = append(events, seen)
		}
		return about
	})
	return events
}

// troubledRows returns, by kind, the rows of tables that show something not ready.
func (c *collection) troubledRows() map[string][]identity {
	rows := map[string][]identity{}
	for _, s := range c.partials {
		if id := identify(s.object); s.source == fromTable && inTrouble(s.object) && !slices.Contains(rows[id.kind], id) && len(rows[id.kind]) < 2 {
			rows[id.kind] = append(rows[id.kind], id)
		}
	}
	return rows
}
