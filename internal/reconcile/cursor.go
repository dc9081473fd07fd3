package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

const (
	// mostPodsHeld bounds the memory of a sweep that can leave the rest to the next.
	mostPodsHeld = 25_000
	// mostNamesCarried bounds the cursor, and the reads of the sweep that takes it to the end.
	mostNamesCarried  = 500
	cursorsRemembered = 256
	cursorTimeout     = 2 * time.Second
)

var (
	errPartlyRead   = errors.New("the namespace takes several sweeps to read, and this one has seen only part of it")
	errReadTooEarly = errors.New("the namespace takes several sweeps to read, and some of it was read before the grace ended")
)

// coverage is how much of a namespace's pods a sweep knows.
type coverage struct {
	// partial means that it lacks some that are in trouble. midway means that a later sweep goes on with the list.
	partial, midway bool
	// began is when the first of them was read, if an earlier sweep did that.
	began time.Time
}

// rulesOut returns why the sweep's count says nothing about an action that is due at a time, or nil.
// As for a single reconcile, a count will do only if the action was already due when it began.
func (c coverage) rulesOut(due time.Time) error {
	switch {
	case c.partial:
		return errPartlyRead
	case !c.began.IsZero() && c.began.Before(due):
		return errReadTooEarly
	default:
		return nil
	}
}

// listPods fills the lists with pods, without which a namespace cannot be swept. A sweep that is one of a
// series takes half of its time for that, and leaves a cursor if it does not get to the end.
// The one that does then reads again whatever was in trouble on the earlier pages, and so knows the whole namespace.
func (ns *scannedNamespace) listPods(ctx context.Context, lists *kube.Lists) error {
	if ns.scope.Namespace == "" {
		return nil
	}
	deadline, limited := ctx.Deadline()
	if !limited || !ns.records() || ns.Consent {
		if _, err := lists.ReadPods(ctx, nil, nil); err != nil {
			return err
		}
		ns.countPods(lists, 0)
		return nil
	}
	began, available := ns.Cluster.Now(), time.Until(deadline)
	pauseAfter := func(d time.Duration) func() bool {
		return func() bool { return holdsTooMany(lists) || ns.Cluster.Now().Sub(began) >= d }
	}
	var (
		stored  lease.Cursor
		earlier int
		// A sweep of one page reads no cursor, so it must leave none: nothing would remove that.
		paged bool
	)
	token, err := lists.ReadPods(ctx, func() (string, bool) {
		paged = true
		if stored = ns.loadCursor(ctx); stored.Began.IsZero() {
			return "", false
		}
		firstPage, _ := lists.PodCounts()
		earlier = stored.Pods - firstPage
		return kube.AsOfNow(stored.Continue), true
	}, pauseAfter(available/2))
	if err != nil {
		return err
	}
	resumed, slow := !stored.Began.IsZero(), pauseAfter(available/4)()
	if !paged || !resumed && token == "" && !slow {
		ns.countPods(lists, 0)
		return nil
	}

	listed, _ := lists.PodCounts()
	next := advance(stored, began, token, earlier+listed, lists.TroubledRunning())
	ns.coverage = coverage{partial: token != "", midway: token != "", began: stored.Began}
	if token != "" {
		ns.countPods(lists, 0)
		ns.saveCursor(ctx, next)
		ns.readPending(ctx, lists, available/4)
		return nil
	}
	ns.countPods(lists, earlier)
	ns.hasCursor = resumed
	if slow && (!resumed || stored.Continue != "") {
		ns.atEnd = next
	}
	if resumed {
		complete, err := lists.CatchUp(ctx, stored.Troubled, pauseAfter(available*3/4))
		ns.scope.RecordError(err)
		ns.coverage.partial = !complete || stored.Overflow
		if !complete && stored.Continue != "" {
			// The next sweep has all of its time for that. A new round would end as this one has.
			ns.hasCursor = false
			ns.saveCursor(ctx, next)
		}
	}
	return nil
}

// readPending has a sweep that stops at a cursor know the Pending pods of the other pages too.
// Without them, other namespaces could take their share of an outage for a few unrelated mistakes.
func (ns *scannedNamespace) readPending(ctx context.Context, lists *kube.Lists, within time.Duration) {
	reading, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	ns.scope.RecordWarning(lists.ReadPending(reading, func() bool { return holdsTooMany(lists) }))
}

func holdsTooMany(lists *kube.Lists) bool {
	_, held := lists.PodCounts()
	return held >= mostPodsHeld
}

func (ns *scannedNamespace) countPods(lists *kube.Lists, earlier int) {
	if listed, _ := lists.PodCounts(); listed > 0 {
		ns.scope.CountJudged(kube.Pods, earlier+listed)
	}
}

// advance returns the cursor that follows one.
func advance(stored lease.Cursor, now time.Time, token string, pods int, troubled []string) lease.Cursor {
	names := slices.Compact(slices.Sorted(slices.Values(slices.Concat(stored.Troubled, troubled))))
	next := lease.Cursor{
		Began: stored.Began, Continue: token, Pods: pods,
		Troubled: names[:min(len(names), mostNamesCarried)], Overflow: stored.Overflow || len(names) > mostNamesCarried,
	}
	if next.Began.IsZero() {
		next.Began = now
	} else {
		next.Resumed = now
	}
	return next
}

// closeCursor has the next sweep start from the first page. But if the pods have left this one
// too little time for the rest, the next one takes them as read.
func (ns *scannedNamespace) closeCursor(ctx context.Context) {
	switch {
	case ctx.Err() != nil && !ns.atEnd.Began.IsZero():
		ns.saveCursor(ctx, ns.atEnd)
	case ns.hasCursor:
		ns.saveCursor(ctx, lease.Cursor{})
	}
}

// openForCursor opens the Lease that has the namespace's cursor. Only an enforced namespace grants the right to its own.
// This is not the run's copy, which the guards read later and so fresher.
func (r *run) openForCursor(ctx context.Context) (*lease.Lease, error) {
	if r.mode.Mode == policy.Enforce {
		return r.leases.Open(ctx, r.scope.Namespace)
	}
	return r.leases.OpenCluster(ctx)
}

// loadCursor returns the start if the Lease cannot be read. That only costs time.
func (r *run) loadCursor(ctx context.Context) lease.Cursor {
	kept, _ := r.cursors.Get(r.scope.Namespace)
	cursor, remembered := kept.(lease.Cursor)
	if !remembered {
		if own, err := r.openForCursor(ctx); err == nil {
			cursor = own.Cursor(r.scope.Namespace)
		}
	}
	if cursor.Expired(r.Cluster.Now()) {
		return lease.Cursor{}
	}
	// Pods that it does not name may have got into trouble since. To start again would starve the last pages if pings are rare.
	cursor.Overflow = cursor.Overflow || cursor.Idle(r.Cluster.Now())
	return cursor
}

// saveCursor puts the cursor on a Lease. Without the right to that, only this replica knows it.
func (r *run) saveCursor(ctx context.Context, cursor lease.Cursor) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cursorTimeout)
	defer cancel()
	own, err := r.openForCursor(ctx)
	if err == nil {
		err = own.SetCursor(ctx, r.scope.Namespace, cursor)
	}
	if err == nil {
		r.cursors.Remove(r.scope.Namespace)
		return
	}
	r.cursors.Add(r.scope.Namespace, cursor)
	logging.FromContext(ctx).Warnw("Could not store a sweep's cursor, so only this replica can go on from it",
		"namespace", r.scope.Namespace, "error", text.Line(err.Error()))
}
