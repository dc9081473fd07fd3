package lease

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// SpentError says that a budget has no capacity.
type SpentError struct {
	// Of is "namespace" or "cluster".
	Of    string
	Limit policy.Budget
	Until time.Time
}

func (e *SpentError) Error() string {
	return fmt.Sprintf("the %s's budget of %s in %s is spent until %s",
		e.Of, text.Count(e.Limit.Actions, "action"), text.Span(time.Duration(e.Limit.Window)), e.Until.Format(time.RFC3339))
}

// reservation is one action's place in the window.
type reservation struct {
	UID types.UID `json:"uid"`
	At  time.Time `json:"at"`
	// Until is the end of its writer's window. Someone with a shorter one must not remove it earlier.
	Until time.Time `json:"until,omitzero"`
}

// unknownWindow is how long a reservation is kept whose writer did not say.
const unknownWindow = 24 * time.Hour

// CheckBudget returns a *SpentError if the Lease, as last read, has no place for an action on an object.
func (l *Lease) CheckBudget(uid types.UID, p *policy.Policy) error {
	_, err := l.reserve(&entries{reservations: slices.Clone(l.entries.reservations)}, uid, p)
	return err
}

// ReservedBefore returns the objects whose places in the namespace's window come before this one's, or all if it has none.
func (l *Lease) ReservedBefore(uid types.UID, p *policy.Policy) []types.UID {
	var ahead []types.UID
	for _, r := range l.entries.reservations {
		if l.reader.Now().Sub(r.At) >= time.Duration(p.Guards.Budget.Window) {
			continue
		}
		if r.UID == uid {
			break
		}
		ahead = append(ahead, r.UID)
	}
	return ahead
}

// Reserve takes a place for an action on one object. A second try at the same object, by this
// replica or another, shares the first one's place. Any error means no action.
// The workloads that the action ends go on counting towards an outage for a while.
func (l *Lease) Reserve(ctx context.Context, uid types.UID, p *policy.Policy, ended ...Failing) error {
	var reserved bool
	err := l.update(ctx, func(e *entries) (_ bool, err error) {
		reserved, err = l.reserve(e, uid, p)
		for _, workload := range ended {
			workload.ActedAt = l.reader.Now().Truncate(time.Second)
			e.failing = l.withFailing(e.failing, workload, p)
		}
		return reserved, err
	})
	l.taken = ""
	if err == nil && reserved {
		l.taken = uid
	}
	return err
}

// Took reports whether the last Reserve took a new place for this object, and did not share an earlier try's.
func (l *Lease) Took(uid types.UID) bool { return uid != "" && l.taken == uid }

// Release gives back the place that the last Reserve took, for an action that was never tried.
func (l *Lease) Release(ctx context.Context, uid types.UID) error {
	if !l.Took(uid) {
		return nil
	}
	l.taken = ""
	return l.update(ctx, func(e *entries) (bool, error) {
		// An older place of the same object may still count in someone's longer window.
		for i, r := range slices.Backward(e.reservations) {
			if r.UID == uid {
				e.reservations = slices.Delete(e.reservations, i, i+1)
				return true, nil
			}
		}
		return false, nil
	})
}

// reserve adds a reservation, unless the object already has its place or cannot get one.
func (l *Lease) reserve(e *entries, uid types.UID, p *policy.Policy) (bool, error) {
	spent := &SpentError{Of: "namespace", Limit: p.Guards.Budget}
	if l.name == ClusterName {
		spent = &SpentError{Of: "cluster", Limit: p.Guards.ClusterBudget}
	}
	now, window, most := l.reader.Now(), time.Duration(spent.Limit.Window), spent.Limit.Actions
	counted := slices.DeleteFunc(slices.Clone(e.reservations), func(r reservation) bool { return now.Sub(r.At) >= window })
	switch {
	case most == 0:
		spent.Until = now.Add(window).Truncate(time.Second)
		return false, spent
	case slices.ContainsFunc(counted, func(r reservation) bool { return r.UID == uid }):
		return false, nil
	case len(counted) >= most:
		spent.Until = counted[len(counted)-most].At.Add(window)
		return false, spent
	}
	e.reservations = slices.DeleteFunc(e.reservations, func(r reservation) bool {
		return now.Sub(r.At) >= window && !now.Before(cmp.Or(r.Until, r.At.Add(unknownWindow)))
	})
	// Rounded up, so that a place is never freed early.
	at := roundUp(now)
	e.reservations = append(e.reservations, reservation{UID: uid, At: at, Until: at.Add(window)})
	return true, nil
}

func roundUp(t time.Time) time.Time { return t.Add(time.Second - 1).Truncate(time.Second) }
