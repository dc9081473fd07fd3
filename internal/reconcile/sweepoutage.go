package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/incident"
	"github.com/unstick/unstick/internal/kube"
)

// findIncidents compares the verdicts of all the namespaces of a sweep before any is acted on.
// It reports and announces each outage once, and points its findings to it.
func findIncidents(ctx context.Context, scanned []*scannedNamespace) {
	most := 0
	for _, ns := range scanned {
		most += len(ns.verdicts) + len(ns.summaries)
	}
	seen, due := make([]incident.Member, 0, most), make([]incident.Member, 0, most)
	var lead *run
	for _, ns := range scanned {
		ns.counted = true
		before := len(seen)
		seen, due = ns.appendMembers(seen, due)
		if len(seen) > before && (lead == nil || !lead.enforces() && ns.enforces()) {
			lead = ns.run
		}
	}
	if lead == nil {
		return
	}
	err := errors.New("internal error")
	owed, cancel := withTimeToRecord(ctx)
	defer cancel()
	lead.scope.WithRecover(ctx, lead.namespaceRef(), func() {
		shareErr := lead.share(ctx, seen)
		if shareErr == nil && scanned[0].named {
			shareErr = lead.settle(ctx, due)
		}
		if shareErr != nil && ctx.Err() != nil && lead.clusterLease.Lease == nil {
			lead.clusterLease = opened{}
			_, _ = lead.openClusterLease(owed) // Without it, each namespace records the outage.
		}
		markIncidents(owed, lead, lead.count(owed, seen, due), scanned)
		err = shareErr
	})
	for _, ns := range scanned {
		ns.countErr = err
	}
	concurrently(scanned, func(ns *scannedNamespace) struct{} {
		ns.scope.WithRecover(ctx, ns.namespaceRef(), func() {
			for _, found := range ns.unrecorded {
				warnUnrecorded(ctx, ns.recordInNamespace(owed, found))
			}
		})
		return struct{}{}
	})
}

// withTimeToRecord returns a context that outlasts a sweep's. An outage that was counted has to go on a Lease:
// otherwise the last few of its workloads are acted on as soon as one has gone.
func withTimeToRecord(ctx context.Context) (context.Context, context.CancelFunc) {
	const extra = 10 * time.Second
	deadline, limited := ctx.Deadline()
	if !limited {
		return context.WithCancel(context.WithoutCancel(ctx))
	}
	return context.WithTimeout(context.WithoutCancel(ctx), max(time.Until(deadline), 0)+extra)
}

func (ns *scannedNamespace) appendMembers(all, due []incident.Member) (_, _ []incident.Member) {
	own, stuck := membersOf(ns.verdicts)
	all, due = append(all, own...), append(due, stuck...)
	for _, pod := range ns.summaries {
		if len(pod.Dependencies) == 0 {
			continue
		}
		all = append(all, pod.Member)
		if pod.stuck {
			due = append(due, pod.Member)
		}
	}
	return all, due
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
	mark := func(member incident.Member, name *string) {
		found := index.Find(member)
		if found == nil {
			return
		}
		*name = found.Name
		if !slices.Contains(incidents, found) {
			incidents = append(incidents, found)
		}
	}
	for _, v := range ns.verdicts {
		if v.Finding.State == finding.Stuck {
			mark(incident.MemberOf(v.Subject, v.Diagnosis), &v.Finding.Incident)
		}
	}
	for _, pod := range ns.summaries {
		if pod.stuck {
			mark(pod.Member, &pod.inIncident)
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

// announceIncidents announces what findIncidents has left to the namespace.
func (ns *scannedNamespace) announceIncidents(ctx context.Context) {
	for _, described := range ns.unannounced {
		if ns.records() {
			// The Lease may already say that it is announced.
			ns.recorder.Incident(context.WithoutCancel(ctx), ns.announcements, described)
		}
	}
}
