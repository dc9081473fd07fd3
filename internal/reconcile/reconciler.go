// Package reconcile takes a key through the analyzers and the guards to its remedy and its record.
// An event and a sweep both lead to reconcile, in reconcile.go.
package reconcile

import (
	"context"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/lru"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/episode/tracker"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
	"github.com/unstick/unstick/internal/incident"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/record"
	"github.com/unstick/unstick/internal/remediate"
)

// Options are those of handlers.Options, which describes them.
type Options struct {
	Cluster  kube.Reader
	Policy   func() *policy.Policy
	Listener finding.Listener
	Consent  bool
	DryRun   bool
	Selector labels.Selector
	Progress func(done, total int)
}

// Reconciler is safe for concurrent use. What it remembers only saves requests.
type Reconciler struct {
	Options
	peers *incident.Cache
	// clusterDenied is set while the cluster's Lease is known to be forbidden.
	clusterDenied *atomic.Pointer[denial]
	// cursors holds the lease.Cursor of each namespace whose Lease could not be written.
	cursors *lru.Cache

	// These are nil unless the cluster is a running one.
	remediator *remediate.Remediator
	leases     *lease.Store
	recorder   *record.Recorder
}

// New makes no request.
func New(options Options) *Reconciler {
	if options.Listener == nil {
		options.Listener = finding.Listeners{}
	}
	r := &Reconciler{Options: options, peers: incident.NewCache(options.Cluster), remediator: remediate.New(options.Cluster, options.Policy)}
	r.clusterDenied, r.cursors = new(atomic.Pointer[denial]), lru.New(cursorsRemembered)
	if !r.live() {
		r.DryRun = true
		return r
	}
	r.leases = lease.NewStore(r.Cluster, r.remediator)
	r.recorder = record.New(r.Cluster, r.remediator, r.Listener)
	return r
}

// live reports whether the objects come from a running cluster, and not from a file or a replay.
func (r *Reconciler) live() bool { return r.remediator != nil }

// Reconcile evaluates one object as it is now, and acts if that is due.
func (r *Reconciler) Reconcile(ctx context.Context, key analyzer.Key) *finding.Report {
	run, started := r.newRun(key.Namespace), r.Cluster.Now()
	var verdicts []*analyzer.Verdict
	run.scope.WithRecover(ctx, key, func() {
		verdicts = run.reconcile(ctx, request{key: key})
		for _, v := range verdicts {
			if run.records() {
				r.recorder.Finding(ctx, v)
			}
		}
	})
	run.track(ctx, tracker.Observation{Started: started, Verdicts: verdicts})
	return run.report(verdicts)
}

// readMode reads a namespace's mode. Files have none, and plan what enforce would do.
func (r *Reconciler) readMode(ctx context.Context, namespace string) guard.Mode {
	if !r.live() {
		saved, _ := r.Cluster.Get(ctx, kube.Namespaces, "", namespace)
		return guard.Mode{Mode: policy.Enforce, Namespace: saved}
	}
	return guard.ReadMode(ctx, r.Cluster, r.Policy(), namespace, r.Consent)
}
