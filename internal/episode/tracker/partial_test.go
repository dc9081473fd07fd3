package tracker_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/episode/tracker"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// goneWorkload returns a world with an open episode that any whole sweep would end.
func goneWorkload(t *testing.T) *world {
	given := rt.StuckJob("etl", rt.Long)
	w := newWorld(t, policy.Observe, "", given)
	w.sweep()
	w.Remove(given...)
	w.Advance(time.Minute)
	return w
}

func TestOnlyTheLastSweepOfALargeNamespaceEndsAnEpisode(t *testing.T) {
	w := goneWorkload(t)
	for i := range 3 {
		w.Set(rt.Working(fmt.Sprint("web-", i))...)
	}
	w.SetPageSize(1)
	w.Before(func(c ct.Call) error {
		if c.Kind == kube.Pods && c.Continue != "" {
			w.Advance(rt.PingTime / 2)
		}
		return nil
	})
	ctx, cancel := context.WithTimeout(w.Context(), rt.PingTime)
	defer cancel()
	w.replica().Sweep(ctx, ct.Home)
	require.True(t, w.only().IsOpen())
	w.replica().Sweep(ctx, ct.Home)
	assert.False(t, w.only().IsOpen())
}

func TestAWorkloadWhoseVerdictsAreLeftOutKeepsItsEpisode(t *testing.T) {
	for abridged, open := range map[string]bool{"job/etl": true, "job/another": false} {
		w := goneWorkload(t)
		require.NoError(t, tracker.New(w.Fake, w.store, tracker.Hooks{}).Record(w.Context(), &tracker.Observation{
			Scope: analyzer.NewScope(w.Fake, ct.Home, w.Policy.Load()), Started: w.Now(),
			Swept: true, Whole: true, Abridged: map[string]bool{abridged: true},
		}))
		assert.Equal(t, open, w.only().IsOpen(), abridged)
	}
}
