package reconcile_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestASweepWithNoTimeToReadTheTroubledPodsAgainLeavesThatToTheNext(t *testing.T) {
	// Three pages of pods that are not running fit in a sweep, but not after a page of all pods.
	given := rt.StuckJob("z-last", rt.Long)
	for i := range 2 * podsOnAPage {
		given = append(given, ct.Pod(fmt.Sprint("a-pending-", i), time.Second))
	}
	n := newLargeNamespace(t, given)
	n.round(t)
	assert.Equal(t, failed("z-last"), n.Actions())
	assert.Empty(t, n.cursor())
}

// A sweep of one page reads no cursor, and so would not remove one.
func TestASlowSweepOfOnePageLeavesNoCursor(t *testing.T) {
	env := rt.NewEnv(t, "", rt.Working("a").With(rt.Working("b")...))
	env.SetPageSize(2)
	ctx, timeIsUp := context.WithTimeout(env.Context(), rt.PingTime)
	defer timeIsUp()
	env.Before(func(c ct.Call) error {
		switch c.Kind {
		case kube.Pods:
			env.Advance(rt.PingTime / 2)
		case kube.Jobs:
			timeIsUp()
		}
		return nil
	})
	require.Empty(t, env.Pipeline().Sweep(ctx, ct.Home).Namespaces)
	assert.Empty(t, env.Writes())

	env.Before(nil)
	env.Set(ct.CrashLoop(ct.Pod("c", rt.Long, rt.Always), "main", 1)...)
	assert.Equal(t, "crash-loop: explained", rt.Verdicts(env.Ping().Findings))
}

func TestARoundThatHasLongStoodStillDoesNotCallANamespaceHealthy(t *testing.T) {
	n := newLargeNamespace(t, ct.Scene{})
	n.Ping()
	n.Set(ct.CrashLoop(ct.Pod("m-07-new", rt.Long, rt.Always), "main", 1)...)
	n.Advance(3 * time.Hour)
	reports := n.round(t)
	assert.Equal(t, "crash-loop: explained", rt.Verdicts(reports[len(reports)-1].Findings))
}

func TestHourlyPingsStillComeToTheEndOfALargeNamespace(t *testing.T) {
	n := newLargeNamespace(t, rt.Working("z"))
	for range 3 {
		require.Empty(t, n.Ping().Namespaces)
		n.Advance(time.Hour)
	}
	assert.Equal(t, []string{ct.Home}, n.Ping().Namespaces)
}
