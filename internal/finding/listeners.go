package finding

import (
	"context"
	"time"
)

// Listeners tells each of its members in turn. An empty one hears nothing.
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
