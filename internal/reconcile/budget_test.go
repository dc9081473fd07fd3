package reconcile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestAPlaceInTheBudgetIsSpentOnlyOnAnActionThatWasTried(t *testing.T) {
	const one = "guards: {budget: {actions: 1}, clusterBudget: {actions: 1}}"
	first, second := ct.Pod("first-1", 0), ct.Pod("second-1", 0)
	for name, row := range map[string]struct {
		meanwhile func(*rt.Env)
		acted     string
	}{
		"the pod starts":                         {func(env *rt.Env) { ct.Change(env.Fake, first, start) }, "second"},
		"the stop switch is thrown":              {func(env *rt.Env) { env.SetPolicy("maxMode: " + string(policy.Observe)) }, "second"},
		"another replica acts":                   {func(env *rt.Env) { env.Reconcile(first) }, "first"},
		"another replica acts, and the pod goes": {func(env *rt.Env) { env.Reconcile(first); env.Remove(first) }, "first"},
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, one, rt.StuckJob("first", rt.Long).With(rt.StuckJob("second", rt.Long)...))
			var reserved, done bool
			env.After(func(c ct.Call) error {
				if c.String() == rt.Reserve {
					reserved = true
				} else if reserved && !done && c.IsWrite() {
					// The cluster's place is taken too, and the last check comes next.
					done = true
					row.meanwhile(env)
				}
				return nil
			})
			env.Reconcile(first)
			assert.True(t, done)
			env.SetPolicy(one)
			env.Reconcile(second)
			assert.Equal(t, rt.FailsJob(row.acted)[1:], rt.Lasting(env.Actions()))
		})
	}
}

func start(pod *corev1.Pod) { ct.Update(pod, ct.Running(pod.Spec.Containers[0].Name, 0)) }
