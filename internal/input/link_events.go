package input

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
)

var (
	assigned   = lazy.Regexp(`^Successfully assigned (?:(\S+)/)?(\S+) to (\S+)`)
	createdPod = lazy.Regexp(`(?:Created pod: |[Cc]reate Pod )(\S+)`)
)

// inferNamespaces places the text that shows no namespace: where its pod was assigned,
// or else in the one namespace that all the rest is in.
func (l *linker) inferNamespaces() {
	partialEvents := slices.Clone(l.listed)
	known := map[string]bool{}
	for _, namespace := range l.snapshot.Namespaces() {
		known[namespace] = true
	}
	for _, s := range l.partials {
		partialEvents = append(partialEvents, s.events...)
		known[s.object.GetNamespace()] = true
	}
	ofPod := map[string]string{}
	for _, seen := range partialEvents {
		known[seen.event.Namespace] = true
		if match := assigned().FindStringSubmatch(seen.event.Message); match != nil {
			ofPod[match[2]], known[match[1]] = match[1], true
		}
	}
	delete(known, "")
	fallback := corev1.NamespaceDefault
	if len(known) == 1 {
		fallback = slices.Collect(maps.Keys(known))[0]
	}
	l.namespaces = known
	for _, s := range l.partials {
		setNamespace(s.object, ofPod[s.object.GetName()], fallback)
	}
	for _, seen := range l.listed {
		seen.event.Namespace = cmp.Or(seen.event.Namespace, ofPod[seen.event.InvolvedObject.Name], fallback)
	}
}

// eventKey is what makes two Events the same one, whichever form shows them.
type eventKey struct {
	about           types.UID
	reason, message string
}

func eventKeyOf(event *corev1.Event) eventKey {
	// A table shows only a message's first line.
	message, _, _ := strings.Cut(event.Message, "\n")
	return eventKey{event.InvolvedObject.UID, event.Reason, strings.TrimRight(message, ". ")}
}

// textEvents returns the Events from text, linked to their objects and without duplicates.
func (l *linker) textEvents() []*corev1.Event {
	var partialEvents []*partialEvent
	for _, s := range l.partials {
		t := typeOf(kube.KindOf(s.object))
		for _, seen := range s.events {
			about := &seen.event.InvolvedObject
			about.APIVersion, about.Kind, about.Name = t.apiVersion, t.kind, s.object.GetName()
			// Kubernetes keeps the Events of a node in the default namespace.
			seen.event.Namespace = cmp.Or(s.object.GetNamespace(), corev1.NamespaceDefault)
		}
		partialEvents = append(partialEvents, s.events...)
	}
	partialEvents = append(partialEvents, l.listed...)
	slices.SortStableFunc(partialEvents, func(a, b *partialEvent) int { return cmp.Compare(b.source, a.source) })

	bestSource := map[eventKey]source{}
	for _, event := range l.events {
		bestSource[eventKeyOf(event)] = fromDocument
	}
	scheduled := map[types.UID]metav1.Time{}
	for _, seen := range partialEvents {
		if l.linkEvent(seen); seen.event.Reason == "Scheduled" {
			scheduled[seen.event.InvolvedObject.UID] = seen.event.LastTimestamp
		}
	}
	var events []*corev1.Event
	byUID := map[types.UID]*corev1.Event{}
	for _, seen := range partialEvents {
		event := seen.event
		if bestSource[eventKeyOf(event)] > seen.source {
			continue
		}
		bestSource[eventKeyOf(event)] = seen.source
		if seen.source == fromShortTable {
			l.backdate(event, scheduled[event.InvolvedObject.UID])
		}
		if duplicate := byUID[event.UID]; duplicate != nil {
			mergeEvent(duplicate, event)
			continue
		}
		byUID[event.UID] = event
		events = append(events, event)
	}
	return events
}

