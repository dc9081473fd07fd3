package reconcile_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

const podsOnAPage = 5

// largeNamespace has 20 healthy pods, m-00 to m-19, beside a scene. Any page of pods but the first
// takes half of a sweep's time, so with up to five more pods a round is four sweeps.
type largeNamespace struct {
	*rt.Env
	// before sees each call first.
	before ct.Hook
}

func newLargeNamespace(t *testing.T, given ct.Scene) *largeNamespace {
	all := slices.Clone(given)
	for i := range 20 {
		all = append(all, rt.Working(fmt.Sprintf("m-%02d", i))...)
	}
	// Sweeps take minutes here, and the hold must outlast them all.
	n := &largeNamespace{Env: rt.NewEnv(t, "guards: {sharedCause: {hold: 10h}}", all)}
	n.SetPageSize(podsOnAPage)
	n.Before(func(c ct.Call) error {
		if n.before != nil {
			if err := n.before(c); err != nil {
				return err
			}
		}
		if c.Kind == kube.Pods && c.Continue != "" {
			n.AdvanceRepeating(rt.PingTime/2, given)
		}
		return nil
	})
	return n
}

// round pings a new replica each time until one has seen the whole namespace, and returns the reports.
func (n *largeNamespace) round(t *testing.T) (reports []*finding.Report) {
	t.Helper()
	for range 10 {
		before := n.Actions()
		report := n.Ping()
		if reports = append(reports, report); len(report.Namespaces) > 0 {
			return reports
		}
		require.Equal(t, before, n.Actions(), "part of a namespace rules out no outage")
		require.True(t, report.Unfinished || len(report.Errors) > 0)
	}
	require.FailNow(t, "no sweep came to the end")
	return nil
}

func (n *largeNamespace) cursor() string {
	own := ct.Stored(n.Fake, &coordinationv1.Lease{ObjectMeta: ct.Meta("Lease", "unstick-budget", 0)})
	if own == nil {
		return ""
	}
	return own.Annotations["unstick/cursors"]
}

func failed(job string) []string {
	return slices.DeleteFunc(rt.FailsJob(job), func(write string) bool { return write == rt.Reserve })
}

func TestReplicasTakeALargeNamespaceInTurns(t *testing.T) {
	for _, job := range []string{"a-first", "m-10-middle", "z-last"} {
		t.Run(job, func(t *testing.T) {
			n := newLargeNamespace(t, rt.StuckJob(job, rt.Long))
			reports := n.round(t)
			require.Len(t, reports, 4)
			assert.Equal(t, failed(job), n.Actions())
			assert.Equal(t, 22, reports[3].Judged, "21 pods and a Job")
			assert.False(t, reports[3].Unfinished)
			assert.Empty(t, n.cursor())
		})
	}
}

func TestPartOfANamespaceIsReportedAndHeld(t *testing.T) {
	n := newLargeNamespace(t, rt.StuckJob("a-first", rt.Long))
	report := n.Ping()
	require.Equal(t, "volume-source-missing: fail-job held by unknown", rt.Verdicts(report.Findings))
	assert.Contains(t, report.Findings[0].Remedy.Reason, "only part of it")
	assert.Equal(t, []string{"put Lease/unstick-budget"}, n.Changes())
	assert.JSONEq(t, fmt.Sprintf(`{%q:{"began":%q,"continue":"m-08","pods":10}}`, ct.Home, ct.Start.Format(time.RFC3339)), n.cursor())
}

func TestAnOutageIsCountedAcrossTheSweepsOfARound(t *testing.T) {
	for trouble, scene := range map[string]func(name string) ct.Scene{
		"pending": func(name string) ct.Scene { return rt.StuckJob(name, rt.Long) },
		"running": func(name string) ct.Scene {
			pod := rt.CrashingJob(2 * time.Hour)[0].DeepCopyObject().(kube.Object)
			meta := ct.Meta("Pod", name, 2*time.Hour)
			pod.SetName(name)
			pod.SetUID(meta.UID)
			pod.SetOwnerReferences(nil)
			return ct.Scene{pod}
		},
	} {
		t.Run(trouble, func(t *testing.T) {
			names := []string{"a", "m-06-a", "m-11-a", "m-16-a", "z"}
			var given ct.Scene
			for _, name := range names {
				given = append(given, scene(name)...)
			}
			n := newLargeNamespace(t, given)
			reports := n.round(t)
			last := reports[len(reports)-1]
			assert.Len(t, last.Findings, len(names), "the last sweep knows them all")
			assert.Len(t, last.Incidents, 1)
			assert.Empty(t, n.Actions())
		})
	}
}

func TestARoundServesOnlyWhatWasDueWhenItBegan(t *testing.T) {
	n := newLargeNamespace(t, rt.StuckJob("z-last", time.Second))
	reports := n.round(t)
	require.Equal(t, "volume-source-missing: fail-job held by unknown", rt.Verdicts(reports[3].Findings))
	require.Empty(t, n.Actions())
	n.round(t)
	assert.Equal(t, failed("z-last"), n.Actions())
}

