package guards

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/cluster"
	"github.com/unstick/unstick/internal/marks"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// LeaseName is the Lease, one in each namespace, on which its budget is kept.
const LeaseName = "unstick-budget"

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

// Budget counts destructive actions by compare-and-swap on a Lease,
// so that the limit holds across replicas and restarts.
type Budget struct {
	client cluster.Client
	// turns keeps the goroutines of one replica from racing each other for nothing.
	turns [16]chan struct{}
	seed  maphash.Seed
}

// NewBudget returns the budget of a cluster's namespaces.
func NewBudget(client cluster.Client) *Budget {
	b := &Budget{client: client, seed: maphash.MakeSeed()}
	for i := range b.turns {
		b.turns[i] = make(chan struct{}, 1)
	}
	return b
}

// Reserve takes a place for an action on one object. A second try at the same object, by this
// replica or another, shares the first one's place. Any error means no action.
func (b *Budget) Reserve(ctx context.Context, namespace string, uid types.UID, limit policy.Budget) error {
	turn := b.turns[maphash.String(b.seed, namespace)%uint64(len(b.turns))]
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// Each lost race is another replica's gain, so there is no need to pause between tries.
	const races = 32
	for attempt := 1; ; attempt++ {
		lease, err := b.withPlaceFor(ctx, namespace, uid, limit)
		if lease == nil {
			return err
		}
		// Created by PUT, the Lease can be granted by name. The loser of that race gets Invalid.
		err = b.client.Put(ctx, lease)
		lost := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsInvalid(err) && lease.ResourceVersion == ""
		if !lost || attempt == races {
			return err
		}
	}
}

// Check returns a *SpentError if Reserve would find no room. It writes nothing.
func (b *Budget) Check(ctx context.Context, namespace string, uid types.UID, limit policy.Budget) error {
	_, err := b.withPlaceFor(ctx, namespace, uid, limit)
	return err
}

// withPlaceFor returns the Lease to write, or nil if the object already has its place or cannot get one.
func (b *Budget) withPlaceFor(ctx context.Context, namespace string, uid types.UID, limit policy.Budget) (*coordinationv1.Lease, error) {
	lease, err := cluster.Get[*coordinationv1.Lease](ctx, b.client, cluster.Leases, namespace, LeaseName)
	if errors.Is(err, cluster.ErrAbsent) {
		lease, err = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: LeaseName}}, nil
	}
	if err != nil {
		return nil, err
	}
	var taken []reservation
	if stored := lease.Annotations[marks.Reservations]; stored != "" {
		if err := json.Unmarshal([]byte(stored), &taken); err != nil {
			return nil, fmt.Errorf("annotation %s of Lease %q is damaged, and deleting the Lease mends it: %w", marks.Reservations, LeaseName, err)
		}
	}
	now, window := b.client.Now(), time.Duration(limit.Window)
	taken = slices.DeleteFunc(taken, func(r reservation) bool { return now.Sub(r.At) >= window })
	switch {
	case limit.Actions > 0 && slices.ContainsFunc(taken, func(r reservation) bool { return r.UID == uid }):
		return nil, nil
	case len(taken) >= limit.Actions:
		spent := &SpentError{Limit: limit, Until: now.Add(window).Truncate(time.Second)}
		if limit.Actions > 0 {
			spent.Until = taken[len(taken)-limit.Actions].At.Add(window)
		}
		return nil, spent
	}
	// Rounded up, so that a place is never freed early.
	stored, err := json.Marshal(append(taken, reservation{UID: uid, At: now.Add(time.Second - 1).Truncate(time.Second)}))
	if err != nil {
		return nil, err
	}
	lease = lease.DeepCopy()
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, marks.Reservations, string(stored))
	return lease, nil
}
