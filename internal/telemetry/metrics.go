package telemetry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/unstick/unstick/internal/finding"
)

// The outcomes of a received request.
const (
	Irrelevant = "irrelevant"
	Looked     = "looked"
	Shared     = "shared"
	Delayed    = "delayed"
	Failed     = "failed"
	Unfinished = "unfinished"
	Swept      = "swept"
	Refused    = "refused"
	Overloaded = "overloaded"
)

// The labels. None holds the name of an object.
const (
	keyNamespace attribute.Key = "namespace"
	keyCause     attribute.Key = "cause"
	keyAction    attribute.Key = "action"
	keyStatus    attribute.Key = "status"
	keyGuard     attribute.Key = "guard"
	keyOutcome   attribute.Key = "outcome"
)

// Metrics is a listener that counts. Without an exporter, or when nil, it does nothing.
type Metrics struct {
	export *export
	gauges gauges

	requests, actions, holds, incidents metric.Int64Counter
	sweeps, sweepErrors, sweepWarnings  metric.Int64Counter
	timeToRemedy                        metric.Float64Histogram
	// outcomes are built once, as a storm of irrelevant events must stay cheap.
	outcomes map[string][]metric.AddOption
}

var _ finding.Listener = (*Metrics)(nil)

// NewMetrics starts the exporters that env asks for. They run until Close.
func NewMetrics(ctx context.Context, env map[string]string) (*Metrics, error) {
	settings, err := readExportSettings(env)
	if err != nil {
		return nil, err
	}
	if settings.pushURL == "" && settings.scrapeAddress == "" {
		return &Metrics{}, nil
	}
	export, err := startExport(ctx, settings)
	if err != nil {
		return nil, err
	}
	m := &Metrics{export: export}
	if err := m.register(export.provider.Meter("unstick")); err != nil {
		return nil, errors.Join(fmt.Errorf("register metrics: %w", err), export.stop(ctx))
	}
	return m, nil
}

func (m *Metrics) register(meter metric.Meter) error {
	var errs []error
	counter := func(name, unit, description string) metric.Int64Counter {
		c, err := meter.Int64Counter(name, metric.WithUnit(unit), metric.WithDescription(description))
		errs = append(errs, err)
		return c
	}
	m.requests = counter("unstick.requests", "{request}", "Requests received.")
	m.actions = counter("unstick.actions", "{action}", "Remedies written or attempted.")
	m.holds = counter("unstick.holds", "{hold}", "Remedies that a guard began to hold back.")
	m.incidents = counter("unstick.incidents", "{incident}", "Outages that many workloads share.")
	m.sweeps = counter("unstick.sweeps", "{sweep}", "Sweeps that ended.")
	m.sweepErrors = counter("unstick.sweep.errors", "{error}", "Reads that failed in a sweep.")
	m.sweepWarnings = counter("unstick.sweep.warnings", "{warning}", "Failures of something optional in a sweep, such as Airflow.")

	// Graces run from minutes to an hour; what was stuck before unstick came may be days old.
	var err error
	m.timeToRemedy, err = meter.Float64Histogram("unstick.time_to_remedy", metric.WithUnit("s"),
		metric.WithDescription("Time from the onset of a cause to its remedy, the grace included."),
		metric.WithExplicitBucketBoundaries(60, 180, 300, 450, 600, 900, 1200, 1800, 3600, 7200, 21600, 86400))

	m.outcomes = map[string][]metric.AddOption{}
	for _, outcome := range []string{Irrelevant, Looked, Shared, Delayed, Failed, Unfinished, Swept, Refused, Overloaded} {
		m.outcomes[outcome] = []metric.AddOption{metric.WithAttributes(keyOutcome.String(outcome))}
	}
	return errors.Join(append(errs, err, m.gauges.register(meter))...)
}

func (m *Metrics) off() bool { return m == nil || m.export == nil }

// Close pushes what has not been pushed yet and stops the exporters.
func (m *Metrics) Close(ctx context.Context) error {
	if m.off() {
		return nil
	}
	return m.export.stop(ctx)
}

// Request counts a received request. An outcome that is none of the constants gets no label.
func (m *Metrics) Request(ctx context.Context, outcome string) {
	if !m.off() {
		m.requests.Add(ctx, 1, m.outcomes[outcome]...)
	}
}

// ObservePolicy registers the gauge of whether the policy is valid, which calls valid at each collection.
func (m *Metrics) ObservePolicy(valid func() bool) error {
	if m.off() {
		return nil
	}
	_, err := m.export.provider.Meter("unstick").Int64ObservableGauge("unstick.policy.valid",
		metric.WithDescription("1 if the policy file is valid, and 0 while nothing is acted on because it is not."),
		metric.WithInt64Callback(func(_ context.Context, o metric.Int64Observer) error {
			var value int64
			if valid() {
				value = 1
			}
			o.Observe(value)
			return nil
		}))
	return err
}

// Found implements finding.Listener.
func (m *Metrics) Found(ctx context.Context, f *finding.Finding) {
	if m.off() || f.Remedy.Status != finding.Held {
		return
	}
	m.holds.Add(ctx, 1, metric.WithAttributes(
		keyNamespace.String(f.Namespace), keyCause.String(string(f.Cause)), keyGuard.String(string(f.Remedy.Guard))))
}

// Acted implements finding.Listener.
func (m *Metrics) Acted(ctx context.Context, f *finding.Finding, at time.Time) {
	if m.off() {
		return
	}
	action, cause := keyAction.String(string(f.Remedy.Action)), keyCause.String(string(f.Cause))
	m.actions.Add(ctx, 1, metric.WithAttributes(
		keyNamespace.String(f.Namespace), action, cause, keyStatus.String(string(f.Remedy.Status))))
	if f.Remedy.Status == finding.Applied && !f.Since.IsZero() {
		m.timeToRemedy.Record(ctx, max(at.Sub(f.Since), 0).Seconds(), metric.WithAttributes(action, cause))
	}
}

// Incident implements finding.Listener.
func (m *Metrics) Incident(ctx context.Context, i *finding.Incident) {
	if !m.off() {
		m.incidents.Add(ctx, 1, metric.WithAttributes(keyNamespace.String(i.Namespace)))
	}
}

// Swept implements finding.Listener.
func (m *Metrics) Swept(ctx context.Context, r *finding.Report) {
	if m.off() {
		return
	}
	outcome := "complete"
	switch {
	case len(r.Errors) > 0:
		outcome = "failed"
	case r.Unfinished:
		outcome = "unfinished"
	}
	m.sweeps.Add(ctx, 1, metric.WithAttributes(keyOutcome.String(outcome)))
	m.sweepErrors.Add(ctx, int64(len(r.Errors)))
	m.sweepWarnings.Add(ctx, int64(len(r.Warnings)))
	m.gauges.record(r)
}
