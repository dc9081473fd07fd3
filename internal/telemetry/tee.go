// Package telemetry tells operators what the pipeline finds and does, in logs and metrics.
package telemetry

import (
	"context"
	"slices"
	"time"

	"github.com/unstick/unstick/internal/finding"
)

// Tee returns a listener that tells each of listeners in turn. Nil ones are left out.
func Tee(listeners ...finding.Listener) finding.Listener {
	return tee(slices.DeleteFunc(slices.Clone(listeners), func(l finding.Listener) bool { return l == nil }))
}

type tee []finding.Listener

func (t tee) Found(ctx context.Context, f *finding.Finding) {
	for _, l := range t {
		l.Found(ctx, f)
	}
}

func (t tee) Acted(ctx context.Context, f *finding.Finding, at time.Time) {
	for _, l := range t {
		l.Acted(ctx, f, at)
	}
}

func (t tee) Incident(ctx context.Context, i *finding.Incident) {
	for _, l := range t {
		l.Incident(ctx, i)
	}
}

func (t tee) Swept(ctx context.Context, r *finding.Report) {
	for _, l := range t {
		l.Swept(ctx, r)
	}
}
