package handlers_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

// crashingJob has a backoff limit that will not end it for hours.
func crashingJob(age time.Duration) ct.Scene {
	return inJob(ct.CrashLoop(etl(age, onFailure), "main", 3), backoffLimit(100))
}

func TestCrashLoop(t *testing.T) {
	const fails = "crash-loop: fail-job"
	failed := endsJob(batchv1.JobFailureTarget)
	aroundGrace(t, 15*time.Minute, crashingJob, row{want: fails, writes: failed, says: "exit code 3"})

	stuck := crashingJob(long)
	run(t, []row{
		{name: "for lack of memory", given: inJob(ct.CrashLoop(etl(long, onFailure), "main", 137), backoffLimit(100)), want: fails, writes: failed, says: "OOMKilled"},
		{name: "five restarts are a loop", given: stuck.But(onPods(ct.Restarted("main", 5, 3, time.Second, 0))), want: fails, writes: failed},
		{name: "a backoff limit of 11 is too far off", given: stuck.But(ct.Each(backoffLimit(11))), want: fails, writes: failed},
		{name: "no backoff limit counts a native sidecar's crashes under restartPolicy Never", given: inJob(ct.CrashLoop(etl(long, ct.Native("proxy")), "proxy", 1)), want: fails, writes: failed},
		{name: "a bare pod", given: ct.CrashLoop(etl(long, onFailure), "main", 3), want: "crash-loop: fail-pod", writes: failsPod},

		{name: "four restarts are not", given: stuck.But(onPods(ct.Restarted("main", 4, 3, time.Second, 0)))},
		{name: "a backoff limit of 10 will end it", given: stuck.But(ct.Each(backoffLimit(10))), want: "crash-loop: explained", says: "backoffLimit"},
		{name: "the last run lasted ten minutes", given: stuck.But(onPods(ct.Restarted("main", 8, 3, 10*time.Minute, 0)))},
		{name: "this run has lasted ten minutes", given: stuck.But(onPods(ct.Running("main", 10*time.Minute), ct.Restarted("main", 8, 3, time.Second, 15*time.Minute)))},
		{name: "this run may be the one that works", given: stuck.But(onPods(ct.Running("main", time.Minute), ct.Restarted("main", 8, 3, time.Second, 6*time.Minute))), want: fails + " held by unconfirmed"},
		{name: "the last try succeeded", given: stuck.But(onPods(ct.Exited("main", 0, 0)))},
		{name: "the kubelet has stopped complaining", given: stuck.But(silentFor(11 * time.Minute)), want: fails + " held by unconfirmed"},
		{name: "a sidecar crashes while the work runs", given: inJob(ct.CrashLoop(etl(long, onFailure, ct.Running("main", long)), "fluent-bit", 1), backoffLimit(100)), want: "crash-loop: explained"},
		{name: "a native sidecar crashes while an init container works", want: "crash-loop: explained",
			given: inJob(ct.CrashLoop(etl(long, ct.Native("proxy"), ct.Init("fetch"), ct.Running("fetch", long)), "proxy", 1))},
		{name: "a relapse has a grace of its own, though its Event is the old one", want: "crash-loop: waiting",
			given: crashingJob(3 * time.Hour).But(onPods(ct.Waiting("main", "CrashLoopBackOff", "back-off 20s restarting failed container=main pod=etl-1_shop(pod-etl-1)")))},
		{name: "also when it is seen at the moment of a crash", want: "crash-loop: waiting",
			given: crashingJob(3 * time.Hour).But(onPods(ct.Exited("main", 3, 0), ct.Restarted("main", 9, 3, time.Second, 12*time.Second)))},
	})
}
