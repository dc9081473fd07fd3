package handlers_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/wellknown"
)

// outlived is a pod whose work ended some time ago, beside a container that runs on.
func outlived(code int32, ago time.Duration, sidecar string, changes ...ct.PodChange) ct.Scene {
	return ct.Scene{etl(time.Hour, ct.Exited("main", code, ago), ct.Running(sidecar, time.Hour))}.But(onPods(changes...))
}

func TestSidecarOutlives(t *testing.T) {
	const completes = "sidecar-outlives: complete-job"
	completed := endsJob(batchv1.JobSuccessCriteriaMet)
	t.Run("work that succeeded", func(t *testing.T) {
		aroundGrace(t, 2*time.Minute, func(age time.Duration) ct.Scene { return inJob(outlived(0, age, "istio-proxy")) }, row{want: completes, writes: completed, says: "istio-proxy"})
	})
	t.Run("work that failed", func(t *testing.T) {
		aroundGrace(t, 2*time.Minute, func(age time.Duration) ct.Scene { return inJob(outlived(1, age, "istio-proxy")) }, row{want: "sidecar-outlives: fail-pod", writes: failsPod})
	})
	t.Run("a sidecar that may be uploading", func(t *testing.T) {
		aroundGrace(t, 30*time.Minute, func(age time.Duration) ct.Scene { return inJob(outlived(0, age, "fluent-bit")) }, row{want: completes, writes: completed})
	})
	imaged := func(image string) ct.PodChange { return ct.Spec("side", func(c *corev1.Container) { c.Image = image }) }
	run(t, []row{
		{name: "known by its image", given: inJob(outlived(0, long, "side", imaged("gcr.io/cloud-sql-connectors/cloud-sql-proxy:2.14"))), want: completes, writes: completed},
		{name: "named by the workload", given: inJob(outlived(0, long, "side")).But(annotated("Job", wellknown.Sidecars, "other, side")), want: completes, writes: completed},
		{name: "named by the policy", policy: "sidecars: [{name: si*}]", given: inJob(outlived(0, long, "side")), want: completes, writes: completed},
		{name: "one of two work containers failed", given: inJob(outlived(0, long, "istio-proxy", ct.Exited("loader", 1, long))), want: "sidecar-outlives: fail-pod", writes: failsPod},

		{name: "an unknown container is work", given: inJob(outlived(0, long, "side"))},
		{name: "Vault's image is also a server", given: inJob(outlived(0, long, "side", imaged("hashicorp/vault:1.18")))},
		{name: "other work runs on", given: inJob(outlived(0, long, "istio-proxy", ct.Running("loader", time.Hour)))},
		{name: "the grace counts from the last work to end", given: inJob(outlived(0, long, "istio-proxy", ct.Exited("loader", 0, time.Minute))), want: "sidecar-outlives: waiting"},
		{name: "failed work will be restarted", given: inJob(outlived(1, long, "istio-proxy", onFailure))},
		{name: "a rule of its own may restart the work", given: inJob(outlived(42, long, "istio-proxy", ct.Spec("main", restartOn(42))))},
		{name: "the kubelet stops a native sidecar itself", given: inJob(ct.Scene{etl(time.Hour, ct.Native("istio-proxy"), ct.Running("istio-proxy", time.Hour), ct.Exited("main", 0, long))}.
			But(ct.Each(func(p *corev1.Pod) { p.Status.Phase = corev1.PodRunning })))},
		{name: "there is no work, only sidecars", given: inJob(ct.Scene{etl(time.Hour, ct.Main("git-sync"), ct.Exited("git-sync", 0, long), ct.Running("istio-proxy", time.Hour))})},
		{name: "the default container is work, whatever its name", given: inJob(outlived(0, long, "envoy", ct.Annotation("kubectl.kubernetes.io/default-container", "envoy")))},
		{name: "a native sidecar may be uploading", given: inJob(outlived(0, 29*time.Minute, "istio-proxy", ct.Native("fluent-bit"), ct.Running("fluent-bit", time.Hour), ct.Exited("main", 0, 29*time.Minute))), want: "sidecar-outlives: waiting"},
		{name: "a short grace does not cut an upload short", given: inJob(outlived(0, 29*time.Minute, "gke-gcsfuse-sidecar", ct.Annotation(wellknown.Grace, "1s"))), want: "sidecar-outlives: waiting"},
		{name: "a bare pod cannot be marked as succeeded", given: outlived(0, long, "istio-proxy"), want: "sidecar-outlives: explained"},
	})
}
