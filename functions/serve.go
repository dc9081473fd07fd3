package functions

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"go.uber.org/zap"
)

// Serving says how Serve runs the function.
type Serving struct {
	Listener net.Listener
	Env      map[string]string
	// Watch feeds the function from the API server and sweeps, for a cluster without Knative.
	Watch      bool
	SweepEvery time.Duration
	// Namespace limits the watch and its sweeps. Empty means all that the account may read.
	Namespace string
}

// Serve does what func's own main does: it starts the function, serves it with its health
// routes until the context ends, and stops it cleanly.
func (f *Function) Serve(ctx context.Context, serving Serving) error {
	defer serving.Listener.Close()
	if err := f.Start(ctx, serving.Env); err != nil {
		return err
	}
	if serving.Watch && f.replay != nil {
		return errors.Join(errors.New("a watch needs a live cluster, and UNSTICK_CLUSTER is replay"), f.Stop(ctx))
	}
	// The time for the headers runs from the accept, and a proxy may open a connection well before it uses it.
	const timeout = 30 * time.Second
	server := &http.Server{
		Handler: http.HandlerFunc(f.route), ErrorLog: zap.NewStdLog(f.log.Desugar()), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: timeout, ReadTimeout: timeout, WriteTimeout: timeout, IdleTimeout: timeout,
	}
	f.log.Infow("Listening", "address", serving.Listener.Addr().String())

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var (
		background sync.WaitGroup
		failure    error
	)
	background.Go(func() {
		defer cancel()
		if err := server.Serve(serving.Listener); !errors.Is(err, http.ErrServerClosed) {
			failure = err
		}
	})
	// So that the log says which policy is in use, before any event asks.
	background.Go(func() { f.policy() })
	if serving.Watch && f.api != nil {
		background.Go(func() { f.watch(ctx, serving.Namespace, serving.SweepEvery) })
	}
	<-ctx.Done()

	if f.live != nil {
		f.live.beginStop()
	}
	// A pod has 30 s between SIGTERM and SIGKILL.
	stopping, stop := context.WithTimeout(context.WithoutCancel(ctx), timeout-2*time.Second)
	defer stop()
	if err := server.Shutdown(stopping); err != nil {
		f.log.Warnw("Some requests were cut short", "error", err)
	}
	background.Wait()
	return errors.Join(failure, f.Stop(stopping))
}

func (f *Function) route(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/health/liveness":
	case "/health/readiness":
		if err := f.notReady(r.Context()); err != nil {
			refuse(w, http.StatusServiceUnavailable, err)
		}
	default:
		f.Handle(w, r)
	}
}
