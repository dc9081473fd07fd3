package drains_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func cordoned(name string, ago time.Duration) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{
		Unschedulable: true, Taints: []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, TimeAdded: new(ct.Ago(ago))}},
	}}
}

func blocked(age time.Duration) ct.Scene {
	budget := &policyv1.PodDisruptionBudget{
		TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"}, ObjectMeta: ct.Meta("PodDisruptionBudget", "web", time.Hour),
		Spec:   policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}},
		Status: policyv1.PodDisruptionBudgetStatus{CurrentHealthy: 1, DesiredHealthy: 1, ExpectedPods: 1},
	}
	return ct.Scene{budget, replica("web-1", ct.Node), cordoned(ct.Node, age)}
}

func replica(name, node string) *corev1.Pod {
	pod := ct.Pod(name, time.Hour, rt.Always, ct.Running("main", time.Hour), ct.Label("app", "web"))
	pod.Spec.NodeName = node
	return pod
}

func TestDrainBlocked(t *testing.T) {
	const want = "drain-blocked: explained"
	node := func(spec corev1.NodeSpec) ct.Edit { return ct.Each(func(n *corev1.Node) { n.Spec = spec }) }
	daemon := ct.Scene{replica("web-1", ct.Node)}.Under(&appsv1.DaemonSet{ObjectMeta: ct.Meta("DaemonSet", "web", time.Hour)})
	rt.AroundGrace(t, 15*time.Minute, blocked, rt.Row{Want: want, SweepOnly: true, Says: `cannot evict Pod "web-1": PodDisruptionBudget "web"`})
	neighbour := func(node string) ct.Scene {
		return ct.Scene{replica("cache-1", node)}.But(rt.Labelled("Pod", "app", "cache")).Under(ct.Deployment("cache")...)
	}
	rt.Run(t, []rt.Row{
		{Name: "a drain would have evicted its neighbour", SweepOnly: true, Given: blocked(rt.Long).With(neighbour(ct.Node)...)},
		{Name: "and has", SweepOnly: true, Want: want, Given: blocked(rt.Long).With(neighbour("node-2")...)},
		{Name: "no drain waits for it", SweepOnly: true, Given: blocked(rt.Long).But(node(corev1.NodeSpec{}))},
		{Name: "it allows a disruption", SweepOnly: true, Given: blocked(rt.Long).But(ct.Each(func(b *policyv1.PodDisruptionBudget) { b.Status.DisruptionsAllowed = 1 }))},
		{Name: "it covers other pods", SweepOnly: true, Given: blocked(rt.Long).But(rt.Labelled("Pod", "app", "db"))},
		{Name: "a drain leaves a DaemonSet's pod", SweepOnly: true, Given: blocked(rt.Long).With(daemon...)},
		{Name: "one of several nodes", SweepOnly: true, Want: want, Given: blocked(rt.Long).With(replica("web-2", "node-2"))},
		{Name: "Karpenter removes the node", SweepOnly: true, Want: want, Says: "Karpenter",
			Given: blocked(0).But(node(corev1.NodeSpec{Taints: []corev1.Taint{{Key: "karpenter.sh/disrupted"}}}))},
	})
}

func TestNodesThatMayNotBeReadAreUnchecked(t *testing.T) {
	env := rt.NewEnv(t, "", blocked(rt.Long))
	env.Refuse("get Node", rt.ErrForbidden)
	report := env.Sweep()
	assert.Equal(t, []string{"nodes"}, report.Unchecked)
	assert.Empty(t, report.Errors)
}

func TestExplainTakesABudget(t *testing.T) {
	explanation, err := rt.NewEnv(t, "", blocked(rt.Long)).Pipeline().Explain(t.Context(), ct.Budgets, ct.Home, "web")
	require.NoError(t, err)
	assert.Equal(t, "drain-blocked: explained", rt.Verdicts(explanation.Findings))
}
