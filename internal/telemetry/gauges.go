package telemetry

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/unstick/unstick/internal/finding"
)

// forgetAfter keeps a long-lived process from reporting a deleted namespace for ever.
const forgetAfter = time.Hour

// gauges holds the last sweep of each namespace. The two gauges are observed together,
// because the alert rules believe the counts of whichever process has the newest heartbeat.
type gauges struct {
	mu         sync.Mutex
	namespaces map[string]lastSweep
}

type lastSweep struct {
	started, swept time.Time
	stuck          map[finding.Cause]int64
}

func (g *gauges) register(meter metric.Meter) error {
	g.namespaces = map[string]lastSweep{}
	stuck, stuckErr := meter.Int64ObservableGauge("unstick.stuck.workloads", metric.WithUnit("{workload}"),
		metric.WithDescription("Workloads past their grace at this process's last sweep of the namespace."))
	swept, sweptErr := meter.Float64ObservableGauge("unstick.sweep.timestamp", metric.WithUnit("s"),
		metric.WithDescription("Unix time of this process's last whole sweep of the namespace."))
	_, err := meter.RegisterCallback(func(_ context.Context, o metric.Observer) error {
		g.mu.Lock()
		defer g.mu.Unlock()
		for name, t := range g.namespaces {
			namespace := keyNamespace.String(name)
			o.ObserveFloat64(swept, float64(t.swept.UnixMilli())/1e3, metric.WithAttributes(namespace))
			for cause, n := range t.stuck {
				o.ObserveInt64(stuck, n, metric.WithAttributes(namespace, keyCause.String(string(cause))))
			}
		}
		return nil
	}, stuck, swept)
	return errors.Join(stuckErr, sweptErr, err)
}

// record replaces what is known of the namespaces that r covers whole. One that is off
// counts as swept, so that switching it off does not look like a lost heartbeat.
func (g *gauges) record(r *finding.Report) {
	counts := stuckWorkloads(r)
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, name := range slices.Concat(r.Namespaces, r.Skipped) {
		last := g.namespaces[name]
		// Sweeps can overlap, and the one that began first can end last.
		if last.started.After(r.Started) {
			continue
		}
		// A cause that has cleared stays, as a zero: Prometheus keeps a series' last value for minutes after it ends.
		stuck := map[finding.Cause]int64{}
		for cause := range last.stuck {
			stuck[cause] = 0
		}
		maps.Copy(stuck, counts[name])
		g.namespaces[name] = lastSweep{started: r.Started, swept: r.Time, stuck: stuck}
	}
	maps.DeleteFunc(g.namespaces, func(_ string, t lastSweep) bool { return r.Time.Sub(t.swept) > forgetAfter })
}

// stuckWorkloads counts by namespace and cause. A workload that opted out has asked not to alert anyone.
func stuckWorkloads(r *finding.Report) map[string]map[finding.Cause]int64 {
	type key struct {
		namespace, workload string
		cause               finding.Cause
	}
	seen := map[key]bool{}
	counts := map[string]map[finding.Cause]int64{}
	for i := range r.Findings {
		f := &r.Findings[i]
		k := key{f.Namespace, f.Workload, f.Cause}
		if f.State != finding.Stuck || f.Remedy.Guard == finding.GuardOptOut || seen[k] {
			continue
		}
		seen[k] = true
		if counts[f.Namespace] == nil {
			counts[f.Namespace] = map[finding.Cause]int64{}
		}
		counts[f.Namespace][f.Cause]++
	}
	return counts
}
