// Package lease keeps what replicas must agree on, recent actions, incidents and the cursor of a sweep,
// in annotations of a Lease.
package lease

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"slices"

	"golang.org/x/sync/semaphore"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

const (
	// NamespaceName is the name of the Lease in each namespace.
	NamespaceName = "unstick-budget"
	// ClusterName is the name of the one Lease for all.
	ClusterName = "unstick-cluster"
	// ClusterNamespace holds that Lease. It is the one namespace that every cluster has and
	// lets an administrator write to, so that a laptop finds it with nothing installed.
	ClusterNamespace = metav1.NamespaceDefault
)

// Writer stores a Lease at its resourceVersion, or creates one that has none, and updates it with the answer.
type Writer interface {
	PutLease(context.Context, *coordinationv1.Lease) error
}

// Store opens the Leases of a cluster. It is safe for concurrent use.
type Store struct {
	reader kube.Reader
	writer Writer
	// locks keeps the goroutines of one replica from racing each other for nothing.
	locks [16]*semaphore.Weighted
	seed  maphash.Seed
}

// NewStore makes no request.
func NewStore(reader kube.Reader, writer Writer) *Store {
	s := &Store{reader: reader, writer: writer, seed: maphash.MakeSeed()}
	for i := range s.locks {
		s.locks[i] = semaphore.NewWeighted(1)
	}
	return s
}

// Lease is one Lease as it was last read. It changes only by compare-and-swap. It is not safe for concurrent use.
type Lease struct {
	*Store
	namespace, name string

	entries entries
	// lease is the version that entries came from. It is nil once that is known to be outdated.
	lease *coordinationv1.Lease
	// taken is the object for which the last Reserve took a new place, if it did.
	taken types.UID
}

type entries struct {
	reservations []reservation
	incidents    []incident
	failing      []Failing
	// cursors is JSON.
	cursors string
}

// Open reads a namespace's Lease.
func (s *Store) Open(ctx context.Context, namespace string) (*Lease, error) {
	return s.open(ctx, namespace, NamespaceName)
}

// OpenCluster reads the cluster's Lease.
func (s *Store) OpenCluster(ctx context.Context) (*Lease, error) {
	return s.open(ctx, ClusterNamespace, ClusterName)
}

func (s *Store) open(ctx context.Context, namespace, name string) (*Lease, error) {
	l := &Lease{Store: s, namespace: namespace, name: name}
	if err := l.read(ctx); err != nil {
		return nil, err
	}
	return l, nil
}

// Exists reports whether the Lease has ever been written.
func (l *Lease) Exists() bool { return l.lease == nil || l.lease.ResourceVersion != "" }

func (l *Lease) read(ctx context.Context) error {
	lease, err := kube.Get[*coordinationv1.Lease](ctx, l.reader, kube.Leases, l.namespace, l.name)
	if errors.Is(err, kube.ErrAbsent) {
		lease, err = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: l.namespace, Name: l.name}}, nil
	}
	if err != nil {
		return err
	}
	read := entries{cursors: lease.Annotations[wellknown.Cursors]}
	err = errors.Join(
		load(lease, wellknown.Reservations, &read.reservations),
		load(lease, wellknown.Incidents, &read.incidents),
		load(lease, wellknown.Failing, &read.failing),
	)
	if err != nil {
		return err
	}
	read.failing = slices.DeleteFunc(read.failing, func(f Failing) bool { return len(f.On) == 0 })
	l.lease, l.entries = lease, read
	return nil
}

// update stores what change makes of the entries, unless it reports that there is nothing to store.
func (l *Lease) update(ctx context.Context, change func(*entries) (bool, error)) error {
	lock := l.locks[maphash.String(l.seed, l.namespace)%uint64(len(l.locks))]
	if err := lock.Acquire(ctx, 1); err != nil {
		return err
	}
	defer lock.Release(1)
	// Each lost race is another replica's gain, so there is no need to pause between tries.
	const races = 32
	for attempt := 1; ; attempt++ {
		if l.lease == nil {
			if err := l.read(ctx); err != nil {
				return err
			}
		}
		next := entries{
			slices.Clone(l.entries.reservations), slices.Clone(l.entries.incidents), slices.Clone(l.entries.failing), l.entries.cursors,
		}
		if changed, err := change(&next); !changed {
			return err
		}
		lease := l.lease.DeepCopy()
		err := errors.Join(
			store(lease, wellknown.Reservations, next.reservations),
			store(lease, wellknown.Incidents, next.incidents),
			store(lease, wellknown.Failing, next.failing),
		)
		if err != nil {
			return err
		}
		delete(lease.Annotations, wellknown.Cursors)
		if next.cursors != "" {
			metav1.SetMetaDataAnnotation(&lease.ObjectMeta, wellknown.Cursors, next.cursors)
		}
		l.lease = nil
		err = l.writer.PutLease(ctx, lease)
		if err == nil {
			l.lease, l.entries = lease, next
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
			return fmt.Errorf("annotation %s of Lease %q is damaged, and deleting the Lease mends it: %w", mark, lease.Name, err)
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
