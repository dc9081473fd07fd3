package causes_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestCrashLoop(t *testing.T) {
	const fails = "crash-loop: fail-job"
	failed := rt.EndsJob(batchv1.JobFailureTarget)
	rt.AroundGrace(t, 15*time.Minute, rt.CrashingJob, rt.Row{Want: fails, Writes: failed, Says: "exit code 3"})

	stuck := rt.CrashingJob(rt.Long)
	rt.Run(t, []rt.Row{
		{Name: "for lack of memory", Given: rt.InJob(ct.CrashLoop(rt.ETL(rt.Long, rt.OnFailure), "main", 137), rt.BackoffLimit(100)), Want: fails, Writes: failed, Says: "OOMKilled"},
		{Name: "five restarts are a loop", Given: stuck.But(rt.OnPods(ct.Restarted("main", 5, 3, time.Second, 0))), Want: fails, Writes: failed},
		{Name: "a backoff limit of 11 is too far off", Given: stuck.But(ct.Each(rt.BackoffLimit(11))), Want: fails, Writes: failed},
		{Name: "no backoff limit counts a native sidecar's crashes under restartPolicy Never", Given: rt.InJob(ct.CrashLoop(rt.ETL(rt.Long, ct.Native("proxy")), "proxy", 1)), Want: fails, Writes: failed},
		{Name: "a bare pod", Given: ct.CrashLoop(rt.ETL(rt.Long, rt.OnFailure), "main", 3), Want: "crash-loop: fail-pod", Writes: rt.FailsPod},

		{Name: "four restarts are not", Given: stuck.But(rt.OnPods(ct.Restarted("main", 4, 3, time.Second, 0)))},
		{Name: "a backoff limit of 10 will end it", Given: stuck.But(ct.Each(rt.BackoffLimit(10))), Want: "crash-loop: explained", Says: "backoffLimit"},
		{Name: "the last run lasted ten minutes", Given: stuck.But(rt.OnPods(ct.Restarted("main", 8, 3, 10*time.Minute, 0)))},
		{Name: "this run has lasted ten minutes", Want: "not-ready: waiting", Given: stuck.But(rt.OnPods(ct.Running("main", 10*time.Minute), ct.Restarted("main", 8, 3, time.Second, 15*time.Minute)))},
		{Name: "this run may be the one that works", Given: stuck.But(rt.OnPods(ct.Running("main", time.Minute), ct.Restarted("main", 8, 3, time.Second, 6*time.Minute))), Want: fails + " held by unconfirmed"},
		{Name: "the last try succeeded", Given: stuck.But(rt.OnPods(ct.Exited("main", 0, 0)))},
		{Name: "the kubelet has stopped restarting it", Given: stuck.But(rt.OnPods(ct.Restarted("main", 8, 1, time.Second, 5*time.Minute))), Want: fails + " held by unconfirmed"},
		{Name: "a sidecar crashes while the work runs", Given: rt.InJob(ct.CrashLoop(rt.ETL(rt.Long, rt.OnFailure, ct.Running("main", rt.Long)), "fluent-bit", 1), rt.BackoffLimit(100)), Want: "crash-loop: explained"},
		{Name: "a native sidecar crashes while an init container works", Want: "crash-loop: explained",
			Given: rt.InJob(ct.CrashLoop(rt.ETL(rt.Long, ct.Native("proxy"), ct.Init("fetch"), ct.Running("fetch", rt.Long)), "proxy", 1))},
		{Name: "a relapse has a grace of its own, though its Event is the old one", Want: "crash-loop: waiting",
			Given: rt.CrashingJob(3 * time.Hour).But(rt.OnPods(ct.Waiting("main", "CrashLoopBackOff", "back-off 20s restarting failed container=main pod=etl-1_shop(pod-etl-1)")))},
		{Name: "also when it is seen at the moment of a crash", Want: "crash-loop: waiting",
			Given: rt.CrashingJob(3 * time.Hour).But(rt.OnPods(ct.Exited("main", 3, 0), ct.Restarted("main", 9, 3, time.Second, 12*time.Second)))},
	})
}
