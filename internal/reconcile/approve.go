package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/episode/tracker"
	"github.com/unstick/unstick/internal/explain"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
	"github.com/unstick/unstick/internal/incident"
	"github.com/unstick/unstick/internal/policy"
)

// Proposal is a remedy that a person may approve.
type Proposal struct {
	// Held is the finding as the function sees it, and Approved as it would be with the approval.
	Held, Approved finding.Finding
	// Deletes is how many objects the remedy removes. Others counts the workload's further remedies.
	Deletes, Others int

	verdict *analyzer.Verdict
	// outage is the incident that the workload is part of, if any.
	outage *incident.Incident
}

// Propose returns the remedy of a workload that comes nearest to being approvable, the oldest first,
// or nil if it has no finding. It never writes.
func (r *Reconciler) Propose(ctx context.Context, key analyzer.Key, user string) (*Proposal, error) {
	if !registry.Kinds().Namespaced(key.Kind) {
		return nil, fmt.Errorf("unstick only explains a %s, so there is no remedy to approve", key.Kind.Name)
	}
	unapproved, approved := r.runAs(ctx, key.Namespace, false), r.runAs(ctx, key.Namespace, true)
	unapproved.DryRun, approved.DryRun = true, true
	scope := unapproved.scope
	scope.ListEachKindOnce(analyzer.AllPods)
	obj, err := explain.Find(ctx, scope, key)
	if err != nil {
		return nil, err
	}
	verdicts := scan(ctx, scope)
	scanned := &scannedNamespace{run: unapproved, verdicts: verdicts}
	findIncidents(ctx, []*scannedNamespace{scanned})
	verdicts = slices.DeleteFunc(verdicts, func(v *analyzer.Verdict) bool { return !explain.IsAbout(ctx, scope, v, obj) })
	slices.SortStableFunc(verdicts, func(a, b *analyzer.Verdict) int { return a.Finding.Since.Compare(b.Finding.Since) })

	var best *Proposal
	remedies := map[finding.Ref]bool{}
	for _, v := range verdicts {
		// A pile is its top-level owner's, and reaches beyond the one Job that was named.
		if v.Subject.FailedPods != nil && v.Finding.UID != obj.GetUID() {
			continue
		}
		withApproval := *v
		withApproval.ApprovedBy = user
		guard.Apply(ctx, unapproved, v)
		guard.Apply(ctx, approved, &withApproval)
		if mode := approved.Mode(); withApproval.Finding.Remedy.Guard == finding.GuardUnconfirmed && mode.Mode != policy.Enforce {
			// No attempt is worth waiting for.
			guard.HoldStopped(&withApproval.Finding.Remedy, errors.New(mode.Why))
		}
		next := &Proposal{Held: v.Finding, Approved: withApproval.Finding, Deletes: len(v.Plan.Delete), verdict: &withApproval}
		// A dry run records nothing, so these are all that were counted.
		for _, found := range scanned.unrecorded {
			if found.Name == v.Finding.Incident {
				next.outage = found
			}
		}
		if withApproval.Planned() {
			remedies[v.Plan.Target] = true
		}
		if best == nil || next.rank() < best.rank() {
			best = next
		}
	}
	switch {
	case best != nil:
		best.Others = max(len(remedies)-1, 0)
	case len(scope.Report.Errors) > 0:
		return nil, errors.New(strings.Join(scope.Report.Errors, "\n"))
	}
	return best, nil
}

// Possible reports whether the remedy passes the guards once it is approved, now or after the kubelet's next attempt.
func (p *Proposal) Possible() bool {
	return p.verdict.Planned() || p.Approved.Remedy.Guard == finding.GuardUnconfirmed
}

func (p *Proposal) rank() int {
	pile := p.verdict.Subject.FailedPods != nil
	return slices.Index([]bool{
		p.verdict.Planned() && !pile, p.Possible() && !pile, p.Approved.Remedy.Status == finding.Held && !pile, p.Possible(), true,
	}, true)
}

// Approve evaluates a proposal's object again, and carries out that very remedy if it passes the guards.
// It returns the finding as it then stands, or nil if the object no longer has that remedy.
func (r *Reconciler) Approve(ctx context.Context, p *Proposal) *finding.Finding {
	started, previous := r.Cluster.Now(), *p.verdict
	run := r.runAs(ctx, previous.Finding.Namespace, true)
	if err := run.keepOthersHeld(ctx, p); err != nil {
		guard.HoldUnread(&previous.Finding.Remedy, "the rest of the outage would be released too, as it cannot be recorded: "+err.Error())
		return &previous.Finding
	}
	verdicts := run.reconcile(ctx, request{key: previous.Key, previous: &previous})
	if len(verdicts) == 0 {
		return nil
	}
	if verdicts[0].Acted() {
		run.track(ctx, tracker.Observation{Started: started, Verdicts: verdicts})
	}
	return &verdicts[0].Finding
}

// keepOthersHeld records a proposal's outage, as those that remain may be too few to count as one.
func (r *run) keepOthersHeld(ctx context.Context, p *Proposal) error {
	if p.outage == nil || !p.Possible() {
		return nil
	}
	if _, err := r.openClusterLease(ctx); err != nil {
		return err
	}
	return r.recordIncident(ctx, p.outage)
}

// runAs returns a run with a Reconciler of its own, with or without a person's consent.
func (r *Reconciler) runAs(ctx context.Context, namespace string, consent bool) *run {
	own := *r
	own.Consent = consent
	run := own.newRun(namespace)
	run.setMode(own.readMode(ctx, namespace))
	return run
}

// sameRemedy reports whether an approval of one verdict covers another on the same object.
func sameRemedy(a, b *analyzer.Verdict) bool {
	sameTarget := a.Plan.Object != nil && b.Plan.Object != nil && a.Plan.Object.GetUID() == b.Plan.Object.GetUID()
	return sameTarget && a.Finding.Cause == b.Finding.Cause && a.Plan.Action == b.Plan.Action && len(a.Plan.Delete) <= len(b.Plan.Delete)
}
