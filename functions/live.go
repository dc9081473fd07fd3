package functions

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"go.uber.org/zap"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/telemetry"
	"github.com/unstick/unstick/internal/text"
)

const (
	// A hint is answered within hintAnswer. Its reconcile may go on for longer,
	// so that a slow API server does not cut a remedy short between two writes.
	hintAnswer, reconcileTimeout = 1900 * time.Millisecond, 20 * time.Second
	// A sweep stops in time to write its last Event and be answered within 20 s.
	sweepAnswer, sweepTimeout = 19500 * time.Millisecond, 17500 * time.Millisecond

	// The API server reads all of a namespace's Events for each reconcile, and under many at once none would end.
	maxReconciles, reconcileWorkers = 96, 8
	// The pings of all namespaces tick together, and a sweep holds its namespace in memory.
	maxSweeps, sweepWorkers = 128, 6
)

// server is what the function needs of a cluster besides the pipeline.
type server interface {
	Ping(context.Context) error
	Now() time.Time
}

// live turns hints into reconciles and sweeps of a real cluster. No decision rests on what it remembers.
type live struct {
	server   server
	pipeline *handlers.Pipeline
	log      *zap.SugaredLogger

	reconciles, sweeps *queue
	timers             timers
	// freeMemory runs after the last of a round of sweeps. An idle process collects
	// once in two minutes, and would hold on to a namespace's worth of memory.
	freeMemory *time.Timer

	readiness *readiness
}

func newLive(server server, pipeline *handlers.Pipeline, log *zap.SugaredLogger) *live {
	l := &live{server: server, pipeline: pipeline, log: log, timers: timers{byKey: map[events.Hint]timer{}}}
	l.readiness = newReadiness(server, log)
	l.freeMemory = time.AfterFunc(time.Hour, debug.FreeOSMemory)
	l.freeMemory.Stop()
	l.reconciles = newQueue(maxReconciles, reconcileWorkers, l.recovering(l.reconcile))
	l.sweeps = newQueue(maxSweeps, sweepWorkers, l.recovering(l.sweep))
	return l
}

func (l *live) receive(ctx context.Context, hint events.Hint) (outcome string, err error) {
	queue, success, timeout := l.reconciles, telemetry.Looked, hintAnswer
	if hint.Sweep {
		queue, success, timeout = l.sweeps, telemetry.Swept, sweepAnswer
	} else if !l.pipeline.Concerns(hint) {
		return telemetry.Irrelevant, nil
	}
	hint.StartingSince = time.Time{}
	task, outcome, err := queue.add(hint)
	// Delivery is serial, so a hint whose reconcile is another's, or comes later, must not hold up the next.
	if err != nil || (outcome != "" && !hint.Sweep) {
		return outcome, err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case <-task.done:
		if !task.ok {
			success = telemetry.Failed
		}
	case <-ctx.Done():
	}
	return cmp.Or(outcome, success), nil
}

// recovering runs a task apart from any one request. It reports whether all could be read, and a panic is a failure.
func (l *live) recovering(process func(context.Context, *task) bool) func(*task) bool {
	return func(t *task) bool {
		defer func() {
			if cause := recover(); cause != nil {
				l.log.Errorw("Recovered from a panic", "panic", text.Line(fmt.Sprint(cause)), zap.Stack("stack"))
			}
		}()
		return process(logging.WithLogger(context.Background(), l.log), t)
	}
}

func (l *live) sweep(ctx context.Context, t *task) bool {
	ctx, cancel := context.WithDeadline(ctx, t.queued.Add(sweepTimeout))
	defer cancel()
	if ctx.Err() != nil {
		l.log.Warnw("A sweep found no free worker in time, and is left to the next ping", "namespace", t.key.Namespace)
		return false
	}
	defer l.freeMemory.Reset(250 * time.Millisecond)
	report := l.pipeline.Sweep(ctx, t.key.Namespace)
	l.requeueWaiting(t.key, report)
	return len(report.Errors) == 0
}

func (l *live) reconcile(ctx context.Context, t *task) bool {
	const left = ", and is left to the next hint or sweep"
	if l.reconciles.keys.ShuttingDown() {
		l.log.Warnw("A reconcile had not begun at the stop"+left, "kind", t.key.Kind, "name", t.key.Name)
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, reconcileTimeout)
	defer cancel()
	report := l.pipeline.Look(ctx, t.key)
	l.requeueWaiting(t.key, report)
	if len(report.Errors) > 0 {
		l.log.Warnw("A reconcile failed"+left, "kind", t.key.Kind, "name", t.key.Name, "error", text.Line(report.Errors[0]))
	}
	return len(report.Errors) == 0
}
