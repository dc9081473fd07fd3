package finding

import (
	"context"
	"time"
)

// Listener is notified of what the pipeline finds and does. Its methods are called concurrently
// and must not block.
type Listener interface {
	// Found is called once for a stuck finding, and again when its ID changes.
	Found(ctx context.Context, f *Finding)
	// Acted is called once for each action written or attempted: the status is Applied or Failed.
	Acted(ctx context.Context, f *Finding, at time.Time)
	// Incident is called once for each incident.
	Incident(ctx context.Context, i *Incident)
	// Swept is called at the end of each sweep.
	Swept(ctx context.Context, r *Report)
}

// Listeners notifies each of its members in turn.
type Listeners []Listener

// Found implements Listener.
func (all Listeners) Found(ctx context.Context, f *Finding) {
	for _, l := range all {
		l.Found(ctx, f)
	}
}

// Acted implements Listener.
func (all Listeners) Acted(ctx context.Context, f *Finding, at time.Time) {
	for _, l := range all {
		l.Acted(ctx, f, at)
	}
}

// Incident implements Listener.
func (all Listeners) Incident(ctx context.Context, i *Incident) {
	for _, l := range all {
		l.Incident(ctx, i)
	}
}

// Swept implements Listener.
func (all Listeners) Swept(ctx context.Context, r *Report) {
	for _, l := range all {
		l.Swept(ctx, r)
	}
}
