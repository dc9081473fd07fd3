// Package tracker keeps episodes in step with what the reconciler finds. It runs after the remedies,
// and nothing that it reads or fails to write changes one.
package tracker

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/lru"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/remediate"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

const (
	// listingTTL is how long a reconcile with nothing new to say trusts the episodes that were last read.
	listingTTL  = time.Minute
	maxListings = 256
	// minWriteTime is how long episodes may still be written after the reconcile or sweep has run out of time.
	minWriteTime = 2 * time.Second
)

// Observation is what one reconcile, or one sweep of a namespace, has found and done.
type Observation struct {
	Scope *analyzer.Scope
	// Started is when it began to read.
	Started  time.Time
	Verdicts []*analyzer.Verdict
	// Swept marks a sweep. Whole means that it saw all of its namespace, and only then can an episode end.
	Swept, Whole bool
	// Abridged has the workloads that had too many verdicts for all to be kept. Their episodes do not end.
	Abridged map[string]bool
	// IfEnforced returns a finding as it would be if the namespace were enforced. It writes nothing.
	IfEnforced func(context.Context, *analyzer.Verdict) finding.Finding
}

// Hooks tell others of episodes. They are optional, and must not block.
type Hooks struct {
	// Ended is called by the one replica that ends an episode.
	Ended func(*episode.Episode)
	// Deliver is called when a namespace's episodes may have notifications to send.
	// swept is when the sweep began that has recorded them, or zero after a single reconcile.
	Deliver func(namespace string, swept time.Time)
}

// Tracker is safe for concurrent use. What it remembers only saves requests.
type Tracker struct {
	cluster kube.Reader
	store   *episode.Store
	hooks   Hooks
	// recent holds a listing for each workloadKey.
	recent *lru.Cache

	warnUnavailable, warnFailed rate.Sometimes
}

type workloadKey struct{ namespace, workload string }

type listing struct {
	at       time.Time
	episodes []*episode.Episode
	err      error
}

// New returns the tracker of a running cluster. It makes no request.
func New(cluster kube.Reader, store *episode.Store, hooks Hooks) *Tracker {
	return &Tracker{
		cluster: cluster, store: store, hooks: hooks, recent: lru.New(maxListings),
		warnUnavailable: rate.Sometimes{Interval: time.Hour}, warnFailed: rate.Sometimes{Interval: 10 * time.Second},
	}
}

// Track records an observation. It logs what goes wrong, as the next sweep makes up for it.
func (t *Tracker) Track(ctx context.Context, o *Observation) {
	err, notify := t.Record(ctx, o), o.Scope.Policy.Notify
	warn := func(message string) func() {
		return func() {
			logging.FromContext(ctx).Warnw(message, "namespace", o.Scope.Namespace, "error", text.Line(err.Error()))
		}
	}
	switch {
	case err == nil, ctx.Err() != nil, apierrors.HasStatusCause(err, "NamespaceTerminating"):
	case !episode.Unavailable(err):
		t.warnFailed.Do(warn("Could not record an episode"))
	case notify.Alertmanager.URL != "" || notify.Slack.URLFile != "":
		t.warnUnavailable.Do(warn("Notifications need the resource episodes.unstick.dev and the right to write it; apply config/base"))
	}
}

// Record is Track that returns what went wrong.
func (t *Tracker) Record(ctx context.Context, o *Observation) error {
	// The defaults would prune what the real policy keeps, and end episodes without telling its receivers.
	if policy.IsStandIn(o.Scope.Policy) {
		return nil
	}
	o.Started = o.Started.UTC().Truncate(time.Second)
	groups := groupsOf(o.Verdicts)
	writeCtx := ctx
	if slices.ContainsFunc(groups, (*group).acted) {
		var cancel context.CancelFunc
		writeCtx, cancel = Extended(ctx)
		defer cancel()
	}
	if o.Swept {
		return t.recordSweep(writeCtx, o, groups)
	}
	var err error
	for _, g := range groups {
		err = errors.Join(err, t.recordReconcile(writeCtx, o, g))
	}
	return err
}

