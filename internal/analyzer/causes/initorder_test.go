package causes_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestInitOrder(t *testing.T) {
	const fails, unsure = "init-order: fail-job", "init-order: explained"
	rt.AroundGrace(t, 10*time.Minute, func(age time.Duration) ct.Scene { return rt.InJob(rt.WaitsForProxy(age)) },
		rt.Row{Want: fails, Writes: rt.FailsJob("etl"), Says: `move "cloud-sql-proxy" before "wait-for-db"`})

	ahead := func(name string, command ...string) *corev1.Pod {
		return rt.ETL(rt.Long, rt.OnFailure, ct.Init(name, command...), ct.Native("cloud-sql-proxy"), ct.Running(name, rt.Long))
	}
	const wait = "until pg_isready -h 127.0.0.1; do sleep 1; done"
	rt.Run(t, []rt.Row{
		{Name: "it crashes", Given: rt.InJob(ct.CrashLoop(ahead("migrate"), "migrate", 1), rt.BackoffLimit(100)), Want: fails, Writes: rt.EndsJob(batchv1.JobFailureTarget)},
		{Name: "its command is plainly a wait", Given: rt.InJob(ct.Scene{ahead("prepare", "sh", "-c", wait)}), Want: fails, Writes: rt.FailsJob("etl")},
		{Name: "the proxy is an ordinary container", Want: fails, Writes: rt.FailsJob("etl"), Says: "restartPolicy: Always",
			Given: rt.InJob(ct.Scene{rt.ETL(rt.Long, ct.Init("wait-for-db"), ct.Running("wait-for-db", rt.Long), ct.Waiting("cloud-sql-proxy", "PodInitializing", ""))})},

		{Name: "it waits for a file", Given: rt.InJob(ct.Scene{ahead("wait-for-input", "sh", "-c", "until [ -f /in/ready ]; do sleep 5; done")}), Want: unsure, Says: "nothing shows"},
		{Name: "it waits for another host", Given: rt.InJob(ct.Scene{ahead("wait-for-db", "sh", "-c", "until pg_isready -h replica.example.com; do sleep 1; done")}), Want: unsure},
		{Name: "its name says only that it waits", Given: rt.InJob(ct.Scene{ahead("wait-for-upstream-export")}), Want: unsure},
		{Name: "it may only be slow", Given: rt.InJob(ct.Scene{ahead("download")}), Want: unsure},
		{Name: "its command goes on after the wait", Given: rt.InJob(ct.Scene{ahead("prepare", "sh", "-c", wait+"; ./restore")}), Want: unsure},
		{Name: "its command goes on after the wait, whatever its name", Given: rt.InJob(ct.Scene{ahead("wait-and-restore", "sh", "-c", wait+"; ./restore")}), Want: unsure},
		{Name: "it has succeeded before", Given: rt.InJob(rt.WaitsForProxy(rt.Long, ct.Restarted("wait-for-db", 1, 0, time.Second, rt.Long))), Want: unsure},
		{Name: "it crashed once and has worked since", Want: fails + " held by unconfirmed",
			Given: rt.InJob(ct.Scene{ahead("migrate")}.But(rt.OnPods(ct.Restarted("migrate", 1, 1, time.Second, rt.Long))), rt.BackoffLimit(100))},
		{Name: "it worked for long, and has this moment crashed for the first time", Want: "init-order: waiting",
			Given: rt.InJob(ct.Scene{ahead("download")}.But(ct.Each(func(p *corev1.Pod) {
				ct.Update(p, ct.Exited("download", 1, 0))
				p.Status.InitContainerStatuses[0].State.Terminated.StartedAt = ct.Ago(rt.Long)
			})))},
		{Name: "it runs out of memory", Given: rt.InJob(ct.CrashLoop(ahead("migrate"), "migrate", 137)), Want: "crash-loop: explained"},
		{Name: "the order is right", Want: "init-running: waiting", Given: rt.InJob(ct.Scene{rt.ETL(rt.Long, ct.Native("cloud-sql-proxy"), ct.Init("wait-for-db"), ct.Running("cloud-sql-proxy", rt.Long), ct.Running("wait-for-db", rt.Long))})},
		{Name: "a slow download ahead of a log shipper", Given: rt.InJob(ct.Scene{rt.ETL(rt.Long, ct.Init("download"), ct.Native("fluent-bit"), ct.Running("download", rt.Long))})},
		{Name: "a wait with no proxy", Want: "init-running: waiting", Given: rt.InJob(ct.Scene{rt.ETL(rt.Long, ct.Init("wait-for-db"), ct.Running("wait-for-db", rt.Long))})},
		{Name: "the wait began a minute ago, after a long download", Want: "init-order: waiting",
			Given: rt.InJob(ct.Scene{rt.ETL(rt.Long, ct.Init("download"), ct.Init("wait-for-db"), ct.Native("cloud-sql-proxy"), ct.Exited("download", 0, time.Minute), ct.Running("wait-for-db", time.Minute))})},
	})
}

func TestInitOrderInAMesh(t *testing.T) {
	meshed := func(capture, proxy string, changes ...ct.PodChange) ct.Scene {
		pod := rt.ETL(rt.Long, ct.Init(capture), ct.Init("wait-for-db"), ct.Exited(capture, 0, rt.Long), ct.Running("wait-for-db", rt.Long), ct.Waiting(proxy, "PodInitializing", ""))
		return rt.InJob(ct.Scene{pod}.But(rt.OnPods(changes...)))
	}
	asProxy := ct.Spec("wait-for-db", func(c *corev1.Container) { c.SecurityContext = &corev1.SecurityContext{RunAsUser: new(int64(1337))} })
	rt.Run(t, []rt.Row{
		{Name: "Istio has captured its traffic", Given: meshed("istio-init", "istio-proxy"), Want: "init-order: fail-job", Writes: rt.FailsJob("etl")},
		{Name: "Linkerd has", Given: meshed("linkerd-init", "linkerd-proxy"), Want: "init-order: fail-job", Writes: rt.FailsJob("etl")},
		{Name: "a port bypasses Istio", Given: meshed("istio-init", "istio-proxy", ct.Annotation("traffic.sidecar.istio.io/excludeOutboundPorts", "5432")), Want: "init-order: explained"},
		{Name: "a port bypasses Linkerd", Given: meshed("linkerd-init", "linkerd-proxy", ct.Annotation("config.linkerd.io/skip-outbound-ports", "5432")), Want: "init-order: explained"},
		{Name: "it runs as the proxy's user", Want: "init-running: waiting", Given: meshed("istio-init", "istio-proxy", asProxy)},
		{Name: "the capture comes after it", Want: "init-running: waiting", Given: rt.InJob(ct.Scene{rt.ETL(rt.Long, ct.Init("wait-for-db"), ct.Init("istio-init"), ct.Running("wait-for-db", rt.Long), ct.Waiting("istio-proxy", "PodInitializing", ""))})},
		{Name: "the proxy is a native sidecar ahead of it", Want: "init-running: waiting",
			Given: rt.InJob(ct.Scene{rt.ETL(rt.Long, ct.Init("istio-init"), ct.Native("istio-proxy"), ct.Init("wait-for-db"), ct.Exited("istio-init", 0, rt.Long), ct.Running("istio-proxy", rt.Long), ct.Running("wait-for-db", rt.Long))})},
	})
}
