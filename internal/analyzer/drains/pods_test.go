package drains_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// amongManyPods has pages of five pods. Those that run beside the scene are on another node.
func amongManyPods(t *testing.T, given ct.Scene) *rt.Env {
	others := rt.Many(20, rt.Working).But(ct.Each(func(pod *corev1.Pod) { pod.Spec.NodeName = "elsewhere" }))
	env := rt.NewEnv(t, "", given.With(others...))
	env.SetPageSize(5)
	return env
}

func TestABlockedDrainIsFoundAfterACursor(t *testing.T) {
	for _, otherDrains := range []int{0, 5} {
		t.Run(fmt.Sprint(otherDrains), func(t *testing.T) {
			given := blocked(rt.Long)
			for i := range otherDrains {
				given = append(given, cordoned(fmt.Sprint("old-", i), rt.Long))
			}
			env := amongManyPods(t, given)
			env.Before(func(c ct.Call) error {
				if c.Kind == kube.Pods && c.Continue != "" {
					env.Advance(rt.PingTime / 2)
				}
				return nil
			})
			for range 3 {
				require.True(t, env.Ping().Unfinished)
			}
			report := env.Ping()
			assert.Equal(t, "drain-blocked: explained", rt.Verdicts(report.Findings))
			assert.Empty(t, report.Unchecked)
			assert.Empty(t, env.Actions())
		})
	}
}

func TestWithoutADrainABudgetCostsALargeNamespaceNoListOfPods(t *testing.T) {
	podLists := func(given ct.Scene) int {
		env := amongManyPods(t, given.But(ct.Each(func(n *corev1.Node) { n.Spec = corev1.NodeSpec{} })))
		require.Empty(t, env.Sweep().Findings)
		return len(slices.DeleteFunc(env.Calls(), func(c ct.Call) bool { return c.Kind != kube.Pods }))
	}
	withBudget := blocked(rt.Long)
	assert.Equal(t, podLists(withBudget[1:]), podLists(withBudget))
}
