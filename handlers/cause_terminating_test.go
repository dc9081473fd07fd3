package handlers_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestTerminating(t *testing.T) {
	const explained = "terminating: explained"
	scene := func(age time.Duration) ct.Scene {
		return ct.Scene{etl(time.Hour, ct.Exited("main", 0, time.Hour), func(p *corev1.Pod) { p.Finalizers = []string{"example.com/backup"} })}.But(deleted("Pod", age))
	}
	aroundGrace(t, 15*time.Minute, scene, row{want: explained, says: "example.com/backup"})

	running := atWork("etl-1").But(deleted("Pod", 20*time.Minute))
	node := func(ready corev1.ConditionStatus) *corev1.Node {
		return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: ct.Node}, Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}}
	}
	run(t, []row{
		{name: "its node is lost", given: running.With(node(corev1.ConditionUnknown)), want: explained, says: `node "node-1" is lost`},
		{name: "its node is well", given: running.With(node(corev1.ConditionTrue)), want: explained, says: "has not confirmed"},
		{name: "no policy makes it act", policy: remedying("terminating"), given: inJob(scene(long)), want: explained},
		{name: "its deadline is still to come", given: atWork("etl-1").But(deleted("Pod", -time.Hour))},
	})
}
