package guard_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

// pod is a Job's pod whose containers come in the order of the changes.
func pod(first string, changes ...ct.PodChange) *corev1.Pod {
	return rt.ETL(time.Hour, append([]ct.PodChange{ct.Main(first)}, changes...)...)
}

func names(container string) ct.PodChange {
	return ct.Annotation("kubectl.kubernetes.io/default-container", container)
}

func TestRunningWorkIsNeverKilled(t *testing.T) {
	const image, failed = "image-unavailable: ", "container-failed: "
	working, helperFails := ct.Running("worker", time.Hour), ct.Exited("helper", 1, rt.Long)
	noImage := func(p *corev1.Pod, container string) ct.Scene {
		return rt.InJob(ct.MissingImage(p, container, rt.Image))
	}
	ephemeral := func(p *corev1.Pod) {
		running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
		p.Status.EphemeralContainerStatuses = []corev1.ContainerStatus{{Name: "shell", State: running}}
	}
	var rows []rt.Row
	for _, first := range []string{"helper", "worker"} {
		for _, row := range []rt.Row{
			{Name: "a helper has no image", Given: noImage(pod(first, working), "helper"), Want: image + "explained", Says: "is running"},
			{Name: "and the work has succeeded", Given: noImage(pod(first, ct.Exited("worker", 0, rt.Long)), "helper"), Want: image + "explained", Says: "has succeeded"},
			{Name: "but the helper is the named main container", Given: noImage(pod(first, working, names("helper")), "helper"), Want: image + "fail-job", Writes: rt.FailsJob("etl")},
			{Name: "unless Istio's injector named it", Want: image + "explained",
				Given: noImage(pod(first, working, names("helper"), ct.Annotation("sidecar.istio.io/status", "{}")), "helper")},
			{Name: "a helper has failed", Given: rt.InJob(ct.Scene{pod(first, working, helperFails)}), Want: failed + "explained"},
			{Name: "beside the named work", Given: rt.InJob(ct.Scene{pod(first, working, helperFails, names("worker"))}), Want: failed + "explained"},
			{Name: "but the named main container has", Given: rt.InJob(ct.Scene{pod(first, working, helperFails, names("helper"))}), Want: failed + "fail-pod", Writes: rt.FailsPod},
		} {
			row.Name += ", " + first + " first"
			rows = append(rows, row)
		}
	}
	rt.Run(t, append(rows, []rt.Row{
		{Name: "a debugging copy", Given: ct.Scene{pod("app", ct.Exited("app", 1, rt.Long), ct.Running("debugger", rt.Long), names("app"))}, Want: failed + "explained", Says: "debugging"},
		{Name: "an ephemeral container", Given: rt.InJob(rt.Outlived(1, rt.Long, "istio-proxy", ephemeral)), Want: "sidecar-outlives: explained", Says: "debugging"},
		{Name: "a StatefulSet's database beside its exporter", Want: "rollout-blocked: explained",
			Given: rt.BlockedRollout(ct.MissingImage(ct.Pod("db-0", rt.Long, rt.Always, ct.Running("db", rt.Long)), "main", rt.Image))},
	}...))
}

func TestWorkThatIsNamedLikeASidecarIsNotLostForItsHelper(t *testing.T) {
	const explained, fails = "image-unavailable: explained", "image-unavailable: fail-job"
	beside := func(state ct.PodChange, image string, changes ...ct.PodChange) ct.Scene {
		runs := ct.Spec("git-sync", func(c *corev1.Container) { c.Image = "reg.example.com/" + image + ":1" })
		return rt.InJob(ct.MissingImage(pod("helper", append(changes, state, runs)...), "helper", rt.Image))
	}
	running, done := ct.Running("git-sync", time.Hour), ct.Exited("git-sync", 0, rt.Long)
	rt.Run(t, []rt.Row{
		{Name: "it has run to its end", Given: beside(done, "git-sync"), Want: explained, Says: "has succeeded"},
		{Name: "but another is the named main container", Given: beside(done, "git-sync", names("helper")), Want: fails, Writes: rt.EndsJob(batchv1.JobFailureTarget)},
		{Name: "its image only uses the program", Given: beside(running, "git-sync-audit"), Want: explained, Says: "is running"},
		{Name: "its image is the program", Given: beside(running, "git-sync"), Want: fails, Writes: rt.FailsJob("etl")},
		{Name: "its image is a build of the program", Given: beside(running, "acme-git-sync"), Want: fails, Writes: rt.FailsJob("etl")},
	})
}

