package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/incident"
	"github.com/unstick/unstick/internal/kube"
)

// findIncidents compares the verdicts of all the namespaces of a sweep before any is acted on.
// It reports and announces each outage once, and points its findings to it.
func findIncidents(ctx context.Context, scanned []*scannedNamespace) {
	var seen, due []incident.Member
	var lead *run
	for _, ns := range scanned {
		ns.counted = true
		all, stuck := membersOf(ns.verdicts)
		seen, due = append(seen, all...), append(due, stuck...)
		if len(all) > 0 && (lead == nil || !lead.enforces() && ns.enforces()) {
			lead = ns.run
		}
	}
	if lead == nil {
		return
	}
	err := errors.New("internal error")
	lead.scope.WithRecover(ctx, lead.namespaceRef(), func() {
		shareErr := lead.share(ctx, seen)
		if shareErr == nil && scanned[0].named {
			shareErr = lead.settle(ctx, due)
		}
		markIncidents(ctx, lead, lead.count(ctx, seen, due), scanned)
		err = shareErr
	})
	for _, ns := range scanned {
		ns.countErr = err
	}
}

func markIncidents(ctx context.Context, lead *run, index *incident.Index, scanned []*scannedNamespace) {
	inCluster := map[*incident.Incident]bool{}
	for _, ns := range scanned {
		for _, found := range ns.markIncidents(index) {
			onRecord, reported := inCluster[found]
			if !reported {
				var isNew bool
				onRecord, isNew = lead.recordInCluster(ctx, found)
				inCluster[found] = onRecord
				// Out of time, every namespace of a storm would announce it. A later sweep does so once.
				ns.reportIncident(found, isNew || !onRecord && ctx.Err() == nil)
			}
			if !onRecord {
				ns.unrecorded = append(ns.unrecorded, found)
			}
		}
	}
}

// markIncidents points the namespace's stuck findings to their incidents, and returns those.
func (ns *scannedNamespace) markIncidents(index *incident.Index) []*incident.Incident {
	var incidents []*incident.Incident
	for _, v := range ns.verdicts {
		if v.Finding.State != finding.Stuck {
			continue
		}
		if found := index.Find(incident.MemberOf(v.Subject, v.Diagnosis)); found != nil {
			v.Finding.Incident = found.Name
			if !slices.Contains(incidents, found) {
				incidents = append(incidents, found)
			}
		}
	}
	return incidents
}

func (ns *scannedNamespace) reportIncident(found *incident.Incident, announce bool) {
	if found.Minor {
		return
	}
	described := found.In(ns.scope.Namespace)
	ns.scope.Report.Incidents = append(ns.scope.Report.Incidents, *described)
	if announce {
		ns.unannounced = append(ns.unannounced, described)
	}
}

func (r *run) namespaceRef() finding.Ref {
	return finding.Ref{Kind: kube.Namespaces.Name, Name: r.scope.Namespace}
}

// recordIncidents stores and announces what findIncidents has left to the namespace.
func (ns *scannedNamespace) recordIncidents(ctx context.Context) {
	for _, found := range ns.unrecorded {
		warnUnrecorded(ctx, ns.recordInNamespace(ctx, found))
	}
	for _, described := range ns.unannounced {
		if ns.records() {
			// The Lease may already say that it is announced.
			ns.recorder.Incident(context.WithoutCancel(ctx), ns.announcements, described)
		}
	}
}
