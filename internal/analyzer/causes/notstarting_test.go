package causes_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestNotStarting(t *testing.T) {
	scene := func(age time.Duration) ct.Scene { return rt.InJob(ct.Scene{rt.ETL(age)}) }
	rt.AroundGrace(t, 30*time.Minute, scene, rt.Row{Want: "not-starting: explained"})

	optIn := rt.Remedying("not-starting")
	rt.Run(t, []rt.Row{
		{Name: "a policy may ask for the remedy", Policy: optIn, Given: scene(rt.Long), Want: "not-starting: fail-pod", Writes: rt.FailsPod},
		{Name: "a new pod", Policy: optIn, Given: scene(time.Minute)},
		{Name: "a slow pull", Policy: optIn, Given: scene(rt.Long).With(ct.Of("main", ct.Normal(rt.ETL(rt.Long), "Pulling", `Pulling image "`+rt.Image+`"`, rt.Long))), Want: "not-starting: explained", Says: "pulling"},
		{Name: "a long init container", Want: "init-running: explained", Policy: optIn, Given: rt.InJob(ct.Scene{rt.ETL(3*time.Hour, ct.Init("download"), ct.Running("download", 3*time.Hour))})},
		{Name: "a long init container that has just ended", Policy: optIn, Given: rt.InJob(ct.Scene{rt.ETL(3*time.Hour, ct.Init("download"), ct.Exited("download", 0, time.Second))})},
		{Name: "a pod that waited for a node until now", Policy: optIn,
			Given: scene(rt.Long).But(ct.Each(func(p *corev1.Pod) {
				p.Status.StartTime, p.Status.Conditions[3].LastTransitionTime = new(ct.Ago(time.Second)), ct.Ago(time.Second)
			}))},
	})
}