func (l *linker) linkEvent(seen *partialEvent) {
	event, subject := seen.event, subjectOf(seen.event)
	about := &event.InvolvedObject
	about.Namespace, about.UID = subject.namespace, l.uid(subject)
	if l.predates(seen, subject) {
		about.UID = subject.syntheticUID() + "/earlier"
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%q", eventKeyOf(event))
	if seen.source == fromDescription {
		// Only some tables show these, and one Event may be in several.
		fmt.Fprintf(hash, "%q %q", about.FieldPath, event.Message)
	}
	event.Name = fmt.Sprintf("%s.%016x", about.Name, hash.Sum64())
	event.SetGroupVersionKind(kube.Events.GVK())
	event.UID = identify(event).syntheticUID()
	switch seen.source {
	case fromDescription:
		markAsText(event, describedEventLacks)
	case fromTable:
		markAsText(event, eventTableLacks)
	default:
		markAsText(event, shortEventTableLacks)
	}
}

// betweenCommands is how much later than the table of pods that of Events may have been printed.
const betweenCommands = time.Minute

// predates reports whether a row is about an earlier object of the same name, as with a
// StatefulSet's pods. kubectl describe goes by UID, so it shows no such Events.
func (l *linker) predates(seen *partialEvent, subject identity) bool {
	s := l.chosen[subject]
	return seen.source <= fromTable && s != nil && s.created.known() &&
		seen.last.least > s.created.least+s.created.step+betweenCommands
}

// backdate gives a warning with no first-seen time that of its pod, if the pod never started.
func (l *linker) backdate(event *corev1.Event, scheduled metav1.Time) {
	pod, ok := l.find(subjectOf(event)).(*corev1.Pod)
	if !ok || event.Type != corev1.EventTypeWarning || event.InvolvedObject.UID != l.uid(identify(pod)) ||
		pod.Status.Phase != corev1.PodPending || slices.ContainsFunc(statusesOf(pod), hasRun) {
		return
	}
	onset := pod.CreationTimestamp
	// A node cannot have warned before it had the pod.
	if event.Reason != "FailedScheduling" && onset.Before(&scheduled) {
		onset = scheduled
	}
	if !onset.IsZero() && onset.Before(&event.FirstTimestamp) {
		event.FirstTimestamp, event.CreationTimestamp = onset, onset
	}
}

// mergeEvent makes an Event cover another row that shows it.
func mergeEvent(event, other *corev1.Event) {
	if !other.FirstTimestamp.IsZero() && (event.FirstTimestamp.IsZero() || other.FirstTimestamp.Before(&event.FirstTimestamp)) {
		event.FirstTimestamp, event.CreationTimestamp = other.FirstTimestamp, other.FirstTimestamp
	}
	if event.LastTimestamp.Before(&other.LastTimestamp) {
		event.LastTimestamp = other.LastTimestamp
	}
	event.Count = max(event.Count, other.Count)
	event.Source = cmp.Or(event.Source, other.Source)
	event.InvolvedObject.FieldPath = cmp.Or(event.InvolvedObject.FieldPath, other.InvolvedObject.FieldPath)
	if len(other.Message) > len(event.Message) {
		event.Message = other.Message
	}
}

// fillFromEvents gives the pods from tables the owner and the node that Events name.
func (l *linker) fillFromEvents(events []*corev1.Event) {
	listedPod := func(namespace, name string) *corev1.Pod {
		if s := l.chosen[identity{kube.Pods.Name, namespace, name}]; s != nil && s.source == fromTable {
			pod, _ := s.object.(*corev1.Pod)
			return pod
		}
		return nil
	}
	for _, event := range events {
		about := event.InvolvedObject
		if match := createdPod().FindStringSubmatch(event.Message); match != nil && event.Reason == "SuccessfulCreate" {
			if pod := listedPod(event.Namespace, match[1]); pod != nil {
				pod.OwnerReferences = controllerReference(objectType{about.APIVersion, about.Kind}, about.Name)
			}
		}
		if match := assigned().FindStringSubmatch(event.Message); match != nil && about.UID == l.uid(subjectOf(event)) {
			if pod := listedPod(event.Namespace, about.Name); pod != nil {
				pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, match[3])
			}
		}
	}
}
