package functions

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"go.uber.org/zap"
)

// distant is a server whose answers take a while.
type distant struct {
	server
	delay time.Duration
	err   chan error
}

func (d distant) Ping(ctx context.Context) error {
	select {
	case <-time.After(d.delay):
	case <-ctx.Done():
		return ctx.Err()
	}
	select {
	case err := <-d.err:
		return err
	default:
		return nil
	}
}

func TestAProbeNeverWaitsForASlowAPIServer(t *testing.T) {
	const patience = 100 * time.Millisecond
	for _, delay := range []time.Duration{300 * time.Millisecond, 5 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			api := distant{delay: delay, err: make(chan error, 1)}
			r := newReadiness(api, zap.NewNop().Sugar())
			// probeFor probes as Serving does, and returns how many probes failed and the last answer.
			probeFor := func(span time.Duration) (failures int, last error) {
				for end := time.Now().Add(span); time.Now().Before(end); time.Sleep(patience) {
					ctx, cancel := context.WithTimeout(t.Context(), patience)
					if last = r.probe(ctx); last != nil {
						failures++
					}
					assert.NoError(t, ctx.Err(), "the probe ran out of time")
					cancel()
				}
				return failures, last
			}
			failures, last := probeFor(delay + 2*patience)
			assert.Positive(t, failures, "it is not ready before the first answer")
			assert.NoError(t, last)

			failures, _ = probeFor(time.Minute)
			assert.Zero(t, failures, "it stays ready while it asks again")

			api.err <- errors.New("refused")
			failures, _ = probeFor(time.Minute)
			assert.Positive(t, failures, "a check that fails is believed")
			time.Sleep(delay)
		})
	}
}
