package functions

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"
	"k8s.io/utils/lru"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/telemetry"
	"github.com/unstick/unstick/internal/text"
)

const (
	// A hint is answered within hintAnswer. Its look may wait for its turn and then run for lookTime,
	// so that a slow API server does not cut a remedy short between two writes.
	hintAnswer, lookTime = 1900 * time.Millisecond, 20 * time.Second
	// A sweep stops in time to leave its last trace and be answered within 20 s.
	sweepAnswer, sweepTime = 19500 * time.Millisecond, 17500 * time.Millisecond

	// Looks and sweeps beyond these are refused.
	maxLooks, maxSweeps = 96, 128
	// The pings of all namespaces tick together, and a sweep holds its namespace in memory, so they take turns.
	sweepsAtOnce = 4
	// So do looks: the API server reads all of a namespace's Events for each, and under many at once none would end.
	looksAtOnce = 8
	// An object gets lookBurst looks at once, and then one in each lookInterval. That is how often
	// a kubelet tries again at its quickest, and it keeps a storm from reaching the API server.
	lookBurst, lookInterval = 3, 10 * time.Second
	objectsPaced            = 4096
	// reachedFor is how long an answer of the API server keeps the function ready.
	reachedFor = 10 * time.Second
)

// server is what the function needs of a cluster besides the pipeline.
type server interface {
	Ping(context.Context) error
	Now() time.Time
}

// live turns hints into looks and sweeps of a real cluster. What it remembers only saves work.
type live struct {
	server   server
	pipeline *handlers.Pipeline
	log      *zap.SugaredLogger

	looks, sweeps queue
	running       sync.WaitGroup

	mu       sync.Mutex
	inFlight map[events.Hint]*flight
	paces    *lru.Cache
	draining bool
	reached  time.Time
	lastSaid string
}

// queue is one sort of work, which is admitted if there is room and then waits for its turn.
type queue struct{ room, turns slots }

// flight is a look or a sweep under way, which concurrent hints for the same thing share.
type flight struct {
	done   chan struct{}
	failed bool
}

func newLive(server server, pipeline *handlers.Pipeline, log *zap.SugaredLogger) *live {
	return &live{
		server: server, pipeline: pipeline, log: log,
		looks:    queue{room: make(slots, maxLooks), turns: make(slots, looksAtOnce)},
		sweeps:   queue{room: make(slots, maxSweeps), turns: make(slots, sweepsAtOnce)},
		inFlight: map[events.Hint]*flight{}, paces: lru.New(objectsPaced),
	}
}

func (l *live) receive(ctx context.Context, hint events.Hint) (outcome string, err error) {
	outcome, patience := telemetry.Looked, hintAnswer
	if hint.Sweep {
		outcome, patience = telemetry.Swept, sweepAnswer
	} else if !l.pipeline.Concerns(hint) {
		return telemetry.Irrelevant, nil
	}
	hint.StartingSince = time.Time{}
	work, own, err := l.join(hint)
	// Delivery is serial, so a hint that adds nothing must not hold up the next.
	if work == nil || !own && !hint.Sweep {
		return telemetry.Shared, err
	}
	timeout := time.NewTimer(patience)
	defer timeout.Stop()
	select {
	case <-work.done:
		if work.failed {
			outcome = telemetry.Failed
		}
	case <-timeout.C:
	case <-ctx.Done():
	}
	if !own {
		outcome = telemetry.Shared
	}
	return outcome, nil
}

// join returns the flight that serves a hint, and whether it was started for this one.
// It returns none if the object has just had its share of looks.
func (l *live) join(hint events.Hint) (work *flight, own bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if work := l.inFlight[hint]; work != nil {
		return work, false, nil
	}
	room := l.looks.room
	if hint.Sweep {
		room = l.sweeps.room
	}
	if l.draining || !room.take() {
		return nil, false, errBusy
	}
	if !hint.Sweep && !l.paceOf(hint).AllowN(l.server.Now(), 1) {
		room.free()
		return nil, false, nil
	}
	work = &flight{done: make(chan struct{})}
	l.inFlight[hint] = work
	l.running.Go(func() {
		work.failed = !l.run(hint)
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.inFlight, hint)
		room.free()
		close(work.done)
	})
	return work, true, nil
}

func (l *live) paceOf(hint events.Hint) *rate.Limiter {
	known, _ := l.paces.Get(hint)
	pace, ok := known.(*rate.Limiter)
	if !ok {
		pace = rate.NewLimiter(rate.Every(lookInterval), lookBurst)
		l.paces.Add(hint, pace)
	}
	return pace
}

// run does the work of a hint, apart from any one request, and reports whether all of it could be read.
func (l *live) run(hint events.Hint) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			l.log.Errorw("Recovered from a panic", "panic", text.Line(fmt.Sprint(cause)), zap.Stack("stack"))
		}
	}()
	ctx := logging.WithLogger(context.Background(), l.log)
	if hint.Sweep {
		return l.sweep(ctx, hint.Namespace)
	}
	return l.look(ctx, hint)
}

func (l *live) sweep(ctx context.Context, namespace string) (ok bool) {
	ctx, cancel := context.WithTimeout(ctx, sweepTime)
	defer cancel()
	select {
	case l.sweeps.turns <- struct{}{}:
		defer l.sweeps.turns.free()
	case <-ctx.Done():
		l.log.Warnw("A sweep did not get its turn, and is left to the next ping", "namespace", namespace)
		return false
	}
	return len(l.pipeline.Sweep(ctx, namespace).Errors) == 0
}

func (l *live) look(ctx context.Context, hint events.Hint) (ok bool) {
	l.looks.turns <- struct{}{}
	defer l.looks.turns.free()
	if l.isDraining() {
		l.log.Warnw("A look had not begun at the stop, and is left to the next hint or sweep", "kind", hint.Kind, "name", hint.Name)
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	problems := l.pipeline.Look(ctx, hint).Errors
	if len(problems) > 0 {
		l.log.Warnw("A look failed, and is left to the next hint or sweep", "kind", hint.Kind, "name", hint.Name, "error", text.Line(problems[0]))
	}
	return len(problems) == 0
}

func (l *live) isDraining() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.draining
}

// drain refuses new work and waits for what is under way.
func (l *live) drain(ctx context.Context) {
	l.mu.Lock()
	l.draining = true
	l.mu.Unlock()
	idle := make(chan struct{})
	go func() { l.running.Wait(); close(idle) }()
	select {
	case <-idle:
	case <-ctx.Done():
	}
}

// reach checks that the API server answers, and logs each change of that.
func (l *live) reach(ctx context.Context) error {
	l.mu.Lock()
	fresh := time.Since(l.reached) < reachedFor
	l.mu.Unlock()
	if fresh {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, hintAnswer)
	defer cancel()
	err := l.server.Ping(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		l.reached, l.lastSaid = time.Now(), ""
		return nil
	}
	err = fmt.Errorf("the API server cannot be reached: %w", err)
	if l.lastSaid != err.Error() {
		l.lastSaid = err.Error()
		l.log.Errorw("Not ready", "error", text.Line(l.lastSaid))
	}
	return err
}
