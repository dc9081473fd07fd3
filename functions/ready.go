package functions

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/singleflight"

	"github.com/unstick/unstick/internal/text"
)

const (
	// probeTimeout is the longest that a probe waits for a check. Knative Serving gives up on it after 100 ms.
	probeTimeout = 40 * time.Millisecond
	// pingValidFor is how long an answer of the API server is believed before it is asked again.
	pingValidFor = 10 * time.Second
)

var errNotReached = errors.New("the API server has not answered yet")

// readiness knows whether the API server answers. A probe starts a check, which then goes on without it.
type readiness struct {
	server server
	log    *zap.SugaredLogger
	checks singleflight.Group

	mu      sync.Mutex
	reached time.Time
	err     error
}

func newReadiness(server server, log *zap.SugaredLogger) *readiness {
	return &readiness{server: server, log: log, err: errNotReached}
}

// probe returns the result of the last check that has ended.
func (r *readiness) probe(ctx context.Context) error {
	if reached, err := r.last(); err == nil && time.Since(reached) < pingValidFor {
		return nil
	}
	select {
	case <-r.checks.DoChan("", func() (any, error) { r.check(); return nil, nil }):
	case <-time.After(probeTimeout):
	case <-ctx.Done():
	}
	_, err := r.last()
	return err
}

func (r *readiness) last() (reached time.Time, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reached, r.err
}

func (r *readiness) check() {
	// The client has a timeout of its own.
	err := r.server.Ping(context.Background())
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.reached, r.err = time.Now(), nil
		return
	}
	err = fmt.Errorf("the API server cannot be reached: %w", err)
	if r.err == nil || r.err.Error() != err.Error() {
		r.log.Errorw("Not ready", "error", text.Line(err.Error()))
	}
	r.err = err
}
