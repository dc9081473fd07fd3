package causes_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestSidecarOutlives(t *testing.T) {
	const completes = "sidecar-outlives: complete-job"
	completed := rt.EndsJob(batchv1.JobSuccessCriteriaMet)
	t.Run("work that succeeded", func(t *testing.T) {
		rt.AroundGrace(t, 2*time.Minute, func(age time.Duration) ct.Scene { return rt.InJob(rt.Outlived(0, age, "istio-proxy")) }, rt.Row{Want: completes, Writes: completed, Says: "istio-proxy"})
	})
	t.Run("work that failed", func(t *testing.T) {
		rt.AroundGrace(t, 2*time.Minute, func(age time.Duration) ct.Scene { return rt.InJob(rt.Outlived(1, age, "istio-proxy")) }, rt.Row{Want: "sidecar-outlives: fail-pod", Writes: rt.FailsPod})
	})
	t.Run("a sidecar that may be uploading", func(t *testing.T) {
		rt.AroundGrace(t, 30*time.Minute, func(age time.Duration) ct.Scene { return rt.InJob(rt.Outlived(0, age, "fluent-bit")) }, rt.Row{Want: completes, Writes: completed})
	})
	imaged := func(image string) ct.PodChange { return ct.Spec("side", func(c *corev1.Container) { c.Image = image }) }
	rt.Run(t, []rt.Row{
		{Name: "known by its image", Given: rt.InJob(rt.Outlived(0, rt.Long, "side", imaged("gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.14"))), Want: completes, Writes: completed},
		{Name: "named by the workload", Given: rt.InJob(rt.Outlived(0, rt.Long, "side")).But(rt.Annotated("Job", wellknown.Sidecars, "other, side")), Want: completes, Writes: completed},
		{Name: "named by the policy", Policy: "sidecars: [{name: si*}]", Given: rt.InJob(rt.Outlived(0, rt.Long, "side")), Want: completes, Writes: completed},
		{Name: "one of two work containers failed", Given: rt.InJob(rt.Outlived(0, rt.Long, "istio-proxy", ct.Exited("loader", 1, rt.Long))), Want: "sidecar-outlives: fail-pod", Writes: rt.FailsPod},

		{Name: "an unknown container is work", Given: rt.InJob(rt.Outlived(0, rt.Long, "side"))},
		{Name: "Vault's image is also a server", Given: rt.InJob(rt.Outlived(0, rt.Long, "side", imaged("hashicorp/vault:1.18")))},
		{Name: "other work runs on", Given: rt.InJob(rt.Outlived(0, rt.Long, "istio-proxy", ct.Running("loader", time.Hour)))},
		{Name: "the grace counts from the last work to end", Given: rt.InJob(rt.Outlived(0, rt.Long, "istio-proxy", ct.Exited("loader", 0, time.Minute))), Want: "sidecar-outlives: waiting"},
		{Name: "failed work will be restarted", Want: "not-ready: explained", Given: rt.InJob(rt.Outlived(1, rt.Long, "istio-proxy", rt.OnFailure))},
		{Name: "a rule of its own may restart the work", Want: "not-ready: explained", Given: rt.InJob(rt.Outlived(42, rt.Long, "istio-proxy", ct.Spec("main", restartOn(42))))},
		{Name: "the kubelet stops a native sidecar itself", Given: rt.InJob(ct.Scene{rt.ETL(time.Hour, ct.Native("istio-proxy"), ct.Running("istio-proxy", time.Hour), ct.Exited("main", 0, rt.Long))}.
			But(ct.Each(func(p *corev1.Pod) { p.Status.Phase = corev1.PodRunning })))},
		{Name: "there is no work, only sidecars", Given: rt.InJob(ct.Scene{rt.ETL(time.Hour, ct.Main("git-sync"), ct.Exited("git-sync", 0, rt.Long), ct.Running("istio-proxy", time.Hour))}),
			Want: "sidecar-outlives: explained", Says: "not certain"},
		{Name: "the default container is work, whatever its name", Given: rt.InJob(rt.Outlived(0, rt.Long, "envoy", ct.Annotation("kubectl.kubernetes.io/default-container", "envoy")))},
		{Name: "a native sidecar may be uploading", Given: rt.InJob(rt.Outlived(0, 29*time.Minute, "istio-proxy", ct.Native("fluent-bit"), ct.Running("fluent-bit", time.Hour), ct.Exited("main", 0, 29*time.Minute))), Want: "sidecar-outlives: waiting"},
		{Name: "a short grace does not cut an upload short", Given: rt.InJob(rt.Outlived(0, 29*time.Minute, "gke-gcsfuse-sidecar", ct.Annotation(wellknown.Grace, "1s"))), Want: "sidecar-outlives: waiting"},
		{Name: "a bare pod cannot be marked as succeeded", Given: rt.Outlived(0, rt.Long, "istio-proxy"), Want: "sidecar-outlives: explained"},
	})
}
