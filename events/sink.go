package events

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/sink"
)

// Sink sends findings, actions, incidents and sweep summaries as CloudEvents, in order and
// in the background. What a slow or dead receiver cannot take is dropped and logged.
// A nil Sink sends nothing.
type Sink sink.Sink

// NewSink returns the sink that a Knative SinkBinding describes in env, by K_SINK,
// K_CE_OVERRIDES and K_CA_CERTS. Without K_SINK it returns nil. Close it when done.
func NewSink(env map[string]string, log *zap.SugaredLogger) (*Sink, error) {
	s, err := sink.New(env, log)
	return (*Sink)(s), err
}

// Found sends a dev.unstick.finding.v1.
func (s *Sink) Found(ctx context.Context, f *finding.Finding) { (*sink.Sink)(s).Found(ctx, f) }

// Acted sends a dev.unstick.action.v1.
func (s *Sink) Acted(ctx context.Context, f *finding.Finding, at time.Time) {
	(*sink.Sink)(s).Acted(ctx, f, at)
}

// Incident sends a dev.unstick.incident.v1.
func (s *Sink) Incident(ctx context.Context, i *finding.Incident) { (*sink.Sink)(s).Incident(ctx, i) }

// Swept sends a dev.unstick.sweep.v1.
func (s *Sink) Swept(ctx context.Context, r *finding.Report) { (*sink.Sink)(s).Swept(ctx, r) }

// Close sends what is queued. It gives up, with an error, when ctx ends or the receiver is down.
func (s *Sink) Close(ctx context.Context) error { return (*sink.Sink)(s).Close(ctx) }
