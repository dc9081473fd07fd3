package reconcile

import (
	"cmp"
	"context"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/episode/tracker"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
	"github.com/unstick/unstick/internal/policy"
)

// TrackingListener is a Listener that also keeps episodes. With any other, none is read or written.
type TrackingListener struct {
	finding.Listener
	Tracker *tracker.Tracker
}

// track hands what the run has found and done to the tracker, if there is one.
func (r *run) track(ctx context.Context, o tracker.Observation) {
	listener, tracking := r.Listener.(TrackingListener)
	if !tracking || !r.records() {
		return
	}
	o.Scope, o.IfEnforced = r.scope, r.asIfEnforced().findingOf
	r.scope.WithRecover(ctx, r.namespaceRef(), func() { listener.Tracker.Track(ctx, &o) })
}

// trackAll comes after the remedies of all namespaces, so that it delays none.
func trackAll(ctx context.Context, scanned []*scannedNamespace, started time.Time) {
	ctx, cancel := tracker.Extended(ctx)
	defer cancel()
	concurrently(scanned, func(ns *scannedNamespace) struct{} {
		if ns.enrolled {
			ns.track(ctx, tracker.Observation{
				Started: cmp.Or(ns.coverage.began, started), Verdicts: ns.verdicts, Abridged: ns.abridged,
				Swept: true, Whole: ns.whole && ns.Selector == nil,
			})
		}
		return struct{}{}
	})
}

// enforced is the guards' Environment of a namespace as if it were enforced. It is a dry run, and so writes no Lease.
type enforced struct{ *run }

func (r *run) asIfEnforced() enforced {
	reconciler, preview := *r.Reconciler, *r
	reconciler.DryRun, preview.Reconciler = true, &reconciler
	return enforced{&preview}
}

// Mode implements guard.Environment.
func (enforced) Mode() guard.Mode { return guard.Mode{Mode: policy.Enforce} }

func (e enforced) findingOf(ctx context.Context, v *analyzer.Verdict) finding.Finding {
	preview := *v
	guard.Apply(ctx, e, &preview)
	return preview.Finding
}
