package causes_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestUnschedulable(t *testing.T) {
	scene := func(age time.Duration) ct.Scene { return rt.InJob(ct.Unschedulable(rt.ETL(age), ct.NoNodeMatches)) }
	rt.AroundGrace(t, 15*time.Minute, scene, rt.Row{Want: "unschedulable: explained"})

	const explained = "unschedulable: explained"
	optIn, pod := rt.Remedying("unschedulable"), rt.ETL(rt.Long)
	rt.Run(t, []rt.Row{
		{Name: "a policy may ask for the remedy", Policy: optIn, Given: scene(rt.Long), Want: "unschedulable: fail-job", Writes: rt.FailsJob("etl")},
		{Name: "an autoscaler is adding a node", Policy: optIn, Given: scene(rt.Long).With(ct.Normal(pod, "TriggeredScaleUp", "pod triggered scale-up: [{pool 1->2 (max: 5)}]", time.Minute)), Want: explained},
		{Name: "a node is being cleared for it", Policy: optIn, Given: scene(rt.Long).But(ct.Each(func(p *corev1.Pod) { p.Status.NominatedNodeName = "node-2" })), Want: explained},
		{Name: "it waits for its gang", Policy: optIn, Want: explained,
			Given: rt.InJob(ct.Unschedulable(pod, "3/4 tasks in gang unschedulable: pod group is not ready, 4 Pending, 4 minAvailable; Pending: 1 Schedulable, 3 Unschedulable"))},
		{Name: "its scheduler has said nothing", Policy: optIn, Want: explained,
			Given: scene(rt.Long).Without(kube.Events).But(ct.Each(func(p *corev1.Pod) { p.Status.Conditions = nil }))},
		{Name: "it has since been placed", Policy: optIn, Given: scene(rt.Long).With(rt.InJob(rt.Working("etl-1"))...)},
		{Name: "it is gated", Policy: optIn, Given: scene(rt.Long).But(ct.Each(func(p *corev1.Pod) {
			p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "kueue.x-k8s.io/admission"}}
		}))},
	})
}
