package reconcile

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
	"github.com/unstick/unstick/internal/incident"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// run is the work on one event, or on one namespace of a sweep. It is the guards' Environment,
// and is not safe for concurrent use.
type run struct {
	*Reconciler
	// scope collects the run's report. In a sweep it also holds the lists.
	scope *analyzer.Scope
	mode  guard.Mode

	lease    *lease.Lease
	leaseErr error
	// counter counts incidents from a sweep's lists. Without one they come from the Reconciler's cache.
	counter *incident.Counter
	// noIncident holds the objects for which an incident has been ruled out.
	noIncident map[types.UID]bool
}

func (r *Reconciler) newRun(namespace string) *run {
	return &run{Reconciler: r, scope: r.newScope(r.Cluster, namespace), noIncident: map[types.UID]bool{}}
}

// newListedRun returns a run that lists each kind once.
func (r *Reconciler) newListedRun(ctx context.Context, namespace string) *run {
	run := r.newRun(namespace)
	run.scope.ListEachKindOnce(ctx, kube.Query{})
	run.counter = incident.NewCounter(run.scope)
	return run
}

// Mode implements guard.Environment.
func (r *run) Mode() guard.Mode { return r.mode }

// Lease implements guard.Environment. It reads the Lease once.
func (r *run) Lease(ctx context.Context) (*lease.Lease, error) {
	if r.live() && r.lease == nil && r.leaseErr == nil {
		r.lease, r.leaseErr = r.leases.Open(ctx, r.scope.Namespace)
	}
	if r.DryRun {
		return r.lease, nil // A person who only looks may not be allowed to read it.
	}
	return r.lease, r.leaseErr
}

// Incident implements guard.Environment. An incident that it finds goes on record.
func (r *run) Incident(ctx context.Context, v *analyzer.Verdict) (*finding.Incident, error) {
	if r.noIncident[v.Finding.UID] {
		return nil, nil
	}
	find := r.incidents.Find
	if r.counter != nil {
		find = r.counter.Find
	}
	found, err := find(ctx, v)
	if found != nil {
		r.storeIncident(ctx, found)
	}
	r.noIncident[v.Finding.UID] = found == nil && err == nil && r.counter == nil
	return found, err
}

// storeIncident puts an incident on the Lease. If that fails, it still holds for as long as it can be counted.
func (r *run) storeIncident(ctx context.Context, found *finding.Incident) {
	if r.DryRun || r.mode.Mode != policy.Enforce {
		return
	}
	stored, err := r.Lease(ctx)
	if err == nil {
		err = stored.RecordIncident(ctx, found, time.Duration(r.Policy().Guards.SharedCause.Hold))
	}
	if err != nil {
		logging.FromContext(ctx).Warnw("Could not record an incident", "namespace", found.Namespace, "error", text.Line(err.Error()))
	}
}

// records reports whether findings are to be told of.
func (r *run) records() bool { return !r.DryRun && r.mode.Mode != policy.Off }

func (r *run) report(verdicts []*analyzer.Verdict) *finding.Report {
	report := r.scope.Report
	for _, v := range verdicts {
		report.Findings = append(report.Findings, v.Finding)
	}
	report.Time = r.Cluster.Now()
	return &report
}
