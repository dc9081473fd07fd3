package input

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
)

// source ranks where a fact comes from. The higher one wins.
type source int

const (
	// fromEvents is an object that is not shown, but follows from Events or from the names of others.
	fromEvents source = iota + 1
	// fromShortTable is a table of Events that does not show when each was first seen.
	fromShortTable
	fromTable
	fromDescription
	fromDocument
)

// partialObject is an object as text shows it, before it has a UID or its ages have become times.
type partialObject struct {
	object kube.Object
	source source
	// gone is set by a watch table's DELETED row.
	gone bool

	created age
	// dates are the object's other times that the text gives as ages.
	dates  []date
	events []*partialEvent
	// printed is when kubectl can have printed the text, going by the text alone.
	printed timeRange
}

type date struct {
	field *metav1.Time
	age   age
}

// partialEvent is an Event as text shows it.
type partialEvent struct {
	event       *corev1.Event
	source      source
	first, last age
}

// What each form leaves out, for the annotation kube.FromText.
const (
	eventlessPodLacks    = "this description does not show the restart policy, Events or when conditions changed"
	describedEventLacks  = "kubectl describe shows only rounded ages"
	eventTableLacks      = "a table of Events shows only rounded ages"
	shortEventTableLacks = "a table of Events does not show when each was first seen"
)

func markAsText(obj metav1.Object, lacks string) {
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[kube.FromText] = lacks
	obj.SetAnnotations(annotations)
}

// addPartial decodes the object that a description or a row shows.
func (f *file) addPartial(s *partialObject, p *printer, m mapping, entries sections) error {
	n, err := m.apply(entries[0].number, entries)
	if err != nil {
		return err
	}
	if s.object, err = f.decoder.decode(n, typeNamed(p.kind), entries); err != nil {
		return err
	}
	setNamespace(s.object, f.opts.Namespace, f.prompt.namespace)
	s.printed.after(f.decoder.newest, age{})
	if p.infer != nil {
		p.infer(s, entries)
	}
	f.partials = append(f.partials, s)
	f.found()
	return nil
}

// setNamespace gives an object that lacks a namespace the first of these, if its kind has one.
func setNamespace(obj kube.Object, namespaces ...string) {
	if !kinds().Namespaced(kube.KindOf(obj)) {
		obj.SetNamespace("")
	} else if obj.GetNamespace() == "" {
		obj.SetNamespace(cmp.Or(namespaces...))
	}
}

// date turns the object's ages into times.
func (s *partialObject) date(now time.Time) {
	for _, d := range s.dates {
		*d.field = d.age.before(now)
	}
	for _, seen := range s.events {
		seen.date(now)
	}
	if created := s.object.GetCreationTimestamp(); !created.IsZero() {
		return
	}
	// The object is at least as old as its oldest Event, and as the text.
	oldest := age{least: s.created.least, step: time.Second}
	for _, seen := range s.events {
		oldest.least = max(oldest.least, seen.first.least)
	}
	s.object.SetCreationTimestamp(oldest.before(now))
}

func (s *partialEvent) date(now time.Time) {
	s.event.FirstTimestamp, s.event.LastTimestamp = s.first.before(now), s.last.before(now)
	s.event.CreationTimestamp = s.event.FirstTimestamp
}

// at returns a time that is filled in once the moment of the input is known.
func (s *partialObject) at(ago age) *metav1.Time {
	field := &metav1.Time{}
	s.dates = append(s.dates, date{field, ago})
	return field
}
