package incident

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
)

// Count returns the index of the members that were seen and of those on the cluster's Lease.
// Nobody takes a workload off the Lease when it recovers. So where those would put one of the due
// members in an incident, their objects are read, and the ones that have recovered are returned too.
func Count(ctx context.Context, r kube.Reader, p *policy.Policy, seen, due []Member, told []lease.Failing) (*Index, []lease.Failing) {
	certain := NewIndex(p, r.Now(), seen, nil)
	if len(told) == 0 {
		return certain, nil
	}
	known := map[string]bool{}
	for _, m := range seen {
		known[m.workloadID()] = true
	}
	told = slices.DeleteFunc(told, func(f lease.Failing) bool { return known[f.Namespace+"/"+f.Workload] })
	index := NewIndex(p, r.Now(), seen, told)
	doubted := map[*Incident]bool{}
	for _, m := range due {
		if certain.Find(m) != nil {
			continue
		}
		for _, d := range m.Dependencies {
			if found := index.count(d); found != nil {
				doubted[found] = true
			}
		}
	}

	var gone, failing []lease.Failing
	incidents := slices.Collect(maps.Keys(doubted))
	for _, f := range told {
		counts := slices.ContainsFunc(incidents, func(found *Incident) bool { return slices.Contains(f.On, found.key) })
		if counts && hasRecovered(ctx, r, f) {
			gone = append(gone, f)
		} else {
			failing = append(failing, f)
		}
	}
	if len(gone) > 0 {
		index = NewIndex(p, r.Now(), seen, failing)
	}
	return index, gone
}

// hasRecovered reports false for a workload that unstick has ended, and for one that cannot be read.
func hasRecovered(ctx context.Context, r kube.Reader, f lease.Failing) bool {
	kind, known := registry.Kinds().Named(f.Kind)
	if !f.ActedAt.IsZero() || !known {
		return false
	}
	obj, err := r.Get(ctx, kind, f.Namespace, f.Name)
	return errors.Is(err, kube.ErrAbsent) || err == nil && (obj.GetDeletionTimestamp() != nil || recovered(obj))
}
