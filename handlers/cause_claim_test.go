package handlers_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestClaimMissing(t *testing.T) {
	scene := func(age time.Duration) ct.Scene { return inJob(ct.MissingClaim(etl(age), "data")) }
	aroundGrace(t, 5*time.Minute, scene, row{want: "claim-missing: fail-job", writes: failsJob("etl"), says: `"data"`})

	claim := func(name string) *corev1.PersistentVolumeClaim {
		return &corev1.PersistentVolumeClaim{ObjectMeta: ct.Meta("PersistentVolumeClaim", name, 0)}
	}
	run(t, []row{
		{name: "the condition is enough once the Event has expired", given: scene(2 * time.Hour).Without(kube.Events), want: "claim-missing: fail-job", writes: failsJob("etl")},
		{name: "another claim exists", given: scene(long).With(claim("other")), want: "claim-missing: fail-job", writes: failsJob("etl")},
		{name: "the claim now exists", given: scene(long).With(claim("data"))},
		{name: "the scheduler has since given another reason",
			given: scene(long).But(ct.Each(func(p *corev1.Pod) { p.Status.Conditions[0].Message = ct.NoNodeMatches })), want: "unschedulable: explained"},
		{name: "the claim waits for its volume",
			given: inJob(ct.Unschedulable(etl(long), "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found")), want: "unschedulable: explained"},
		{name: "the pod was gated until a minute ago",
			given: scene(long).But(ct.Each(func(e *corev1.Event) {
				e.CreationTimestamp, e.FirstTimestamp, e.LastTimestamp = ct.Ago(time.Minute), ct.Ago(time.Minute), ct.Ago(time.Minute)
			})), want: "claim-missing: waiting"},
	})
}
