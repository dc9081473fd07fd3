package handlers_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

// waitsForProxy is a pod whose wait has run since it was created, ahead of a native database proxy.
func waitsForProxy(age time.Duration, changes ...ct.PodChange) ct.Scene {
	return ct.Scene{etl(age, ct.Init("wait-for-db"), ct.Native("cloud-sql-proxy"), ct.Running("wait-for-db", age))}.But(onPods(changes...))
}

func TestInitOrder(t *testing.T) {
	const fails, unsure = "init-order: fail-job", "init-order: explained"
	aroundGrace(t, 10*time.Minute, func(age time.Duration) ct.Scene { return inJob(waitsForProxy(age)) },
		row{want: fails, writes: failsJob("etl"), says: `move "cloud-sql-proxy" before "wait-for-db"`})

	ahead := func(name string, command ...string) *corev1.Pod {
		return etl(long, onFailure, ct.Init(name, command...), ct.Native("cloud-sql-proxy"), ct.Running(name, long))
	}
	const wait = "until pg_isready -h 127.0.0.1; do sleep 1; done"
	run(t, []row{
		{name: "it crashes", given: inJob(ct.CrashLoop(ahead("migrate"), "migrate", 1)), want: fails, writes: endsJob(batchv1.JobFailureTarget)},
		{name: "its command is plainly a wait", given: inJob(ct.Scene{ahead("prepare", "sh", "-c", wait)}), want: fails, writes: failsJob("etl")},
		{name: "the proxy is an ordinary container", want: fails, writes: failsJob("etl"), says: "restartPolicy: Always",
			given: inJob(ct.Scene{etl(long, ct.Init("wait-for-db"), ct.Running("wait-for-db", long), ct.Waiting("cloud-sql-proxy", "PodInitializing", ""))})},

		{name: "it may only be slow", given: inJob(ct.Scene{ahead("download")}), want: unsure},
		{name: "its command goes on after the wait", given: inJob(ct.Scene{ahead("prepare", "sh", "-c", wait+"; ./restore")}), want: unsure},
		{name: "its command goes on after the wait, whatever its name", given: inJob(ct.Scene{ahead("wait-and-restore", "sh", "-c", wait+"; ./restore")}), want: unsure},
		{name: "it has succeeded before", given: inJob(waitsForProxy(long, ct.Restarted("wait-for-db", 1, 0, time.Second, long))), want: unsure},
		{name: "it crashed once and has worked since", want: fails + " held by unconfirmed",
			given: inJob(ct.Scene{ahead("download")}.But(onPods(ct.Restarted("download", 1, 1, time.Second, long))))},
		{name: "it worked for long, and has this moment crashed for the first time", want: "init-order: waiting",
			given: inJob(ct.Scene{ahead("download")}.But(ct.Each(func(p *corev1.Pod) {
				ct.Update(p, ct.Exited("download", 1, 0))
				p.Status.InitContainerStatuses[0].State.Terminated.StartedAt = ct.Ago(long)
			})))},
		{name: "it runs out of memory", given: inJob(ct.CrashLoop(ahead("migrate"), "migrate", 137)), want: "crash-loop: explained"},
		{name: "the order is right", given: inJob(ct.Scene{etl(long, ct.Native("cloud-sql-proxy"), ct.Init("wait-for-db"), ct.Running("cloud-sql-proxy", long), ct.Running("wait-for-db", long))})},
		{name: "a slow download ahead of a log shipper", given: inJob(ct.Scene{etl(long, ct.Init("download"), ct.Native("fluent-bit"), ct.Running("download", long))})},
		{name: "a wait with no proxy", given: inJob(ct.Scene{etl(long, ct.Init("wait-for-db"), ct.Running("wait-for-db", long))})},
		{name: "the wait began a minute ago, after a long download", want: "init-order: waiting",
			given: inJob(ct.Scene{etl(long, ct.Init("download"), ct.Init("wait-for-db"), ct.Native("cloud-sql-proxy"), ct.Exited("download", 0, time.Minute), ct.Running("wait-for-db", time.Minute))})},
	})
}

func TestInitOrderInAMesh(t *testing.T) {
	meshed := func(capture, proxy string, changes ...ct.PodChange) ct.Scene {
		pod := etl(long, ct.Init(capture), ct.Init("wait-for-db"), ct.Exited(capture, 0, long), ct.Running("wait-for-db", long), ct.Waiting(proxy, "PodInitializing", ""))
		return inJob(ct.Scene{pod}.But(onPods(changes...)))
	}
	asProxy := ct.Spec("wait-for-db", func(c *corev1.Container) { c.SecurityContext = &corev1.SecurityContext{RunAsUser: new(int64(1337))} })
	run(t, []row{
		{name: "Istio has captured its traffic", given: meshed("istio-init", "istio-proxy"), want: "init-order: fail-job", writes: failsJob("etl")},
		{name: "Linkerd has", given: meshed("linkerd-init", "linkerd-proxy"), want: "init-order: fail-job", writes: failsJob("etl")},
		{name: "a port bypasses Istio", given: meshed("istio-init", "istio-proxy", ct.Annotation("traffic.sidecar.istio.io/excludeOutboundPorts", "5432")), want: "init-order: explained"},
		{name: "a port bypasses Linkerd", given: meshed("linkerd-init", "linkerd-proxy", ct.Annotation("config.linkerd.io/skip-outbound-ports", "5432")), want: "init-order: explained"},
		{name: "it runs as the proxy's user", given: meshed("istio-init", "istio-proxy", asProxy)},
		{name: "the capture comes after it", given: inJob(ct.Scene{etl(long, ct.Init("wait-for-db"), ct.Init("istio-init"), ct.Running("wait-for-db", long), ct.Waiting("istio-proxy", "PodInitializing", ""))})},
		{name: "the proxy is a native sidecar ahead of it",
			given: inJob(ct.Scene{etl(long, ct.Init("istio-init"), ct.Native("istio-proxy"), ct.Init("wait-for-db"), ct.Exited("istio-init", 0, long), ct.Running("istio-proxy", long), ct.Running("wait-for-db", long))})},
	})
}