func TestNeitherChurnNorAnExpiredTokenStarvesAWorkload(t *testing.T) {
	t.Run("the pod at the cursor goes, and others come before it", func(t *testing.T) {
		n := newLargeNamespace(t, rt.StuckJob("z-last", rt.Long))
		n.Ping()
		n.Remove(rt.Working("m-09")...)
		n.Set(rt.Many(30, rt.Working)...)
		assert.Len(t, n.round(t), 3)
		assert.Equal(t, failed("z-last"), n.Actions())
	})
	for name, refusal := range map[string]error{
		"it has expired": apierrors.NewResourceExpired("too old"), "it is not understood": apierrors.NewBadRequest("not valid"),
	} {
		t.Run(name, func(t *testing.T) {
			n := newLargeNamespace(t, rt.StuckJob("z-last", rt.Long))
			n.Ping()
			n.before = func(c ct.Call) error {
				if c.Kind != kube.Pods || c.Continue != "m-09" {
					return nil
				}
				n.before = nil
				return refusal
			}
			n.round(t)
			assert.Nil(t, n.before)
			assert.Equal(t, failed("z-last"), n.Actions())
		})
	}
}

func TestADamagedCursorIsTheStart(t *testing.T) {
	own := &coordinationv1.Lease{ObjectMeta: ct.Meta("Lease", "unstick-budget", time.Hour)}
	own.Annotations["unstick/cursors"] = `{"began":`
	n := newLargeNamespace(t, rt.StuckJob("z-last", rt.Long).With(own))
	assert.Len(t, n.round(t), 4)
	assert.Equal(t, failed("z-last"), n.Actions())
}

func TestAnObservedNamespaceHasItsCursorOnTheClustersLease(t *testing.T) {
	n := newLargeNamespace(t, rt.StuckJob("z-last", rt.Long).With(ct.Namespace(ct.Home, policy.Observe)))
	assert.Len(t, n.round(t), 4)
	assert.Empty(t, n.Changes())
}

func TestWithoutTheRightToALeaseAReplicaRemembersItsCursor(t *testing.T) {
	n := newLargeNamespace(t, rt.StuckJob("z-last", rt.Long).With(ct.Namespace(ct.Home, policy.Observe)))
	n.before = func(c ct.Call) error {
		if c.Kind == kube.Leases {
			return rt.ErrForbidden
		}
		return nil
	}
	ctx, cancel := context.WithTimeout(n.Context(), rt.PingTime)
	defer cancel()
	replica := n.Pipeline()
	for range 2 {
		for range 3 {
			require.Empty(t, replica.Sweep(ctx, ct.Home).Namespaces)
		}
		report := replica.Sweep(ctx, ct.Home)
		assert.Equal(t, []string{ct.Home}, report.Namespaces)
		assert.Equal(t, "volume-source-missing: fail-job held by mode", rt.Verdicts(report.Findings))
	}
	assert.Empty(t, n.Changes())
}

func TestAPersonsScanReadsAllAndLeavesNoCursor(t *testing.T) {
	n := newLargeNamespace(t, rt.StuckJob("z-last", rt.Long))
	n.Options.DryRun = true
	assert.Equal(t, []string{ct.Home}, n.Ping().Namespaces)
	assert.Empty(t, n.Writes())
}

func TestASweepThatThePodsLeaveNoTimeHasTheNextTakeThemAsRead(t *testing.T) {
	n := newLargeNamespace(t, rt.StuckJob("z-last", rt.Long))
	for range 3 {
		n.Ping()
	}
	ctx, timeIsUp := context.WithTimeout(n.Context(), rt.PingTime)
	defer timeIsUp()
	n.before = func(c ct.Call) error {
		if c.Kind == kube.Events {
			timeIsUp()
		}
		return nil
	}
	require.Empty(t, n.Pipeline().Sweep(ctx, ct.Home).Namespaces)
	n.before = nil
	assert.Len(t, n.round(t), 1)
	assert.Equal(t, failed("z-last"), n.Actions())
	assert.Empty(t, n.cursor())
}

func TestAnOutageThatIsCountedLateIsStillRecorded(t *testing.T) {
	given := rt.OnOneImage(5)
	env := rt.NewEnv(t, "", given)
	ctx, timeIsUp := context.WithCancel(env.Context())
	defer timeIsUp()
	env.JustBefore("get Lease/unstick-cluster", timeIsUp)
	require.Len(t, env.Pipeline().Sweep(ctx, ct.Home).Incidents, 1)

	env.Remove(slices.DeleteFunc(slices.Clone(given), func(obj kube.Object) bool { return !strings.HasPrefix(obj.GetName(), "job-00") })...)
	assert.Equal(t, rt.Times(4, "image-unavailable: fail-job held by incident"), rt.Verdicts(env.Sweep().Findings))
	assert.Empty(t, env.Actions())
}