// Extended returns a child of ctx, or a context that lasts minWriteTime if ctx has less than that left.
func Extended(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ctx.Err() == nil && (!ok || time.Until(deadline) > minWriteTime) {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(context.WithoutCancel(ctx), minWriteTime)
}

// recordReconcile makes no request if a recent listing shows that nothing has changed, as in a storm of events.
func (t *Tracker) recordReconcile(ctx context.Context, o *Observation, g *group) error {
	key := workloadKey{episode.NamespaceFor(o.Scope.Namespace), g.Workload}
	kept, _ := t.recent.Get(key)
	known, ok := kept.(listing)
	if ok && o.Started.Sub(known.at) < listingTTL {
		if known.err != nil && !g.acted() || known.err == nil && g.change(ctx, o, episode.Latest(known.episodes)) == nil {
			return nil
		}
	}
	known = listing{at: o.Started}
	known.episodes, known.err = t.store.List(ctx, key.namespace, episode.LabelsOf(g.Workload))
	if known.err != nil {
		t.recent.Add(key, known)
		return known.err
	}
	written, err := t.save(ctx, o, g, episode.Latest(known.episodes))
	if written != nil {
		known.episodes = slices.Insert(known.episodes, 0, written) // Latest takes the first of two versions.
		t.deliver(o)
	}
	if episode.Unavailable(err) {
		known.err = err
	}
	t.recent.Add(key, known)
	return err
}

func (t *Tracker) recordSweep(ctx context.Context, o *Observation, groups []*group) error {
	all, failure := t.store.List(ctx, episode.NamespaceFor(o.Scope.Namespace), nil)
	if len(all) == 0 && failure != nil {
		return failure
	}
	all = slices.DeleteFunc(all, func(e *episode.Episode) bool { return e.WorkloadNamespace() != o.Scope.Namespace })
	latest := episode.Latest(all)
	if len(groups) > 0 || slices.ContainsFunc(all, func(e *episode.Episode) bool { return e.Labels[wellknown.Active] != "" }) {
		defer t.deliver(o)
	}
	// One episode that cannot be written must not block the others.
	mayContinue := func(err error) bool {
		failure = errors.Join(failure, err)
		return ctx.Err() == nil && !apierrors.IsForbidden(err)
	}
	for _, g := range groups {
		written, err := t.save(ctx, o, g, latest)
		if written != nil {
			t.recent.Remove(workloadKey{written.Namespace, g.Workload})
		}
		if !mayContinue(err) {
			return failure
		}
	}
	if o.Whole {
		view := newView(t.cluster, o)
		for _, e := range all {
			if e.IsOpen() && !o.Abridged[e.Spec.Workload] && !mayContinue(t.end(ctx, view, e)) {
				return failure
			}
		}
	}
	for _, e := range expired(all, o.Scope.Policy, o.Started) {
		if err := t.store.Delete(ctx, e); !remediate.IsConflict(err) && !mayContinue(err) {
			break
		}
	}
	return failure
}

// save writes what a group changes, and returns the episode if it did. A replica that loses a race reads again.
func (t *Tracker) save(ctx context.Context, o *Observation, g *group, latest map[episode.Series]*episode.Episode) (*episode.Episode, error) {
	const maxAttempts = 8
	for attempt := 1; ; attempt++ {
		changed := g.change(ctx, o, latest)
		if changed == nil {
			return nil, nil
		}
		err := t.store.Save(ctx, changed)
		if err == nil {
			return changed, nil
		}
		if lost := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err); !lost || attempt == maxAttempts {
			return nil, err
		}
		current, err := t.store.List(ctx, changed.Namespace, episode.LabelsOf(g.Workload))
		if err != nil {
			return nil, err
		}
		latest = episode.Latest(current)
	}
}

// end ends an episode if its trouble is over. One that has changed since it was listed is left to the next sweep.
func (t *Tracker) end(ctx context.Context, view *view, e *episode.Episode) error {
	end, err := view.endOf(ctx, e)
	if end == nil {
		return err
	}
	e = e.Clone()
	end.apply(e, t.store.Now())
	e.Settle(&view.Scope.Policy.Notify)
	if err := t.store.Save(ctx, e); err != nil {
		if apierrors.IsConflict(err) {
			return nil
		}
		return err
	}
	t.recent.Remove(workloadKey{e.Namespace, e.Spec.Workload})
	if t.hooks.Ended != nil {
		t.hooks.Ended(e)
	}
	return nil
}

func (t *Tracker) deliver(o *Observation) {
	var swept time.Time
	if o.Swept {
		swept = o.Started
	}
	if t.hooks.Deliver != nil {
		t.hooks.Deliver(episode.NamespaceFor(o.Scope.Namespace), swept)
	}
}
