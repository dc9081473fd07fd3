package causes_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestAnImageVolumeIsNamedInPlaceOfTheContainersImage(t *testing.T) {
	const model = "reg.example.com/models/llm:9"
	given := rt.InJob(ct.MissingImage(rt.ETL(rt.Long), "main", model)).But(ct.Each(func(p *corev1.Pod) {
		p.Spec.Containers[0].Image = rt.Image
		p.Spec.Volumes = []corev1.Volume{{Name: "model", VolumeSource: corev1.VolumeSource{Image: &corev1.ImageVolumeSource{Reference: model}}}}
	}))
	rt.Run(t, []rt.Row{{Name: "it is missing", Given: given, Want: "image-unavailable: fail-job", Writes: rt.FailsJob("etl"), Says: model}})
}

func TestACrashLoopUnderACappedBackOff(t *testing.T) {
	restarts := func(n int32) ct.Scene {
		return rt.CrashingJob(3 * time.Hour).But(rt.OnPods(
			ct.Waiting("main", "CrashLoopBackOff", "back-off 20s restarting failed container=main"), ct.Restarted("main", n, 1, time.Second, 0)))
	}
	rt.Run(t, []rt.Row{
		{Name: "it has restarted too often for the usual series", Given: restarts(300), Want: "crash-loop: fail-job", Writes: rt.EndsJob(batchv1.JobFailureTarget)},
		{Name: "it is a relapse", Given: restarts(30), Want: "crash-loop: waiting"},
	})
}

func TestRestartRulesAreRead(t *testing.T) {
	ended := func(code int32) ct.Scene {
		return rt.InJob(rt.Outlived(code, rt.Long, "istio-proxy", ct.Spec("main", restartOn(42))))
	}
	rt.Run(t, []rt.Row{
		{Name: "none matches", Given: ended(0), Want: "sidecar-outlives: complete-job", Writes: rt.EndsJob(batchv1.JobSuccessCriteriaMet)},
		{Name: "one does", Want: "not-ready: explained", Given: ended(42)},
	})
}
