package causes_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestContainerConfig(t *testing.T) {
	const fails, noToken = "container-config: fail-job", `secret "api-token" not found`
	scene := func(age time.Duration) ct.Scene { return rt.InJob(ct.BadConfig(rt.ETL(age), "main", noToken)) }
	rt.AroundGrace(t, 5*time.Minute, scene, rt.Row{Want: fails, Writes: rt.FailsJob("etl"), Says: `Secret "api-token"`})
	rt.Run(t, []rt.Row{
		{Name: "an image that runs as root", Want: fails, Writes: rt.FailsJob("etl"),
			Given: rt.InJob(ct.BadConfig(rt.ETL(rt.Long), "main", `container has runAsNonRoot and image will run as root (pod: "etl-1_shop(pod-etl-1)", container: main)`))},
		{Name: "in an init container", Given: rt.InJob(ct.BadConfig(rt.ETL(rt.Long, ct.Init("migrate")), "migrate", noToken)), Want: fails, Writes: rt.FailsJob("etl")},
		{Name: "Pulled comes before each try, and is no progress", Want: fails, Writes: rt.FailsJob("etl"),
			Given: scene(rt.Long).With(ct.Of("main", ct.Normal(rt.ETL(rt.Long), "Pulled", `Container image "`+rt.Image+`" already present on machine`, 0)))},

		{Name: "the kubelet has stopped complaining", Given: scene(rt.Long).But(rt.SilentFor(11 * time.Minute)), Want: fails + " held by unconfirmed"},
		{Name: "the container has since started", Given: scene(rt.Long).But(rt.OnPods(ct.Running("main", 0)))},
		{Name: "a failure that passes", Given: rt.InJob(ct.BadConfig(rt.ETL(rt.Long), "main", "failed to sync secret cache: timed out waiting for the condition")), Want: "not-starting: explained"},
		{Name: "a message that is not known", Given: rt.InJob(ct.BadConfig(rt.ETL(rt.Long), "main", "the moon is in the wrong phase")), Want: "not-starting: explained"},
		{Name: "the grace counts from the end of a long init container, without Events too",
			Given: rt.InJob(ct.BadConfig(rt.ETL(rt.Long, ct.Init("fetch"), ct.Exited("fetch", 0, time.Minute)), "main", noToken)).Without(kube.Events), Want: "container-config: waiting"},
		{Name: "the main work runs beside it", Given: rt.InJob(ct.BadConfig(rt.ETL(rt.Long, ct.Running("main", rt.Long)), "exporter", noToken)),
			Want: "container-config: explained", Says: `"main" is running`},
		{Name: "the main work has succeeded beside it", Given: rt.InJob(ct.BadConfig(rt.ETL(rt.Long, ct.Exited("main", 0, time.Minute)), "exporter", noToken)),
			Want: "container-config: explained", Says: `"main" has succeeded`},
	})
}

func TestContainerFailed(t *testing.T) {
	scene := func(age time.Duration, changes ...ct.PodChange) ct.Scene {
		return rt.InJob(ct.Scene{rt.ETL(time.Hour, ct.Exited("main", 1, age), ct.Running("loader", time.Hour), rt.NamesMain)}.But(rt.OnPods(changes...)))
	}
	rt.AroundGrace(t, 15*time.Minute, func(age time.Duration) ct.Scene { return scene(age) }, rt.Row{Want: "container-failed: fail-pod", Writes: rt.FailsPod, Says: "exit code 1"})
	rt.Run(t, []rt.Row{
		{Name: "the container succeeded", Want: "not-ending: explained", Given: scene(rt.Long, ct.Exited("main", 0, rt.Long))},
		{Name: "the pod restarts it", Want: "not-ready: explained", Given: scene(rt.Long, rt.OnFailure)},
		{Name: "its own restart policy restarts it", Want: "not-ready: explained", Given: scene(rt.Long, ct.Spec("main", func(c *corev1.Container) { c.RestartPolicy = new(corev1.ContainerRestartPolicyOnFailure) }))},
		{Name: "a rule of its own may restart it", Want: "not-ready: explained", Given: scene(rt.Long, ct.Spec("main", restartOn(1)))},
		{Name: "only a known sidecar failed", Given: rt.InJob(ct.Scene{rt.ETL(time.Hour, ct.Running("main", time.Hour), ct.Exited("istio-proxy", 1, rt.Long))}), Want: "container-failed: explained"},
		{Name: "a native sidecar failed", Want: "not-ready: explained", Given: rt.InJob(ct.Scene{rt.ETL(time.Hour, ct.Native("proxy"), ct.Exited("proxy", 1, rt.Long), ct.Running("main", time.Hour))})},
		{Name: "Airflow goes by its main container, which runs", Given: ct.Scene{rt.ETL(time.Hour, rt.Worker, ct.Running("base", time.Hour), ct.Exited("exporter", 1, rt.Long))}, Want: "container-failed: explained"},
	})
}

func restartOn(code int32) func(*corev1.Container) {
	return func(c *corev1.Container) {
		c.RestartPolicy = new(corev1.ContainerRestartPolicyNever)
		c.RestartPolicyRules = []corev1.ContainerRestartRule{{
			Action:    corev1.ContainerRestartRuleActionRestart,
			ExitCodes: &corev1.ContainerRestartRuleOnExitCodes{Operator: corev1.ContainerRestartRuleOnExitCodesOpIn, Values: []int32{code}},
		}}
	}
}
