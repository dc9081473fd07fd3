package sink

import (
	"context"
	"net/url"
	"slices"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
)

// The attributes of the events.
const (
	eventSource      = "/unstick"
	findingType      = "dev.unstick.finding.v1"
	actionType       = "dev.unstick.action.v1"
	incidentType     = "dev.unstick.incident.v1"
	sweepType        = "dev.unstick.sweep.v1"
	episodeEndedType = "dev.unstick.episode.ended.v1"
)

// Found sends a dev.unstick.finding.v1.
func (s *Sink) Found(_ context.Context, f *finding.Finding) {
	if s != nil {
		s.enqueue(newFindingEvent(findingType, f.ID(), f.Due, f), f)
	}
}

// Acted sends a dev.unstick.action.v1.
func (s *Sink) Acted(_ context.Context, f *finding.Finding, at time.Time) {
	if s != nil {
		// Receivers drop repeats by source and id, so the finding's own id will not do.
		s.enqueue(newFindingEvent(actionType, f.ID()+"-action", at, f), f)
	}
}

// Incident sends a dev.unstick.incident.v1.
func (s *Sink) Incident(_ context.Context, i *finding.Incident) {
	if s != nil {
		s.enqueue(newEvent(incidentType, i.ID(), i.Since, map[string]string{"namespace": i.Namespace}), i)
	}
}

// Ended sends a dev.unstick.episode.ended.v1.
func (s *Sink) Ended(ended *episode.Episode) {
	if s == nil {
		return
	}
	record := ended.Record()
	id := finding.Digest(ended.Namespace, ended.Name, record.Since.UTC().Format(time.RFC3339))
	e := newEvent(episodeEndedType, id, record.Ended, map[string]string{
		"namespace": record.Namespace, "name": record.Name, "cause": string(record.Cause), "outcome": string(record.Outcome),
	})
	e.SetSubject("Episode/" + url.PathEscape(record.Name))
	s.enqueue(e, record)
}

// Swept sends a dev.unstick.sweep.v1.
func (s *Sink) Swept(_ context.Context, r *finding.Report) {
	if s == nil {
		return
	}
	namespaces := slices.Sorted(slices.Values(slices.Concat(r.Namespaces, r.Skipped)))
	extensions := map[string]string{}
	if len(namespaces) == 1 {
		extensions["namespace"] = namespaces[0]
	}
	id := finding.Digest(append(namespaces, r.Time.UTC().Format(time.RFC3339Nano))...)
	s.enqueue(newEvent(sweepType, id, r.Time, extensions), summarizeSweep(r))
}

// sweepSummary is the data of a sweep's event. A field may be added, but never renamed or removed.
type sweepSummary struct {
	Time       time.Time              `json:"time"`
	Namespaces int                    `json:"namespaces"`
	Skipped    int                    `json:"skipped"`
	Judged     int                    `json:"judged"`
	Waiting    int                    `json:"waiting"`
	Stuck      int                    `json:"stuck"`
	Causes     map[finding.Cause]int  `json:"causes"`
	Remedies   map[finding.Status]int `json:"remedies"`
	Incidents  int                    `json:"incidents"`
	Errors     int                    `json:"errors"`
	Warnings   int                    `json:"warnings"`
	Unfinished bool                   `json:"unfinished"`
}

func summarizeSweep(r *finding.Report) sweepSummary {
	summary := sweepSummary{
		Time: r.Time, Namespaces: len(r.Namespaces), Skipped: len(r.Skipped), Judged: r.Judged,
		Causes: map[finding.Cause]int{}, Remedies: map[finding.Status]int{},
		Incidents: len(r.Incidents), Errors: len(r.Errors), Warnings: len(r.Warnings), Unfinished: r.Unfinished,
	}
	for i := range r.Findings {
		f := &r.Findings[i]
		if f.State != finding.Stuck {
			summary.Waiting++
			continue
		}
		summary.Stuck++
		summary.Causes[f.Cause]++
		if f.Remedy.Status != "" {
			summary.Remedies[f.Remedy.Status]++
		}
	}
	return summary
}

func newFindingEvent(eventType, id string, at time.Time, f *finding.Finding) *event.Event {
	e := newEvent(eventType, id, at, map[string]string{
		"namespace": f.Namespace, "kind": f.Kind, "name": f.Name, "cause": string(f.Cause),
		"action": string(f.Remedy.Action), "status": string(f.Remedy.Status), "guard": string(f.Remedy.Guard),
	})
	e.SetSubject(url.PathEscape(f.Kind) + "/" + url.PathEscape(f.Name))
	return e
}

func newEvent(eventType, id string, at time.Time, extensions map[string]string) *event.Event {
	e := event.New()
	e.SetSource(eventSource)
	e.SetType(eventType)
	e.SetID(id)
	e.SetTime(at)
	for name, value := range extensions {
		if value != "" {
			// These travel as headers. No name that Kubernetes accepts is changed by the escape.
			e.SetExtension(name, url.PathEscape(value))
		}
	}
	return &e
}
