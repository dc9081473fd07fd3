package reconcile

import (
	"cmp"
	"context"
	"slices"
	"time"

	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/incident"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/record"
	"github.com/unstick/unstick/internal/text"
)

// settleTime is how long a workload stays on the cluster's Lease before it is acted on. If it is first seen past
// its grace, that lets the sweeps of other namespaces, whose pings tick together, add theirs.
const settleTime = 2 * time.Second

const (
	// slowWrite is how long a write to the Lease may take in a storm. An entry is dated before it is sent.
	slowWrite = 10 * time.Second
	// settleRounds bounds the wait for a Lease that is still filling.
	settleRounds = 3
)

// sleeper is a cluster whose clock runs by itself.
type sleeper interface {
	Sleep(context.Context, time.Duration)
}

func membersOf(verdicts []*analyzer.Verdict) (all, due []incident.Member) {
	for _, v := range verdicts {
		m := incident.MemberOf(v.Subject, v.Diagnosis)
		if len(m.Dependencies) == 0 {
			continue
		}
		all = append(all, m)
		if v.Finding.State == finding.Stuck {
			due = append(due, m)
		}
	}
	return all, due
}

// shares reports whether the run may write to the cluster's Lease. An observed namespace's workloads count
// towards an outage too, once an enforced one has made the Lease: an installation that only observes makes it only for a cursor.
func (r *run) shares() bool {
	shared := r.clusterLease.Lease
	return shared != nil && r.records() && r.Policy().MaxMode == policy.Enforce && (r.enforces() || shared.Exists())
}

// share puts stuck workloads on the cluster's Lease, where other namespaces count them.
func (r *run) share(ctx context.Context, members []incident.Member) error {
	if len(incident.Failing(members...)) == 0 {
		return nil
	}
	shared, err := r.openClusterLease(ctx)
	if !r.shares() {
		return err
	}
	unrecorded := slices.DeleteFunc(slices.Clone(members), func(m incident.Member) bool { return m.RecordedOn(shared) != "" })
	return r.unlessDenied(ctx, shared.AddFailing(ctx, r.Policy(), incident.Failing(unrecorded...)))
}

// settle gives others settleTime to join members that are new on the cluster's Lease, and then reads it again.
// While others are joining, and are not yet enough for an outage, it waits again.
func (r *run) settle(ctx context.Context, due []incident.Member) error {
	clock, runs := r.Cluster.(sleeper)
	if !runs || !r.enforces() || r.clusterLease.Lease == nil {
		return nil
	}
	var added time.Time
	for _, workload := range incident.Failing(due...) {
		added = facts.Latest(added, r.clusterLease.AddedAt(workload))
	}
	if added.IsZero() || r.Cluster.Now().Sub(added) >= slowWrite {
		return nil
	}
	for range settleRounds {
		before := len(r.clusterLease.Failing(r.Policy()))
		clock.Sleep(ctx, settleTime)
		r.clusterLease = opened{}
		shared, err := r.openClusterLease(ctx)
		if err != nil || shared == nil {
			return err
		}
		if now := len(shared.Failing(r.Policy())); now <= before || now >= r.Policy().Guards.SharedCause.Workloads {
			break
		}
	}
	return nil
}

// count compares members with each other, and with those on the cluster's Lease.
func (r *run) count(ctx context.Context, seen, due []incident.Member) *incident.Index {
	var told []lease.Failing
	if r.clusterLease.Lease != nil {
		told = r.clusterLease.Failing(r.Policy())
	}
	index, recovered := incident.Count(ctx, r.Cluster, r.Policy(), seen, due, told)
	if r.shares() {
		// If this fails, the next count reads them again.
		_ = r.clusterLease.RemoveFailing(ctx, recovered)
	}
	return index
}

// Incident implements guard.Environment. An incident that it finds goes on record.
func (r *run) Incident(ctx context.Context, v *analyzer.Verdict) (string, error) {
	if r.counted || r.countErr != nil {
		return "", cmp.Or(r.countErr, r.coverage.rulesOut(v.Finding.Due))
	}
	own := []incident.Member{incident.MemberOf(v.Subject, v.Diagnosis)}
	if err := r.settle(ctx, own); err != nil {
		return "", err
	}
	peers, err := r.peers.Peers(ctx, v)
	if err != nil {
		return "", err
	}
	found := r.count(ctx, slices.Concat(peers, own), own).Find(own[0])
	if found == nil {
		r.counted = true
		return "", nil
	}
	warnUnrecorded(ctx, r.recordIncident(ctx, found))
	return found.Name, nil
}

// recordIncident stores an incident, so that it goes on holding its workloads when they are no longer enough for one.
func (r *run) recordIncident(ctx context.Context, found *incident.Incident) error {
	onRecord, isNew := r.recordInCluster(ctx, found)
	if !onRecord {
		return r.recordInNamespace(ctx, found)
	}
	if isNew {
		r.recorder.Incident(ctx, record.Announcements(ctx, r.Cluster, r.scope.Namespace), found.In(r.scope.Namespace))
	}
	return nil
}

// recordInCluster puts an incident on the cluster's Lease, which then also decides who announces it.
func (r *run) recordInCluster(ctx context.Context, found *incident.Incident) (onRecord, isNew bool) {
	if !found.ClusterScoped || found.Minor || !r.shares() {
		return false, false
	}
	isNew, err := r.clusterLease.RecordIncident(ctx, found.In(r.scope.Namespace), found.Related(), r.hold())
	warnUnrecorded(ctx, err)
	return err == nil, isNew
}

func (r *run) recordInNamespace(ctx context.Context, found *incident.Incident) error {
	if !r.enforces() {
		return nil
	}
	own, err := r.openNamespaceLease(ctx)
	if err == nil {
		_, err = own.RecordIncident(ctx, found.In(r.scope.Namespace), nil, r.hold())
	}
	return err
}

func (r *run) hold() time.Duration { return time.Duration(r.Policy().Guards.SharedCause.Hold) }

// warnUnrecorded only logs: an incident that is not on record still holds for as long as it can be counted.
func warnUnrecorded(ctx context.Context, err error) {
	if err != nil {
		logging.FromContext(ctx).Warnw("Could not record an incident", "error", text.Line(err.Error()))
	}
}