func TestSuccessIsNeverInvented(t *testing.T) {
	const completes, explained = "sidecar-outlives: complete-job", "sidecar-outlives: explained"
	done := func(sidecar string, changes ...ct.PodChange) ct.Scene {
		return rt.InJob(rt.Outlived(0, rt.Long, sidecar, changes...))
	}
	unknownImage := ct.Spec("envoy", func(c *corev1.Container) { c.Image = "reg.example.com/replay:1" })
	completing := rt.EndsJob(batchv1.JobSuccessCriteriaMet)
	rt.Run(t, []rt.Row{
		{Name: "an uploader has succeeded", Given: done("istio-proxy", ct.Exited("gke-gcsfuse-sidecar", 0, rt.Long)), Want: completes, Writes: completing},
		{Name: "an uploader has failed", Given: done("istio-proxy", ct.Exited("gke-gcsfuse-sidecar", 1, rt.Long)), Want: explained, Says: "has failed"},
		{Name: "a sidecar never started", Given: done("istio-proxy", ct.Waiting("daprd", "ImagePullBackOff", "")), Want: explained, Says: "never started"},
		{Name: "envoy is Envoy", Given: done("envoy"), Want: completes, Writes: completing},
		{Name: "envoy is not the named main container", Given: done("envoy", unknownImage, rt.NamesMain), Want: completes, Writes: completing},
		{Name: "envoy may be the work", Given: done("envoy", unknownImage)},
	})
}

func TestAFailedAirflowPodIsDeletedOnlyWhenThatHelps(t *testing.T) {
	failed := func(changes ...ct.PodChange) ct.Scene {
		p := rt.ETL(time.Hour, append(changes,
			ct.Annotation(wellknown.Cause, "claim-missing"), ct.Annotation(wellknown.ActedAt, ct.Ago(rt.Long).Format(time.RFC3339)))...)
		p.Status.Phase = corev1.PodFailed
		return ct.Scene{p}
	}
	relaunch := func(worker ct.PodChange) *corev1.Pod {
		return ct.Pod("again", time.Minute, worker, ct.Running("base", time.Minute))
	}
	const deletes = "claim-missing: delete-pod"
	operator, deleting := ct.Label("kubernetes_pod_operator", "True"), rt.DeletesFailedPods("", "etl-1")
	rt.Run(t, []rt.Row{
		{Name: "its task runs again", Given: failed(rt.Worker).With(relaunch(rt.Worker)), Want: deletes + " held by work"},
		{Name: "another task runs", Given: failed(rt.Worker).With(relaunch(ct.Worker("sales", "other", "load"))), Want: deletes, Writes: deleting},
		{Name: "the operator waits for a container that never ended", Given: failed(operator, ct.Main("base")), Want: deletes, Writes: deleting},
		{Name: "the operator has seen it end", Given: failed(operator, ct.Main("base"), ct.Exited("base", 137, rt.Long))},
	})
}

func TestWorkBetweenTwoTriesIsRunningWork(t *testing.T) {
	backingOff := func(restarts int32) ct.Scene {
		p := rt.ETL(rt.Long, rt.OnFailure, ct.Native("fluent-bit"),
			ct.Waiting("main", "CrashLoopBackOff", ""), ct.Restarted("main", restarts, 1, time.Minute, time.Second))
		return rt.InJob(ct.CrashLoop(p, "fluent-bit", 1), rt.BackoffLimit(100))
	}
	rt.Run(t, []rt.Row{
		{Name: "beside a sidecar that keeps crashing", Given: backingOff(2), Want: "crash-loop: explained", Says: "restart"},
		{Name: "unless it keeps crashing too", Given: backingOff(8), Want: "crash-loop: fail-job", Writes: rt.EndsJob(batchv1.JobFailureTarget)},
	})
}

func TestASidecarsFailureIsNotHidden(t *testing.T) {
	const explained = "sidecar-outlives: explained"
	restarted := func(sidecar string) ct.Scene {
		return rt.InJob(rt.Outlived(0, rt.Long, sidecar, rt.OnFailure, ct.Restarted(sidecar, 1, 2, time.Minute, time.Hour)))
	}
	rt.Run(t, []rt.Row{
		{Name: "the summary names it", Given: rt.InJob(rt.Outlived(0, rt.Long, "istio-proxy", ct.Exited("gke-gcsfuse-sidecar", 3, rt.Long))),
			Want: explained, Says: `sidecar "gke-gcsfuse-sidecar" failed: it ended with exit code 3`},
		{Name: "an uploader runs again", Given: restarted("gke-gcsfuse-sidecar"), Want: explained, Says: "exit code 2"},
		{Name: "a proxy does", Given: restarted("istio-proxy"), Want: "sidecar-outlives: complete-job", Writes: rt.EndsJob(batchv1.JobSuccessCriteriaMet)},
	})
}
