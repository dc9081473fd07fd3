package causes_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestClaimMissing(t *testing.T) {
	scene := func(age time.Duration) ct.Scene { return rt.InJob(ct.MissingClaim(rt.ETL(age), "data")) }
	rt.AroundGrace(t, 5*time.Minute, scene, rt.Row{Want: "claim-missing: fail-job", Writes: rt.FailsJob("etl"), Says: `"data"`})

	claim := func(name string) *corev1.PersistentVolumeClaim {
		return &corev1.PersistentVolumeClaim{ObjectMeta: ct.Meta("PersistentVolumeClaim", name, 0)}
	}
	rt.Run(t, []rt.Row{
		{Name: "the condition is enough once the Event has expired", Given: scene(2 * time.Hour).Without(kube.Events), Want: "claim-missing: fail-job", Writes: rt.FailsJob("etl")},
		{Name: "another claim exists", Given: scene(rt.Long).With(claim("other")), Want: "claim-missing: fail-job", Writes: rt.FailsJob("etl")},
		{Name: "the claim now exists", Given: scene(rt.Long).With(claim("data"))},
		{Name: "the scheduler has since given another reason",
			Given: scene(rt.Long).But(ct.Each(func(p *corev1.Pod) { p.Status.Conditions[0].Message = ct.NoNodeMatches })), Want: "unschedulable: explained"},
		{Name: "the claim waits for its volume",
			Given: rt.InJob(ct.Unschedulable(rt.ETL(rt.Long), "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found")), Want: "unschedulable: explained"},
		{Name: "the pod was gated until a minute ago",
			Given: scene(rt.Long).But(ct.Each(func(e *corev1.Event) {
				e.CreationTimestamp, e.FirstTimestamp, e.LastTimestamp = ct.Ago(time.Minute), ct.Ago(time.Minute), ct.Ago(time.Minute)
			})), Want: "claim-missing: waiting"},
	})
}
