package handlers_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestContainerConfig(t *testing.T) {
	const fails, noToken = "container-config: fail-job", `secret "api-token" not found`
	scene := func(age time.Duration) ct.Scene { return inJob(ct.BadConfig(etl(age), "main", noToken)) }
	aroundGrace(t, 5*time.Minute, scene, row{want: fails, writes: failsJob("etl"), says: `Secret "api-token"`})
	run(t, []row{
		{name: "an image that runs as root", want: fails, writes: failsJob("etl"),
			given: inJob(ct.BadConfig(etl(long), "main", `container has runAsNonRoot and image will run as root (pod: "etl-1_shop(pod-etl-1)", container: main)`))},
		{name: "in an init container", given: inJob(ct.BadConfig(etl(long, ct.Init("migrate")), "migrate", noToken)), want: fails, writes: failsJob("etl")},
		{name: "Pulled comes before each try, and is no progress", want: fails, writes: failsJob("etl"),
			given: scene(long).With(ct.Of("main", ct.Normal(etl(long), "Pulled", `Container image "`+image+`" already present on machine`, 0)))},

		{name: "the kubelet has stopped complaining", given: scene(long).But(silentFor(11 * time.Minute)), want: fails + " held by unconfirmed"},
		{name: "the container has since started", given: scene(long).But(onPods(ct.Running("main", 0)))},
		{name: "a failure that passes", given: inJob(ct.BadConfig(etl(long), "main", "failed to sync secret cache: timed out waiting for the condition")), want: "not-starting: explained"},
		{name: "a message that is not known", given: inJob(ct.BadConfig(etl(long), "main", "the moon is in the wrong phase")), want: "not-starting: explained"},
		{name: "the grace counts from the end of a long init container, without Events too",
			given: inJob(ct.BadConfig(etl(long, ct.Init("fetch"), ct.Exited("fetch", 0, time.Minute)), "main", noToken)).Without(kube.Events), want: "container-config: waiting"},
		{name: "the main work runs beside it", given: inJob(ct.BadConfig(etl(long, ct.Running("main", long)), "exporter", noToken)),
			want: "container-config: explained", says: `"main" is running`},
		{name: "the main work has succeeded beside it", given: inJob(ct.BadConfig(etl(long, ct.Exited("main", 0, time.Minute)), "exporter", noToken)),
			want: "container-config: explained", says: `"main" has succeeded`},
	})
}

func TestContainerFailed(t *testing.T) {
	scene := func(age time.Duration, changes ...ct.PodChange) ct.Scene {
		return inJob(ct.Scene{etl(time.Hour, ct.Exited("main", 1, age), ct.Running("loader", time.Hour))}.But(onPods(changes...)))
	}
	aroundGrace(t, 15*time.Minute, func(age time.Duration) ct.Scene { return scene(age) }, row{want: "container-failed: fail-pod", writes: failsPod, says: "exit code 1"})
	run(t, []row{
		{name: "the container succeeded", given: scene(long, ct.Exited("main", 0, long))},
		{name: "the pod restarts it", given: scene(long, onFailure)},
		{name: "its own restart policy restarts it", given: scene(long, ct.Spec("main", func(c *corev1.Container) { c.RestartPolicy = new(corev1.ContainerRestartPolicyOnFailure) }))},
		{name: "a rule of its own may restart it", given: scene(long, ct.Spec("main", restartOn(1)))},
		{name: "only a known sidecar failed", given: inJob(ct.Scene{etl(time.Hour, ct.Running("main", time.Hour), ct.Exited("istio-proxy", 1, long))}), want: "container-failed: explained"},
		{name: "a native sidecar failed", given: inJob(ct.Scene{etl(time.Hour, ct.Native("proxy"), ct.Exited("proxy", 1, long), ct.Running("main", time.Hour))})},
		{name: "Airflow goes by its main container, which runs", given: ct.Scene{etl(time.Hour, worker, ct.Running("base", time.Hour), ct.Exited("exporter", 1, long))}, want: "container-failed: explained"},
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
