package act

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/unstick/unstick/internal/judge"
)

// deleters is how many finished pods are being deleted at one time.
const deleters = 16

// errNothingDone means that another replica was quicker, or that time ran out. There is nothing to trace.
var errNothingDone = errors.New("nothing was deleted")

// remove deletes the objects of a plan, once the evidence in them is saved.
func (p *Pass) remove(ctx context.Context, c *judge.Case, logs []tail) error {
	if err := p.saveEvidence(ctx, c, logs); err != nil {
		return err
	}
	if c.Plan.Tidying && len(c.Plan.Delete) > 1 {
		return p.thin(ctx, c)
	}
	for _, obj := range c.Plan.Delete {
		if err := p.client.Delete(ctx, obj); err != nil {
			return err
		}
		c.Finding.Remedy.Deleted++
	}
	return nil
}

// thin deletes as much of a pile as there is time for, the oldest first.
func (p *Pass) thin(ctx context.Context, c *judge.Case) error {
	p.pace.SetLimit(rate.Limit(c.Subject.Policy.Guards.DeletesPerSecond))
	var deleted atomic.Int64
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(deleters)
	for _, pod := range c.Plan.Delete {
		// Wait would give up early when it sees the deadline coming, and the sweep would seem finished.
		select {
		case <-time.After(p.pace.Reserve().Delay()):
		case <-running.Done():
		}
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			switch err := p.client.Delete(ctx, pod); {
			case err == nil:
				deleted.Add(1)
			case !changed(err) && ctx.Err() == nil:
				return err
			}
			return nil
		})
	}
	err := group.Wait()
	c.Finding.Remedy.Deleted = int(deleted.Load())
	if err == nil && c.Finding.Remedy.Deleted == 0 {
		return errNothingDone
	}
	return err
}
