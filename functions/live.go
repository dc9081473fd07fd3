package functions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/lru"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/telemetry"
	"github.com/unstick/unstick/internal/text"
)

const (
	// A source sends one event at a time, so a request is answered within these times, even if its work goes on.
	hintResponseTimeout, sweepResponseTimeout = 1900 * time.Millisecond, 19500 * time.Millisecond
	// taskTimeout bounds one reconcile or sweep. Behind a slow API server either outlasts its request.
	taskTimeout = time.Minute
	// stopGrace is how long work goes on after a stop. A remedy that has begun by then is still finished.
	stopGrace = 5 * time.Second

	// The API server reads all of a namespace's Events for each reconcile. With more workers, all would time out.
	maxReconciles, reconcileWorkers = 96, 8
	// The pings of all namespaces tick together, and a sweep holds its namespace in memory.
	maxSweeps, sweepWorkers = 128, 6
)

var (
	errUnfinished = errors.New("the work for this event is not done yet: send it again")
	errTransient  = errors.New("a request to the API server has failed: send the event again")
)

// server is what the function needs of a cluster besides the pipeline.
type server interface {
	Ping(context.Context) error
	Now() time.Time
}

// live turns hints into reconciles and sweeps of a real cluster. No decision rests on what it remembers.
type live struct {
	server    server
	pipeline  *handlers.Pipeline
	log       *zap.SugaredLogger
	readiness *readiness
	// underServing means that the function runs as a Knative Service, which is removed unless it is called.
	underServing bool

	// work is the context of every task, which belongs to no one request.
	work       context.Context
	cancelWork context.CancelFunc

	reconciles, sweeps *queue
	timers             *timers
	undone             leftUndone
	// awaited holds the *task of each delivery whose sender was asked to send it again.
	awaited *lru.Cache
	// freeMemory runs after the last of a round of sweeps. An idle Go process collects garbage only
	// once in two minutes, and would hold on to a namespace's worth of memory.
	freeMemory *time.Timer
}

// delivery is the same for each try at sending one event.
type delivery struct {
	// id is a digest of the event's source and ID, which can be of any length.
	id   string
	hint events.Hint
}

func newLive(server server, pipeline *handlers.Pipeline, log *zap.SugaredLogger) *live {
	l := &live{
		server: server, pipeline: pipeline, log: log,
		readiness: newReadiness(server, log), timers: newTimers(), awaited: lru.New(maxDelayed),
	}
	l.work, l.cancelWork = context.WithCancel(logging.WithLogger(context.Background(), log))
	l.freeMemory = time.AfterFunc(time.Hour, debug.FreeOSMemory)
	l.freeMemory.Stop()
	l.reconciles = newQueue(maxReconciles, reconcileWorkers, l.asTask(l.reconcile))
	l.sweeps = newQueue(maxSweeps, sweepWorkers, l.asTask(l.sweep))
	return l
}

