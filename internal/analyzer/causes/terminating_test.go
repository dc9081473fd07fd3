package causes_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestTerminating(t *testing.T) {
	const explained = "terminating: explained"
	scene := func(age time.Duration) ct.Scene {
		return ct.Scene{rt.ETL(time.Hour, ct.Exited("main", 0, time.Hour), func(p *corev1.Pod) { p.Finalizers = []string{"example.com/backup"} })}.But(rt.Deleted("Pod", age))
	}
	rt.AroundGrace(t, 15*time.Minute, scene, rt.Row{Want: explained, Says: "example.com/backup"})

	running := rt.Working("etl-1").But(rt.Deleted("Pod", 20*time.Minute))
	node := func(ready corev1.ConditionStatus) *corev1.Node {
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: ct.Node}, Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}}
	}
	rt.Run(t, []rt.Row{
		{Name: "its node is lost", Given: running.With(node(corev1.ConditionUnknown)), Want: explained, Says: `node "node-1" is lost`},
		{Name: "its node is well", Given: running.With(node(corev1.ConditionTrue)), Want: explained, Says: "has not confirmed"},
		{Name: "no policy makes it act", Policy: rt.Remedying("terminating"), Given: rt.InJob(scene(rt.Long)), Want: explained},
		{Name: "its deadline is still to come", Given: rt.Working("etl-1").But(rt.Deleted("Pod", -time.Hour))},
	})
}
