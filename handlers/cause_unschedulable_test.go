package handlers_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestUnschedulable(t *testing.T) {
	scene := func(age time.Duration) ct.Scene { return inJob(ct.Unschedulable(etl(age), ct.NoNodeMatches)) }
	aroundGrace(t, 15*time.Minute, scene, row{want: "unschedulable: explained"})

	const explained = "unschedulable: explained"
	optIn, pod := remedying("unschedulable"), etl(long)
	run(t, []row{
		{name: "a policy may ask for the remedy", policy: optIn, given: scene(long), want: "unschedulable: fail-job", writes: failsJob("etl")},
		{name: "an autoscaler is adding a node", policy: optIn, given: scene(long).With(ct.Normal(pod, "TriggeredScaleUp", "pod triggered scale-up: [{pool 1->2 (max: 5)}]", time.Minute)), want: explained},
		{name: "a node is being cleared for it", policy: optIn, given: scene(long).But(ct.Each(func(p *corev1.Pod) { p.Status.NominatedNodeName = "node-2" })), want: explained},
		{name: "it waits for its gang", policy: optIn, want: explained,
			given: inJob(ct.Unschedulable(pod, "3/4 tasks in gang unschedulable: pod group is not ready, 4 Pending, 4 minAvailable; Pending: 1 Schedulable, 3 Unschedulable"))},
		{name: "its scheduler has said nothing", policy: optIn, want: explained,
			given: scene(long).Without(kube.Events).But(ct.Each(func(p *corev1.Pod) { p.Status.Conditions = nil }))},
		{name: "it has since been placed", policy: optIn, given: scene(long).With(inJob(atWork("etl-1"))...)},
		{name: "it is gated", policy: optIn, given: scene(long).But(ct.Each(func(p *corev1.Pod) {
			p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "kueue.x-k8s.io/admission"}}
		}))},
	})
}
