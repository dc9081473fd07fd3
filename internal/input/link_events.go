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
)

var (
	assigned   = pattern(`^Successfully assigned (?:(\S+)/)?(\S+) to (\S+)`)
	createdPod = pattern(`(?:Created pod: |[Cc]reate Pod )(\S+)`)
)

// inferNamespaces places the text that shows no namespace: where its pod was assigned,
// or else in the one namespace that all the rest is in.
func (l *linker) inferNamespaces() {
	sightings := slices.Clone(l.listed)
	known := map[string]bool{}
	for _, namespace := range l.snapshot.Namespaces() {
		known[namespace] = true
	}
	for _, s := range l.sketches {
		sightings = append(sightings, s.events...)
		known[s.object.GetNamespace()] = true
	}
	ofPod := map[string]string{}
	for _, seen := range sightings {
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
	for _, s := range l.sketches {
		s.object.SetNamespace(cmp.Or(s.object.GetNamespace(), ofPod[s.object.GetName()], fallback))
	}
	for _, seen := range l.listed {
		seen.event.Namespace = cmp.Or(seen.event.Namespace, ofPod[seen.event.InvolvedObject.Name], fallback)
	}
}

// complaint is what makes two Events the same one, whichever form shows them.
type complaint struct {
	about           types.UID
	reason, message string
}

func complaintOf(event *corev1.Event) complaint {
	// A table shows only a message's first line.
	message, _, _ := strings.Cut(event.Message, "\n")
	return complaint{event.InvolvedObject.UID, event.Reason, strings.TrimRight(message, ". ")}
}

// textEvents returns the Events from text, linked to their objects and each told once.
func (l *linker) textEvents() []*corev1.Event {
	var sightings []*sighting
	for _, s := range l.sketches {
		t := typeOf(kube.KindOf(s.object))
		for _, seen := range s.events {
			about := &seen.event.InvolvedObject
			seen.event.Namespace, about.APIVersion, about.Kind, about.Name = s.object.GetNamespace(), t.apiVersion, t.kind, s.object.GetName()
		}
		sightings = append(sightings, s.events...)
	}
	sightings = append(sightings, l.listed...)
	slices.SortStableFunc(sightings, func(a, b *sighting) int { return cmp.Compare(b.source, a.source) })

	told := map[complaint]source{}
	for _, event := range l.events {
		told[complaintOf(event)] = fromDocument
	}
	scheduled := map[types.UID]metav1.Time{}
	for _, seen := range sightings {
		if l.linkEvent(seen); seen.event.Reason == "Scheduled" {
			scheduled[seen.event.InvolvedObject.UID] = seen.event.LastTimestamp
		}
	}
	var events []*corev1.Event
	byUID := map[types.UID]*corev1.Event{}
	for _, seen := range sightings {
		event := seen.event
		if told[complaintOf(event)] > seen.source {
			continue
		}
		told[complaintOf(event)] = seen.source
		if seen.source == fromShortTable {
			l.backdate(event, scheduled[event.InvolvedObject.UID])
		}
		if twin := byUID[event.UID]; twin != nil {
			widen(twin, event)
			continue
		}
		byUID[event.UID] = event
		events = append(events, event)
	}
	return events
}

func (l *linker) linkEvent(seen *sighting) {
	event, subject := seen.event, subjectOf(seen.event)
	about := &event.InvolvedObject
	about.Namespace, about.UID = subject.namespace, l.uid(subject)
	if l.predates(seen, subject) {
		about.UID = subject.madeUpUID() + "/earlier"
	}
	hash := fnv.New64a()
	fmt.Fprintf(hash, "%q", complaintOf(event))
	if seen.source == fromDescription {
		// Only some tables show these, and one Event may be in several.
		fmt.Fprintf(hash, "%q %q", about.FieldPath, event.Message)
	}
	event.Name = fmt.Sprintf("%s.%016x", about.Name, hash.Sum64())
	event.SetGroupVersionKind(kube.Events.GVK())
	event.UID = identify(event).madeUpUID()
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
func (l *linker) predates(seen *sighting, subject identity) bool {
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
	// A node cannot have complained before it had the pod.
	if event.Reason != "FailedScheduling" && onset.Before(&scheduled) {
		onset = scheduled
	}
	if !onset.IsZero() && onset.Before(&event.FirstTimestamp) {
		event.FirstTimestamp, event.CreationTimestamp = onset, onset
	}
}

// widen makes an Event cover another sighting of it.
func widen(event, other *corev1.Event) {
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

// learnFromEvents gives the pods from tables the owner and the node that Events name.
func (l *linker) learnFromEvents(events []*corev1.Event) {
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
				setOwner(pod, objectType{about.APIVersion, about.Kind}, about.Name)
			}
		}
		if match := assigned().FindStringSubmatch(event.Message); match != nil && about.UID == l.uid(subjectOf(event)) {
			if pod := listedPod(event.Namespace, about.Name); pod != nil {
				pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, match[3])
			}
		}
	}
}
