package lease

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// SpentError says that a namespace's budget has no room.
type SpentError struct {
	Limit policy.Budget
	Until time.Time
}

func (e *SpentError) Error() string {
	return fmt.Sprintf("the namespace's budget of %s in %s is spent until %s",
		text.Count(e.Limit.Actions, "action"), text.Span(time.Duration(e.Limit.Window)), e.Until.Format(time.RFC3339))
}

// reservation is one action's place in the window.
type reservation struct {
	UID types.UID `json:"uid"`
	At  time.Time `json:"at"`
}

// CheckBudget returns a *SpentError if the Lease, as last read, has no place for an action on an object.
func (l *Lease) CheckBudget(uid types.UID, limit policy.Budget) error {
	_, err := withReservation(uid, l.entries.reservations, limit, l.reader.Now())
	return err
}

// Reserve takes a place for an action on one object. A second try at the same object, by this
// replica or another, shares the first one's place. Any error means no action.
func (l *Lease) Reserve(ctx context.Context, uid types.UID, limit policy.Budget) error {
	return l.update(ctx, func(e *entries) (changed bool, err error) {
		e.reservations, err = withReservation(uid, e.reservations, limit, l.reader.Now())
		return e.reservations != nil, err
	})
}

// withReservation returns the reservations to store, or nil if the object already has its place or cannot get one.
func withReservation(uid types.UID, taken []reservation, limit policy.Budget, now time.Time) ([]reservation, error) {
	window := time.Duration(limit.Window)
	taken = slices.DeleteFunc(slices.Clone(taken), func(r reservation) bool { return now.Sub(r.At) >= window })
	switch {
	case limit.Actions == 0:
		return nil, &SpentError{Limit: limit, Until: now.Add(window).Truncate(time.Second)}
	case slices.ContainsFunc(taken, func(r reservation) bool { return r.UID == uid }):
		return nil, nil
	case len(taken) >= limit.Actions:
		return nil, &SpentError{Limit: limit, Until: taken[len(taken)-limit.Actions].At.Add(window)}
	}
	// Rounded up, so that a place is never freed early.
	return append(taken, reservation{UID: uid, At: now.Add(time.Second - 1).Truncate(time.Second)}), nil
}
