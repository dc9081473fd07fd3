package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// run is the work on one event, or on one namespace of a sweep. It is the guards' Environment,
// and is not safe for concurrent use.
type run struct {
	*Reconciler
	// scope collects the run's report. In a sweep it also holds the lists, until they are evaluated.
	scope *analyzer.Scope
	mode  guard.Mode

	namespaceLease, clusterLease opened
	// counted means that the run's verdicts have been compared with all others, as in a sweep.
	// countErr is why an outage could not be ruled out then.
	counted  bool
	countErr error
	coverage coverage
}

// opened is a Lease that is read at most once.
type opened struct {
	*lease.Lease
	err  error
	done bool
}

func (r *Reconciler) newRun(namespace string) *run {
	run := &run{Reconciler: r}
	run.scope = run.newScope(r.Cluster, namespace)
	return run
}

// newScope returns a scope with the policy that is now in force.
func (r *run) newScope(reader kube.Reader, namespace string) *analyzer.Scope {
	scope := analyzer.NewScope(reader, namespace, r.Policy())
	scope.InMemory, scope.InNamespace = !r.live(), r.mode.Namespace
	if r.live() {
		scope.Airflow = r.remediator.Airflow(scope.Policy, namespace)
	}
	return scope
}

func (r *run) setMode(mode guard.Mode) {
	r.mode, r.scope.InNamespace = mode, mode.Namespace
}

// Mode implements guard.Environment.
func (r *run) Mode() guard.Mode {
	if !r.live() {
		return r.mode
	}
	return r.mode.Under(r.Policy())
}

// Leases implements guard.Environment.
func (r *run) Leases(ctx context.Context) ([]*lease.Lease, error) {
	own, err := r.openNamespaceLease(ctx)
	shared, sharedErr := r.openClusterLease(ctx)
	return slices.DeleteFunc([]*lease.Lease{own, shared}, func(l *lease.Lease) bool { return l == nil }), cmp.Or(err, sharedErr)
}

func (r *run) openNamespaceLease(ctx context.Context) (*lease.Lease, error) {
	l := &r.namespaceLease
	if r.live() && !l.done {
		l.Lease, l.err = r.leases.Open(ctx, cmp.Or(r.scope.Namespace, lease.ClusterNamespace))
		l.done = true
	}
	if r.DryRun {
		return l.Lease, nil // A person who only looks may not be allowed to read it.
	}
	return l.Lease, l.err
}

// denial is the API server's refusal of the cluster's Lease.
type denial struct {
	err error
	at  time.Time
}

// openClusterLease returns nil and no error where the installation lacks the right to it.
func (r *run) openClusterLease(ctx context.Context) (*lease.Lease, error) {
	const askAgainAfter = time.Minute
	l := &r.clusterLease
	if r.live() && !l.done {
		l.done = true
		if denied := r.clusterDenied.Load(); denied != nil && r.Cluster.Now().Sub(denied.at) < askAgainAfter {
			r.warnDenied(denied.err)
			return nil, nil
		}
		l.Lease, l.err = r.leases.OpenCluster(ctx)
		l.err = r.unlessDenied(ctx, l.err)
	}
	if r.DryRun {
		return l.Lease, nil
	}
	return l.Lease, l.err
}

// unlessDenied takes the error of a request for the cluster's Lease. If that is forbidden, the run goes on without it.
func (r *run) unlessDenied(ctx context.Context, err error) error {
	if !apierrors.IsForbidden(err) {
		return err
	}
	err = fmt.Errorf("outages and the budget are counted in each namespace alone, for want of get, create and update on Lease %s/%s: %w",
		lease.ClusterNamespace, lease.ClusterName, err)
	r.clusterLease.Lease = nil
	if r.enforces() {
		r.clusterDenied.Store(&denial{err, r.Cluster.Now()})
		logging.FromContext(ctx).Warnw("A right is missing", "error", text.Line(err.Error()))
	}
	r.warnDenied(err)
	return nil
}

func (r *run) warnDenied(err error) {
	if r.enforces() {
		r.scope.Report.Warnings = append(r.scope.Report.Warnings, err.Error())
	}
}

// enforces reports whether workloads may be written to.
func (r *run) enforces() bool { return !r.DryRun && r.Mode().Mode == policy.Enforce }

// records reports whether findings are to be told of.
func (r *run) records() bool { return !r.DryRun && r.mode.Mode != policy.Off }

func (r *run) report(verdicts []*analyzer.Verdict) *finding.Report {
	report := r.scope.Report
	// The mode is not read for an object that has gone.
	if len(verdicts) > 0 && r.mode.Mode == policy.Enforce && r.enforces() {
		finding.SetEnforced(&report, r.scope.Namespace)
	}
	for _, v := range verdicts {
		report.Findings = append(report.Findings, v.Finding)
	}
	report.Time = r.Cluster.Now()
	return &report
}
