package guards

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

// leaseName is the Lease, one in each namespace, on which its ledger is kept.
const leaseName = "unstick-budget"

// Ledgers opens the ledgers of a cluster's namespaces. It is safe for concurrent use.
type Ledgers struct {
	client kube.Client
	// turns keeps the goroutines of one replica from racing each other for nothing.
	turns [16]chan struct{}
	seed  maphash.Seed
}

// NewLedgers makes no request.
func NewLedgers(client kube.Client) *Ledgers {
	all := &Ledgers{client: client, seed: maphash.MakeSeed()}
	for i := range all.turns {
		all.turns[i] = make(chan struct{}, 1)
	}
	return all
}

// Ledger is what a namespace remembers across replicas and restarts: its recent actions and
// incidents. It changes only by compare-and-swap on a Lease. It is not safe for concurrent use.
type Ledger struct {
	client    kube.Client
	namespace string
	turn      chan struct{}

	entries entries
	// lease is the version that entries came from. It is nil once that is known to be outdated.
	lease *coordinationv1.Lease
}

type entries struct {
	reservations []reservation
	outages      []outage
}

// Open reads a namespace's ledger.
func (all *Ledgers) Open(ctx context.Context, namespace string) (*Ledger, error) {
	l := &Ledger{client: all.client, namespace: namespace, turn: all.turns[maphash.String(all.seed, namespace)%uint64(len(all.turns))]}
	if err := l.read(ctx); err != nil {
		return nil, err
	}
	return l, nil
}

func (l *Ledger) read(ctx context.Context) error {
	lease, err := kube.Get[*coordinationv1.Lease](ctx, l.client, kube.Leases, l.namespace, leaseName)
	if errors.Is(err, kube.ErrAbsent) {
		lease, err = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: l.namespace, Name: leaseName}}, nil
	}
	if err != nil {
		return err
	}
	var read entries
	if err := errors.Join(load(lease, wellknown.Reservations, &read.reservations), load(lease, wellknown.Incidents, &read.outages)); err != nil {
		return err
	}
	l.lease, l.entries = lease, read
	return nil
}

// update stores what change makes of the entries, unless it reports that there is nothing to store.
func (l *Ledger) update(ctx context.Context, change func(*entries) (bool, error)) error {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	// Each lost race is another replica's gain, so there is no need to pause between tries.
	const races = 32
	for attempt := 1; ; attempt++ {
		if l.lease == nil {
			if err := l.read(ctx); err != nil {
				return err
			}
		}
		next := entries{slices.Clone(l.entries.reservations), slices.Clone(l.entries.outages)}
		if changed, err := change(&next); !changed {
			return err
		}
		lease := l.lease.DeepCopy()
		if err := errors.Join(store(lease, wellknown.Reservations, next.reservations), store(lease, wellknown.Incidents, next.outages)); err != nil {
			return err
		}
		l.lease = nil
		err := l.client.Put(ctx, lease)
		if err == nil {
			l.entries = next
		}
		// Created by PUT, the Lease can be granted by name. The loser of that race gets Invalid.
		lost := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsInvalid(err) && lease.ResourceVersion == ""
		if !lost || attempt == races {
			return err
		}
	}
}

func load[T any](lease *coordinationv1.Lease, mark string, into *[]T) error {
	if stored := lease.Annotations[mark]; stored != "" {
		if err := json.Unmarshal([]byte(stored), into); err != nil {
			return fmt.Errorf("annotation %s of Lease %q is damaged, and deleting the Lease mends it: %w", mark, leaseName, err)
		}
	}
	return nil
}

func store[T any](lease *coordinationv1.Lease, mark string, list []T) error {
	if len(list) == 0 {
		delete(lease.Annotations, mark)
		return nil
	}
	stored, err := json.Marshal(list)
	metav1.SetMetaDataAnnotation(&lease.ObjectMeta, mark, string(stored))
	return err
}
