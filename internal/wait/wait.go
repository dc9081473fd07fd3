// Package wait follows workloads until they have rolled out or are complete, and gives up as soon as one
// has failed or cannot succeed. The analyzers find the causes; this package only decides how long each may last.
package wait

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

const (
	// tick is how often the cache is judged. That costs no request.
	tick = time.Second
	// watchLag is how far one watch may be behind another, or behind a list.
	watchLag = 3 * time.Second
)

// Options say what to wait for, and for how long.
type Options struct {
	Cluster   Cluster
	Workloads []Workload
	Policy    *policy.Policy
	// Patience is how long something that is missing may take to arrive. A Timeout of zero is none.
	Patience, Timeout time.Duration
	Observer          Observer
}

// Observer hears how a wait is going.
type Observer interface {
	// Show gets every workload, whether or not it has changed.
	Show(elapsed time.Duration, rows []Row)
	Warn(message string)
}

// Row is where one workload stands. Its words may come from the cluster.
type Row struct {
	Workload
	Outcome         finding.WaitOutcome
	Status, Trouble string
}

type waiter struct {
	Options
	policy  *policy.Policy
	cache   *cache
	targets []*target
	// began is on the API server's clock, and started on ours.
	began, started time.Time
	// refreshed is when a failure was last checked against fresh lists.
	refreshed time.Time
	warned    map[string]bool
	// autoscalerSeen means that a Cluster Autoscaler runs.
	autoscalerSeen bool
}

// Run waits. If the context ends first, the workloads that are under way are left unfinished.
func Run(ctx context.Context, options Options) *finding.WaitResult {
	w := &waiter{
		Options: options, policy: withoutGraces(options.Policy), cache: newCache(options.Cluster, options.Observer.Warn),
		began: options.Cluster.Now(), started: time.Now(), warned: map[string]bool{},
	}
	ctx, stop := context.WithCancel(ctx)
	defer w.cache.watching.Wait()
	defer stop()
	for _, workload := range options.Workloads {
		if !slices.ContainsFunc(w.targets, func(t *target) bool { return t.Key == workload.Key }) {
			w.targets = append(w.targets, w.find(ctx, workload))
		}
	}
	if !w.over() {
		w.follow(ctx)
		w.awaitExits(ctx)
	}
	w.show()
	return w.result(ctx)
}

func (w *waiter) follow(ctx context.Context) {
	ticks := time.NewTicker(tick)
	defer ticks.Stop()
	var timeout <-chan time.Time
	if w.Timeout > 0 {
		timeout = time.After(w.Timeout - time.Since(w.started))
	}
	w.judge(ctx)
	for !w.over() {
		select {
		case <-ctx.Done():
			return
		case u := <-w.cache.updates:
			w.apply(ctx, u)
		case <-ticks.C:
			w.cache.repair(ctx)
			w.judge(ctx)
		case <-timeout:
			w.timeOut(ctx)
		}
	}
}

// over reports whether all are done, or one never will be.
func (w *waiter) over() bool {
	return !slices.ContainsFunc(w.targets, (*target).unfinished) ||
		slices.ContainsFunc(w.targets, func(t *target) bool { return t.status.outcome.Wrong() })
}

// apply looks at every version of a workload and of a Job's pods, as a Job may go the moment that it has ended.
func (w *waiter) apply(ctx context.Context, u update) {
	w.cache.apply(u)
	if u.object == nil {
		return
	}
	pod, _ := u.object.(*corev1.Pod)
	for _, t := range w.targets {
		switch {
		case t.object == nil:
		case t.object.GetUID() == u.object.GetUID():
			t.observe(u.object)
		case t.Kind == kube.Jobs && pod != nil && kube.OwnerOf(pod) != nil && kube.OwnerOf(pod).UID == t.object.GetUID():
			w.noteExit(ctx, t, pod)
		}
	}
}

// judge fails a workload only if fresh lists show the same as the watches.
func (w *waiter) judge(ctx context.Context) {
	w.evaluate(ctx)
	failing := slices.ContainsFunc(w.targets, func(t *target) bool { return w.failure(t) != nil })
	if failing && time.Since(w.refreshed) >= longestRetry {
		w.refreshed = time.Now()
		if err := w.cache.refresh(ctx); err == nil {
			w.evaluate(ctx)
			w.fail()
		} else if ctx.Err() == nil {
			w.cache.warnBroken(err)
		}
	}
	w.show()
}

func (w *waiter) evaluate(ctx context.Context) {
	for _, t := range w.targets {
		w.reread(ctx, t)
		if t.unfinished() {
			w.diagnose(ctx, t)
		}
	}
}

// failure returns why a workload that is under way has to be given up, or nil.
func (w *waiter) failure(t *target) *status {
	deployment, _ := t.object.(*appsv1.Deployment)
	switch {
	case !t.unfinished() || !t.missed.IsZero():
		return nil
	case deployment != nil && deadlinePassed(deployment, t.members.newest, w.cache.Now().Add(-w.Patience)):
		return &status{finding.WaitFailed, "it has exceeded its progress deadline"}
	case slices.ContainsFunc(t.troubles, func(tr trouble) bool { return w.fails(t, tr) }):
		return &failedByCause
	default:
		return nil
	}
}

func (w *waiter) fail() {
	for _, t := range w.targets {
		if failure := w.failure(t); failure != nil {
			t.status = *failure
		}
	}
}

// timeOut lists everything once more, in case a watch has missed the end.
func (w *waiter) timeOut(ctx context.Context) {
	err := w.cache.refresh(ctx)
	w.evaluate(ctx)
	for _, t := range w.targets {
		switch {
		case !t.unfinished():
		case err != nil:
			t.status = status{finding.WaitError, "its state at the timeout is not known: " + err.Error()}
		default:
			t.status.outcome = finding.WaitTimedOut
		}
	}
}

func (w *waiter) show() {
	rows := make([]Row, len(w.targets))
	for i, t := range w.targets {
		rows[i] = Row{Workload: t.Workload, Outcome: t.status.outcome, Status: t.status.words}
		if t.unfinished() {
			rows[i].Trouble = t.headline(w.cache.Now())
		}
	}
	w.Observer.Show(time.Since(w.started), rows)
}
