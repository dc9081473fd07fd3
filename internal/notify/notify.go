// Package notify tells Alertmanager and chat of episodes. What is still to be sent is read from the
// episodes themselves, so any replica can send it, and a restart loses nothing.
package notify

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/httpclient"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

const (
	requestTimeout = 10 * time.Second
	// batchDelay lets the sweeps of pings that tick together share one round.
	batchDelay = time.Second
	// A receiver that has failed is left alone for shortestPause, or as long as it asks, up to longestPause.
	shortestPause, longestPause = 5 * time.Second, 5 * time.Minute
	// closeTimeout is how long a stop waits for the receivers.
	closeTimeout = 5 * time.Second
)

// Notifier delivers in the background, to each receiver separately, so that a slow one holds up nothing else.
type Notifier struct {
	store  *episode.Store
	policy func() *policy.Policy
	client *http.Client
	log    *zap.SugaredLogger

	receivers []*receiver
	running   sync.WaitGroup
	// stop lets each receiver have one more round, and abort cuts that short.
	stop, abort context.CancelFunc
}

// namespaces holds those that have something to deliver, and when the last sweep began that queued each.
// That time is zero if no sweep did.
type namespaces map[string]time.Time

type receiver struct {
	name       string
	configured func(*policy.Notify) bool
	deliver    func(context.Context, *round) error
	wake       chan struct{}

	mu      sync.Mutex
	pending namespaces
}

// round is one turn at sending what is due.
type round struct {
	*Notifier
	notify     *policy.Notify
	namespaces namespaces
	// episodes are the active ones, also of other namespaces.
	episodes []*episode.Episode
}

// New starts a notifier, which makes no request until it is woken. Close it when done.
func New(store *episode.Store, current func() *policy.Policy, log *zap.SugaredLogger) *Notifier {
	n := &Notifier{store: store, policy: current, client: httpclient.New(requestTimeout, nil), log: log}
	n.receivers = []*receiver{
		{name: "alertmanager", configured: func(n *policy.Notify) bool { return n.Alertmanager.URL != "" }, deliver: deliverAlerts},
		{name: "slack", configured: func(n *policy.Notify) bool { return n.Slack.URLFile != "" }, deliver: deliverChat},
	}
	ctx, abort := context.WithCancel(context.Background())
	stopping, stop := context.WithCancel(ctx)
	n.stop, n.abort = stop, abort
	for _, r := range n.receivers {
		r.wake, r.pending = make(chan struct{}, 1), namespaces{}
		n.running.Go(func() { n.run(ctx, stopping, r) })
	}
	return n
}

// Deliver queues a namespace, whose pending notifications are then sent. It never blocks.
// swept is when the sweep began that has just recorded its episodes, or zero after a single reconcile.
func (n *Notifier) Deliver(namespace string, swept time.Time) {
	notify := &n.policy().Notify
	for _, r := range n.receivers {
		if r.configured(notify) {
			r.add(namespaces{namespace: swept})
		}
	}
}

// Close gives the receivers a last round. What they do not take is sent after a later sweep.
func (n *Notifier) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, n.abort)()
	n.stop()
	n.running.Wait()
	n.abort()
	n.client.CloseIdleConnections()
}

func (r *receiver) add(more namespaces) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for namespace, swept := range more {
		if earlier, queued := r.pending[namespace]; !queued || swept.After(earlier) {
			r.pending[namespace] = swept
		}
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

func (r *receiver) take() namespaces {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := maps.Clone(r.pending)
	clear(r.pending)
	return taken
}

func (n *Notifier) run(ctx, stopping context.Context, r *receiver) {
	pause := func(d time.Duration) {
		select {
		case <-time.After(d):
		case <-stopping.Done():
		}
	}
	for last := false; !last; {
		select {
		case <-r.wake:
			pause(batchDelay)
		case <-stopping.Done():
		}
		last = stopping.Err() != nil
		due := r.take()
		err := n.round(ctx, r, due)
		if err == nil || ctx.Err() != nil {
			continue
		}
		n.log.Warnw("Could not deliver notifications, which are kept", "receiver", r.name, "error", text.Line(err.Error()))
		wait := shortestPause
		if refusal, ok := errors.AsType[*refusal](err); ok && refusal.status == http.StatusTooManyRequests {
			wait = min(max(refusal.retryAfter, wait), longestPause)
			r.add(due)
		}
		pause(wait)
	}
}

func (n *Notifier) round(ctx context.Context, r *receiver, due namespaces) error {
	notify := &n.policy().Notify
	if len(due) == 0 || !r.configured(notify) {
		return nil
	}
	episodes, listErr := n.active(ctx, due)
	return errors.Join(listErr, r.deliver(ctx, &round{Notifier: n, notify: notify, namespaces: due, episodes: episodes}))
}

// active lists the episodes of all namespaces, as an outage may span them, or else of those that it may read.
func (n *Notifier) active(ctx context.Context, due namespaces) ([]*episode.Episode, error) {
	active := labels.Set{wellknown.Active: "true"}
	episodes, err := n.store.List(ctx, "", active)
	if !apierrors.IsForbidden(err) {
		return episodes, err
	}
	err = nil
	for namespace := range due {
		some, failure := n.store.List(ctx, namespace, active)
		episodes, err = append(episodes, some...), errors.Join(err, failure)
	}
	return episodes, err
}

// record notes a delivery on an episode, which it brings up to date.
func (r *round) record(ctx context.Context, e *episode.Episode, note func(*episode.Delivered)) error {
	stored, _, err := r.store.Update(ctx, e, func(current *episode.Episode) bool {
		note(&current.Status.Delivered)
		current.Settle(r.notify)
		return true
	})
	if err == nil {
		*e = *stored
	}
	return err
}
