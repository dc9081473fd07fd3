package functions

import (
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/lru"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/telemetry"
)

const (
	// An object is reconciled once in each reconcileInterval, after a burst. That is how often
	// a kubelet tries again at its quickest, and it keeps a storm from reaching the API server.
	// The hints that follow the burst are not dropped, so even a brief storm costs one reconcile more.
	reconcileBurst, reconcileInterval = 2, 10 * time.Second
	// maxDelayed bounds the objects that wait for their rate limiter, and the limiters that are kept.
	maxDelayed = 4096
)

// queue is client-go's work queue with what an HTTP caller needs besides: a bound, and a result to wait for.
type queue struct {
	keys           workqueue.TypedDelayingInterface[events.Hint]
	workers        sync.WaitGroup
	ready, delayed *semaphore.Weighted

	mu               sync.Mutex
	pending, running map[events.Hint]*task
	limiters         *lru.Cache
}

// task is one run for a key. All the hints that arrive before it begins share it.
type task struct {
	key events.Hint
	// due is when it could have begun, unless only a timer asked for it. limited means that the rate limiter has delayed it.
	due     time.Time
	limited bool
	// slot is the semaphore that it holds. One that only a timer asked for holds none.
	slot *semaphore.Weighted
	done chan struct{}
	// result may be read once done is closed.
	result result
}

type result int

const (
	succeeded result = iota
	// failed means that it could not read everything, and that another try would do no better.
	failed
	// failedTransiently means that another try may succeed.
	failedTransiently
	// unfinished means that its time ran out, or that the function stopped.
	unfinished
)

func newQueue(depth int64, workers int, process func(events.Hint) result) *queue {
	q := &queue{
		keys:  workqueue.NewTypedDelayingQueue[events.Hint](),
		ready: semaphore.NewWeighted(depth), delayed: semaphore.NewWeighted(maxDelayed),
		pending: map[events.Hint]*task{}, running: map[events.Hint]*task{}, limiters: lru.New(maxDelayed),
	}
	for range workers {
		q.workers.Go(func() {
			for t := q.next(); t != nil; t = q.next() {
				t.result = process(t.key)
				q.finish(t)
			}
		})
	}
	return q
}

// add returns the task that will serve a key. The outcome is empty if the task is new and can begin at once.
func (q *queue) add(key events.Hint) (t *task, outcome string, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.keys.ShuttingDown():
		return nil, "", errBusy
	case q.pending[key] != nil:
		return q.pending[key], telemetry.Shared, nil
	case q.running[key] != nil && key.Sweep:
		// Unlike an event, a ping tells of no change that the running sweep could have missed.
		return q.running[key], telemetry.Shared, nil
	}
	now := time.Now()
	token := q.limiterOf(key).ReserveN(now, 1)
	delay := token.DelayFrom(now)
	t = &task{key: key, due: now.Add(delay), limited: delay > 0, slot: q.ready, done: make(chan struct{})}
	if t.limited || q.running[key] != nil {
		t.slot, outcome = q.delayed, telemetry.Delayed
	}
	if !t.slot.TryAcquire(1) {
		token.CancelAt(now)
		return nil, "", errBusy
	}
	q.pending[key] = t
	q.keys.AddAfter(key, delay)
	return t, outcome, nil
}

func (q *queue) limiterOf(key events.Hint) *rate.Limiter {
	if key.Sweep {
		return rate.NewLimiter(rate.Inf, 0)
	}
	if known, ok := q.limiters.Get(key); ok {
		return known.(*rate.Limiter)
	}
	limiter := rate.NewLimiter(rate.Every(reconcileInterval), reconcileBurst)
	q.limiters.Add(key, limiter)
	return limiter
}

// slowDown rate-limits an object for as long as it has just waited for a worker, up to a minute.
// In a backlog its burst would otherwise come back during each wait, and no storm would ever be limited.
func (q *queue) slowDown(key events.Hint, waited time.Duration) {
	if waited < reconcileInterval || key.Sweep {
		return
	}
	limiter, now := q.limiterOf(key), time.Now()
	intervals := float64(min(waited, time.Minute) / reconcileInterval)
	for limiter.TokensAt(now) > 1-intervals {
		limiter.ReserveN(now, 1)
	}
}

// next waits for a task, and returns nil once the queue is shut down and empty.
func (q *queue) next() *task {
	key, shutDown := q.keys.Get()
	if shutDown {
		return nil
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	t := q.pending[key]
	if t == nil {
		t = &task{key: key, done: make(chan struct{})}
	}
	if !t.due.IsZero() {
		q.slowDown(key, time.Since(t.due))
	}
	delete(q.pending, key)
	q.running[key] = t
	return t
}

func (q *queue) finish(t *task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	delete(q.running, t.key)
	if t.slot != nil {
		t.slot.Release(1)
	}
	q.keys.Done(t.key)
	close(t.done)
}

func (q *queue) idle() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.pending) == 0 && len(q.running) == 0 && q.keys.Len() == 0
}

// shutDown refuses new work and drops the timers. What was accepted goes to the workers, whatever its delay.
func (q *queue) shutDown() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for key := range q.pending {
		q.keys.Add(key)
	}
	q.keys.ShutDown()
}
