package remediate

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/unstick/unstick/internal/analyzer"
)

// deleters is how many finished pods are being deleted at one time.
const deleters = 16

// ErrNothingDone means that another replica was quicker, or that time ran out. There is nothing to record.
var ErrNothingDone = errors.New("nothing was deleted")

// remove deletes the objects of a plan, once the evidence in them is saved.
func (r *Remediator) remove(ctx context.Context, v *analyzer.Verdict, logs []LogTail) error {
	if err := r.saveEvidence(ctx, v, logs); err != nil {
		return err
	}
	if v.Plan.GarbageCollect && len(v.Plan.Delete) > 1 {
		return r.deleteFailedPods(ctx, v)
	}
	for _, obj := range v.Plan.Delete {
		if err := r.delete(ctx, obj); err != nil {
			return err
		}
		v.Finding.Remedy.Deleted++
	}
	return nil
}

// deleteFailedPods deletes as much of a pile as there is time for, the oldest first.
func (r *Remediator) deleteFailedPods(ctx context.Context, v *analyzer.Verdict) error {
	r.deletions.SetLimit(rate.Limit(v.Subject.Policy.Guards.DeletesPerSecond))
	var deleted atomic.Int64
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(deleters)
	for _, pod := range v.Plan.Delete {
		// Wait would give up early when it sees the deadline coming, and the sweep would seem finished.
		select {
		case <-time.After(r.deletions.Reserve().Delay()):
		case <-running.Done():
		}
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			switch err := r.delete(ctx, pod); {
			case err == nil:
				deleted.Add(1)
			case !IsConflict(err) && ctx.Err() == nil:
				return err
			}
			return nil
		})
	}
	err := group.Wait()
	v.Finding.Remedy.Deleted = int(deleted.Load())
	switch {
	case v.Finding.Remedy.Deleted > 0 && errors.Is(err, ErrStopped):
		return nil // What was deleted until then must be recorded.
	case v.Finding.Remedy.Deleted == 0 && err == nil:
		return ErrNothingDone
	default:
		return err
	}
}
