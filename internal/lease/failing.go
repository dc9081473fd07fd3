package lease

import (
	"context"
	"slices"
	"time"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

const (
	// Together is how soon after each other workloads must get stuck to count as one outage,
	// if they fail by one cause, registry or node and not on the very same thing.
	Together = 5 * time.Minute
	// These bound the annotation. The workloads that got stuck first go first.
	failingKept, keptPerWorkload = 200, 3
	// keptPerOutage times the threshold is plenty to prove one outage.
	keptPerOutage = 4
)

// Failing is a workload that has lately got stuck on something that other namespaces may share.
// It may have recovered since: whoever counts it reads its object first.
type Failing struct {
	Namespace string `json:"namespace"`
	Workload  string `json:"workload"`
	// Ref is one of its stuck objects.
	finding.Ref
	// On holds the digests of what it fails on, the narrowest first.
	On    []string  `json:"on"`
	Since time.Time `json:"since"`
	// Added is when it was put on the Lease, and ActedAt when unstick ended it.
	Added   time.Time `json:"added"`
	ActedAt time.Time `json:"actedAt,omitzero"`
}

func (f Failing) sameWorkload(other Failing) bool {
	return f.Namespace == other.Namespace && f.Workload == other.Workload
}

func (f Failing) same(other Failing) bool {
	return f.sameWorkload(other) && slices.Equal(f.On, other.On)
}

func (f Failing) expired(now time.Time, p *policy.Policy) bool {
	return now.Sub(f.Since) >= time.Duration(p.Guards.SharedCause.Hold) || !f.ActedAt.IsZero() && now.Sub(f.ActedAt) >= Together
}

// Failing returns the workloads that may still count towards an outage.
func (l *Lease) Failing(p *policy.Policy) []Failing {
	return slices.DeleteFunc(slices.Clone(l.entries.failing), func(f Failing) bool { return f.expired(l.reader.Now(), p) })
}

// AddedAt returns when a workload was put on the Lease, or zero.
func (l *Lease) AddedAt(workload Failing) time.Time {
	if i := slices.IndexFunc(l.entries.failing, workload.same); i >= 0 {
		return l.entries.failing[i].Added
	}
	return time.Time{}
}

// AddFailing puts workloads on the Lease. It writes only if one is missing there, and worth its place.
func (l *Lease) AddFailing(ctx context.Context, p *policy.Policy, workloads []Failing) error {
	return l.update(ctx, func(e *entries) (bool, error) {
		for _, workload := range workloads {
			e.failing = l.withFailing(e.failing, workload, p)
		}
		return slices.ContainsFunc(e.failing, func(f Failing) bool {
			return !slices.ContainsFunc(l.entries.failing, func(had Failing) bool { return f.same(had) && f.Ref == had.Ref && f.Since.Equal(had.Since) })
		}), nil
	})
}

// RemoveFailing takes workloads off the Lease that have recovered or gone.
func (l *Lease) RemoveFailing(ctx context.Context, workloads []Failing) error {
	if len(workloads) == 0 {
		return nil
	}
	return l.update(ctx, func(e *entries) (bool, error) {
		before := len(e.failing)
		e.failing = slices.DeleteFunc(e.failing, func(f Failing) bool {
			return slices.ContainsFunc(workloads, func(gone Failing) bool { return f.same(gone) && f.Ref == gone.Ref })
		})
		return len(e.failing) < before, nil
	})
}

func (l *Lease) withFailing(list []Failing, next Failing, p *policy.Policy) []Failing {
	now := l.reader.Now()
	list = slices.DeleteFunc(list, func(f Failing) bool { return f.expired(now, p) })
	if next.expired(now, p) {
		return list
	}
	if i := slices.IndexFunc(list, next.same); i >= 0 {
		// One that unstick has ended still counts, whichever of its objects is seen meanwhile.
		if !next.ActedAt.IsZero() {
			list[i].ActedAt = next.ActedAt
		}
		return list
	}
	var ofWorkload, alike int
	for _, f := range list {
		if f.sameWorkload(next) {
			ofWorkload++
		}
		if f.On[len(f.On)-1] == next.On[len(next.On)-1] && f.Since.Sub(next.Since).Abs() <= Together/2 {
			alike++
		}
	}
	if ofWorkload >= keptPerWorkload || alike >= keptPerOutage*p.Guards.SharedCause.Workloads {
		return list
	}
	next.Added = roundUp(now)
	list = append(list, next)
	slices.SortStableFunc(list, func(a, b Failing) int { return a.Since.Compare(b.Since) })
	return list[max(len(list)-failingKept, 0):]
}