// receive returns no error only if the hint's work has ended, or if its object's rate limit delays that.
func (l *live) receive(ctx context.Context, id string, hint events.Hint) (outcome string, err error) {
	queue, success, timeout := l.reconciles, telemetry.Looked, hintResponseTimeout
	if hint.Sweep {
		queue, success, timeout = l.sweeps, telemetry.Swept, sweepResponseTimeout
	} else if !l.pipeline.Concerns(hint) {
		return telemetry.Irrelevant, nil
	}
	hint.StartingSince = time.Time{}
	this := delivery{id, hint}
	task, outcome, err := l.taskFor(queue, this)
	if err != nil {
		return "", err
	}
	if task.limited {
		if l.timers.failures.NumRequeues(hint) > 0 {
			return "", errTransient
		}
		// The object has just been reconciled, and delivery is serial: a storm about it must not hold up other events.
		return outcome, nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	select {
	case <-ctx.Done():
		l.awaited.Add(this, task)
		return "", errUnfinished
	case <-task.done:
		l.awaited.Remove(this)
	}
	switch task.result {
	case unfinished:
		return "", errUnfinished
	case failedTransiently:
		return "", errTransient
	case failed:
		success = telemetry.Failed
	}
	return cmp.Or(outcome, success), nil
}

// taskFor gives a redelivered event the task of its first delivery, which ends sooner than a new one would.
func (l *live) taskFor(queue *queue, d delivery) (t *task, outcome string, err error) {
	if earlier, ok := l.awaited.Get(d); ok {
		return earlier.(*task), "", nil
	}
	return queue.add(d.hint)
}

// asTask runs process with taskTimeout, and turns a panic into a failure.
func (l *live) asTask(process func(context.Context, events.Hint) result) func(events.Hint) result {
	return func(key events.Hint) (r result) {
		defer func() {
			if cause := recover(); cause != nil {
				l.log.Errorw("Recovered from a panic", "panic", text.Line(fmt.Sprint(cause)), zap.Stack("stack"))
				r = failed
			}
		}()
		r = unfinished
		if l.work.Err() == nil {
			ctx, cancel := context.WithTimeout(l.work, taskTimeout)
			defer cancel()
			r = process(ctx, key)
		}
		if r == unfinished && l.work.Err() != nil {
			l.log.Warnw("Work was not done at the stop, and is left to the next event or sweep", keyFields(key)...)
			l.undone.add(sets.New(key.Namespace))
		}
		return r
	}
}

func (l *live) sweep(ctx context.Context, key events.Hint) result {
	defer l.freeMemory.Reset(time.Second)
	ctx, transient := withTransientFailure(ctx)
	report := l.pipeline.Sweep(ctx, key.Namespace)
	l.requeueFindings(key, report)
	switch {
	case report.Unfinished || ctx.Err() != nil:
		return unfinished
	case transient.in(report) != nil:
		return failedTransiently
	case len(report.Errors) > 0:
		return failed
	}
	return succeeded
}

func (l *live) reconcile(ctx context.Context, key events.Hint) result {
	ctx, transient := withTransientFailure(ctx)
	report := l.pipeline.Look(ctx, key)
	l.requeueFindings(key, report)
	applied := slices.ContainsFunc(report.Findings, func(f finding.Finding) bool { return f.Remedy.Status == finding.Applied })
	switch failure := transient.in(report); {
	case applied && ctx.Err() != nil:
		// A remedy that has begun is finished, whatever the time.
	case l.work.Err() != nil:
		return unfinished
	case ctx.Err() != nil:
		l.retry(key, "it ran out of time")
		return unfinished
	case failure != nil:
		l.retry(key, failure.Error())
		return failedTransiently
	}
	l.timers.failures.Forget(key)
	if len(report.Errors) > 0 {
		l.log.With(keyFields(key)...).Warnw(reconcileGivenUp, "error", text.Line(report.Errors[0]))
		return failed
	}
	return succeeded
}

// beginStop refuses new work, and cancels the running work after stopGrace.
func (l *live) beginStop() {
	l.undone.add(l.timers.urgentWithin(keepaliveHorizon))
	l.reconciles.shutDown()
	l.sweeps.shutDown()
	time.AfterFunc(stopGrace, l.cancelWork)
}

// stop also waits for the workers.
func (l *live) stop(ctx context.Context) {
	l.beginStop()
	defer l.cancelWork()
	ctx, stopped := context.WithCancel(ctx)
	go func() {
		defer stopped()
		l.reconciles.workers.Wait()
		l.sweeps.workers.Wait()
	}()
	<-ctx.Done()
	l.undone.add(l.timers.urgentWithin(keepaliveHorizon)) // The last of the work may have set more timers.
}

func keyFields(key events.Hint) []any {
	return []any{"namespace", text.Line(key.Namespace), "kind", text.Line(key.Kind), "name", text.Line(key.Name)}
}
