package tracker_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// Every sweep of a very large namespace leaves its disruption budgets unchecked, if one allows no disruption.
func TestAnUncheckedKindKeepsOpenOnlyTheEpisodesThatMayRestOnIt(t *testing.T) {
	held := func(kind string) metav1.ObjectMeta {
		meta := ct.Meta(kind, "data", 3*time.Hour)
		meta.DeletionTimestamp, meta.Finalizers = new(ct.Ago(2*time.Hour)), []string{"example.com/backup"}
		return meta
	}
	claim := ct.Scene{&corev1.PersistentVolumeClaim{ObjectMeta: held("PersistentVolumeClaim")}}
	drain := ct.Scene{
		&policyv1.PodDisruptionBudget{
			TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
			ObjectMeta: ct.Meta("PodDisruptionBudget", "web", time.Hour),
			Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}},
		},
		&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: ct.Node}, Spec: corev1.NodeSpec{
			Unschedulable: true, Taints: []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, TimeAdded: new(ct.Ago(rt.Long))}},
		}},
	}.With(rt.Working("web")...)
	for _, row := range []struct {
		given     ct.Scene
		unchecked string
		open      bool
	}{
		{claim, "poddisruptionbudgets", false},
		{claim, "foundationdbclusters", false},
		{claim, "persistentvolumeclaims", true},
		{drain, "poddisruptionbudgets", true},
		{drain, "nodes", true},
		{drain, "foundationdbclusters", false},
	} {
		w := newWorld(t, policy.Observe, "", row.given)
		w.sweep()
		w.Remove(row.given...)
		w.Advance(time.Minute)
		scope := analyzer.NewScope(w.Fake, ct.Home, w.Policy.Load())
		scope.Report.Unchecked = []string{row.unchecked}
		require.NoError(t, tracker.New(w.Fake, w.store, tracker.Hooks{}).Record(w.Context(), &tracker.Observation{
			Scope: scope, Started: w.Now(), Swept: true, Whole: true,
		}))
		assert.Equal(t, row.open, w.only().IsOpen(), "%s, without %s", w.only().Spec.Cause, row.unchecked)
	}
}
