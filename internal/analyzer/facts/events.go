package facts

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
)

// Event is a Kubernetes Event of either API, with its times on the API server's clock.
type Event struct {
	Name    string
	Reason  string
	Message string
	// Container is the one that the Event is about, if it says.
	Container   string
	Warning     bool
	Source      string
	Count       int
	First, Last time.Time
	// Happened is the earliest time at which the last repeat can have been made. A busy kubelet
	// sends its Events late, and that looks just like a clock that is behind.
	Happened time.Time

	// lag is how far the sender's clock was behind, where the Event shows it.
	lag time.Duration
}

// ReadEvents normalises Events and sorts them, the most recently repeated last.
func ReadEvents(raw []*corev1.Event) []Event {
	events := make([]Event, len(raw))
	for i, event := range raw {
		events[i] = readEvent(event)
	}
	slices.SortStableFunc(events, func(a, b Event) int { return a.Last.Compare(b.Last) })
	return events
}

func readEvent(e *corev1.Event) Event {
	created := e.CreationTimestamp.Time
	event := Event{
		Name: e.Name, Reason: e.Reason, Message: e.Message,
		Warning: e.Type == corev1.EventTypeWarning,
		Source:  cmp.Or(e.Source.Component, e.ReportingController),
		Count:   max(int(e.Count), 1),
		First:   firstSet(e.FirstTimestamp.Time, e.EventTime.Time, created, e.LastTimestamp.Time),
	}
	event.Last = Latest(event.First, e.LastTimestamp.Time)
	if e.Series != nil {
		event.Last, event.Count = Latest(event.Last, e.Series.LastObservedTime.Time), int(e.Series.Count)
	}
	if _, container, ok := strings.Cut(e.InvolvedObject.FieldPath, "{"); ok {
		event.Container = strings.TrimSuffix(container, "}")
	}

	sinceFirst, firstLag := event.Last.Sub(event.First), created.Sub(event.First)

	// The sender wrote those times, and its clock may be wrong. The API server stamped
	// the Event's creation, and its last update in managedFields.
	written := writtenAt(e, "")
	if written.IsZero() && event.Count == 1 && !created.IsZero() && created.After(event.Last) {
		written = created
	}
	if lag := written.Sub(event.Last); !written.IsZero() && lag.Abs() > clockTolerance {
		event.lag, event.First, event.Last = lag, firstSet(created, event.First.Add(lag)), written
	}
	// An Event that expired and came back keeps the first time of the earlier episode. No tolerance
	// applies here, or the first time would move with how promptly the latest repeat arrived.
	event.First = Latest(event.First, created)
	event.Happened = event.Last
	late := event.lag > 0 && !created.IsZero() && created.Add(sinceFirst).Before(event.Last)
	// Without managedFields only the first repeat shows the sender's clock, unless the Event expired and came back.
	behind := written.IsZero() && firstLag > clockTolerance && firstLag < 30*time.Minute
	if late || behind {
		event.Happened = created.Add(sinceFirst)
	}
	return event
}

// About reports whether the Event concerns a container. Pasted Events do not say, and may.
func (e *Event) About(container string) bool {
	return e.Container == "" || container == "" || e.Container == container
}

// EventsWith returns the Events that have one of these reasons, the most recently repeated last.
func (s *Subject) EventsWith(reasons ...string) []Event {
	var events []Event
	for _, event := range s.Events {
		if slices.Contains(reasons, event.Reason) {
			events = append(events, event)
		}
	}
	return events
}

// LatestEvent returns the Event with one of these reasons that was repeated last, or nil.
func (s *Subject) LatestEvent(reasons ...string) *Event { return Last(s.EventsWith(reasons...)) }

// LastSeen returns when an Event with one of these reasons was last repeated, or zero.
func (s *Subject) LastSeen(reasons ...string) time.Time {
	_, last := Span(s.EventsWith(reasons...))
	return last
}

// Last returns the last of some Events, or nil.
func Last(events []Event) *Event {
	if len(events) == 0 {
		return nil
	}
	return &events[len(events)-1]
}

// LatestWarning returns the warning that was repeated last, or nil. unstick's own are no evidence.
func (s *Subject) LatestWarning() *Event {
	for i, event := range slices.Backward(s.Events) {
		if event.Warning && event.Source != kube.Component {
			return &s.Events[i]
		}
	}
	return nil
}

// Span returns when the earliest of some Events was first seen, and the latest last seen.
func Span(events []Event) (first, last time.Time) {
	for _, event := range events {
		if first.IsZero() || event.First.Before(first) {
			first = event.First
		}
		last = Latest(last, event.Last)
	}
	return first, last
}

// LastHappened returns the latest Happened of some Events.
func LastHappened(events []Event) (last time.Time) {
	for _, event := range events {
		last = Latest(last, event.Happened)
	}
	return last
}

// HasEvent reports whether the object already has unstick's Event of this name.
func (s *Subject) HasEvent(name string) bool {
	return slices.ContainsFunc(s.Events, func(e Event) bool { return e.Name == name })
}

func firstSet(times ...time.Time) time.Time {
	for _, t := range times {
		if !t.IsZero() {
			return t
		}
	}
	return time.Time{}
}
