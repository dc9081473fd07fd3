package reconcile

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
)

// mostRefusals is how many pods of one workload a sweep reads again for a write that a guard then holds.
// Each of them lists all the others.
const mostRefusals = 3

// remediateAll reconciles those of a sweep's verdicts that pass the guards, and records them all.
// It returns them as they then stand.
func (r *run) remediateAll(ctx context.Context, verdicts []*analyzer.Verdict) []*analyzer.Verdict {
	namespace := r.namespaceRef()
	var remedies, garbage []*analyzer.Verdict
	for _, v := range prioritize(verdicts) {
		if v.Plan.GarbageCollect {
			garbage = append(garbage, v)
		} else {
			remedies = append(remedies, v)
		}
	}
	remedies = r.reconcileEach(ctx, remedies)
	r.scope.WithRecover(ctx, namespace, func() {
		// Recording may take half of the time that is left, so that Failed pods are still deleted.
		ctx, cancel := withHalfTheTime(ctx)
		defer cancel()
		r.recordFindings(ctx, remedies)
	})
	garbage = r.reconcileEach(ctx, garbage)
	r.scope.WithRecover(ctx, namespace, func() { r.recordFindings(ctx, garbage) })
	return append(remedies, garbage...)
}

// prioritize orders verdicts for a budget or a sweep that may not reach them all: Jobs that block
// a CronJob first, then round-robin by workload, the oldest first. The workloads are shuffled, so that none starves.
func prioritize(verdicts []*analyzer.Verdict) []*analyzer.Verdict {
	slices.SortStableFunc(verdicts, func(a, b *analyzer.Verdict) int { return a.Finding.Since.Compare(b.Finding.Since) })
	type priority struct{ blocking, round, shuffle int }
	priorities, rounds, shuffle := map[*analyzer.Verdict]priority{}, map[string]int{}, map[string]int{}
	for _, v := range verdicts {
		workload := v.Finding.Workload
		if _, ok := shuffle[workload]; !ok {
			shuffle[workload] = rand.IntN(1 << 30)
		}
		priorities[v] = priority{min(v.Finding.BlockedRuns, 1), rounds[workload], shuffle[workload]}
		if v.Plan.Action != finding.None && !v.Plan.Done {
			rounds[workload]++
		}
	}
	slices.SortStableFunc(verdicts, func(a, b *analyzer.Verdict) int {
		p, q := priorities[a], priorities[b]
		return cmp.Or(q.blocking-p.blocking, p.round-q.round, p.shuffle-q.shuffle)
	})
	return verdicts
}

// reconcileEach asks the guards about each verdict as it was listed, which costs no read of the
// object, and reconciles those that pass.
func (r *run) reconcileEach(ctx context.Context, listed []*analyzer.Verdict) []*analyzer.Verdict {
	// The pods of one Job or Deployment all plan the same write.
	type write struct {
		action finding.Action
		target types.UID
	}
	written, refused := map[write]finding.Remedy{}, map[write][]finding.Remedy{}
	var verdicts []*analyzer.Verdict
	for _, v := range listed {
		current := analyzer.One(v)
		r.scope.WithRecover(ctx, v.Finding.Object(), func() {
			guard.Apply(ctx, r, v)
			if !v.Planned() || r.DryRun || ctx.Err() != nil {
				return
			}
			planned := write{v.Plan.Action, v.Plan.Object.GetUID()}
			if remedy, ok := written[planned]; ok {
				v.Finding.Remedy = remedy
				return
			}
			if refusals := refused[planned]; len(refusals) >= mostRefusals {
				holdLike(&v.Finding.Remedy, refusals[len(refusals)-1])
				return
			}
			before := r.mode
			current = r.reconcile(ctx, request{key: v.Key, previous: v})
			if ctx.Err() != nil && !slices.ContainsFunc(current, (*analyzer.Verdict).Acted) {
				current = analyzer.One(v) // Its reads may have been cut short, so it stands as it was listed.
			}
			if r.mode.Err != nil {
				r.setMode(before) // The next remedy reads it again.
			}
			for _, next := range current {
				switch {
				case !next.Acted():
					refused[planned] = append(refused[planned], next.Finding.Remedy)
				case next.Plan.Action == planned.action:
					written[planned] = next.Finding.Remedy
				}
			}
		})
		verdicts = append(verdicts, current...)
	}
	return verdicts
}

// holdLike gives a planned remedy the outcome of another pod's, which may have been for that pod alone.
func holdLike(remedy *finding.Remedy, other finding.Remedy) {
	if other.Action != finding.None {
		other.Action, other.Target, other.Step = remedy.Action, remedy.Target, remedy.Step
	}
	*remedy = other
}

func (r *run) recordFindings(ctx context.Context, verdicts []*analyzer.Verdict) {
	if r.records() {
		r.recorder.Findings(ctx, verdicts)
	}
}

func withHalfTheTime(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)/2)
	}
	return ctx, func() {}
}
