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

func onBadNode(p *corev1.Pod) ct.Scene {
	hostPath := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/srv/data"}}
	return ct.FailingMount(p, hostPath, "hostPath type check failed: /srv/data is not a directory")
}

func job(edit func(*batchv1.Job)) ct.Edit { return ct.Each(edit) }

func TestTheSmallestRemedyComesFirst(t *testing.T) {
	const failsPod, failsJob = "volume-refused: fail-pod", "volume-refused: fail-job"
	stuck := rt.InJob(onBadNode(rt.ETL(rt.Long)))
	// retry is a pod of some age, whose predecessor unstick failed for a cause just before.
	retry := func(age time.Duration, cause string) ct.Scene {
		before := ct.Pod("etl-0", time.Hour, ct.Exited("main", 137, age),
			ct.Annotation(wellknown.Cause, cause), ct.Annotation(wellknown.ActedAt, ct.Ago(age+10*time.Second).Format(time.RFC3339)))
		return rt.InJob(onBadNode(rt.ETL(age))).With(rt.InJob(ct.Scene{before})[0]).But(job(func(j *batchv1.Job) { j.Status.Failed = 1 }))
	}
	progress := func(parallelism int32, completions *int32, limit int32) ct.Edit {
		return job(func(j *batchv1.Job) {
			j.Spec.Parallelism, j.Spec.Completions, j.Spec.BackoffLimit, j.Status.Succeeded = &parallelism, completions, &limit, 25
		})
	}
	tasks := new(int32(200))
	set := ct.Custom("jobset.x-k8s.io/v1alpha2", "JobSet", "train")
	inSet := func(s ct.Scene) ct.Scene { return s.Under(ct.First[*batchv1.Job](rt.InJob(s)), set) }
	otherJob := rt.Working("other-1").Under(ct.Job("other", rt.Long), set)
	rt.Run(t, []rt.Row{
		{Name: "the cause may be the node's", Given: stuck, Want: failsPod, Writes: rt.FailsPodForARetry},
		{Name: "no retry is left", Given: stuck.But(job(rt.BackoffLimit(0))), Want: failsJob, Writes: rt.FailsJob("etl")},
		{Name: "a retry cannot land elsewhere", Given: stuck.But(job(func(j *batchv1.Job) { j.Spec.Template.Spec.NodeName = "a" })), Want: failsJob, Writes: rt.FailsJob("etl")},
		{Name: "the retry meets it too", Given: retry(30*time.Second, "volume-refused"), Want: failsJob, Writes: rt.FailsJob("etl")},
		{Name: "but is only seconds old", Given: retry(29*time.Second, "volume-refused"), Want: "volume-refused: waiting"},
		{Name: "the pod before had another cause", Given: retry(time.Minute, "crash-loop"), Want: "volume-refused: waiting"},
		{Name: "a pod has succeeded", Given: rt.InJob(rt.NoSecret()).But(progress(1, tasks, 6)), Want: "volume-source-missing: fail-pod", Writes: rt.FailsPodForARetry},
		{Name: "the next task is about to start", Given: stuck.But(progress(2, tasks, 0)), Want: failsJob + " held by work"},
		{Name: "the next task is starting", Given: rt.Parallel(onBadNode(rt.ETL(rt.Long)), ct.Scene{ct.Pod("etl-2", time.Second)}).But(progress(2, tasks, 0)), Want: failsJob + " held by work"},
		{Name: "the next task is slow to start", Given: rt.Parallel(onBadNode(rt.ETL(rt.Long)), ct.Scene{ct.Pod("etl-2", 2*time.Minute)}).But(progress(2, tasks, 0)), Want: failsJob + " held by work"},
		{Name: "it is the last task", Given: stuck.But(progress(2, new(int32(26)), 0)), Want: failsJob, Writes: rt.FailsJob("etl")},
		{Name: "the queue is drained", Given: stuck.But(progress(2, nil, 6)), Want: failsPod, Writes: rt.FailsPodForARetry},
		{Name: "and no retry is left", Given: stuck.But(progress(2, nil, 0)), Want: failsPod + " held by work"},
		{Name: "another Job of the JobSet works", Given: inSet(rt.NoSecret()).With(otherJob...), Want: "volume-source-missing: fail-pod", Writes: rt.FailsPodForARetry},
		{Name: "and this one has no retry left", Given: inSet(rt.NoSecret()).But(job(rt.BackoffLimit(0))).With(otherJob...), Want: "volume-source-missing: fail-pod held by work"},
		{Name: "it is alone in its JobSet", Given: inSet(rt.NoSecret()), Want: "volume-source-missing: fail-job", Writes: rt.FailsJob("etl")},
	})
}

func TestTheJobsOwnRulesStand(t *testing.T) {
	const secret, outlived = "volume-source-missing: ", "sidecar-outlives: "
	rule := func(r batchv1.PodFailurePolicyRule) func(*batchv1.Job) {
		return func(j *batchv1.Job) {
			j.Spec.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{r}}
		}
	}
	onConfig := func(action batchv1.PodFailurePolicyAction) ct.Scene {
		on := []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: "ConfigIssue"}}
		return rt.InJob(rt.NoSecret(), rule(batchv1.PodFailurePolicyRule{Action: action, OnPodConditions: on}))
	}
	failUnless42 := func(code int32, container *string) ct.Scene {
		on := &batchv1.PodFailurePolicyOnExitCodesRequirement{ContainerName: container, Operator: "NotIn", Values: []int32{42}}
		return rt.InJob(rt.Outlived(code, rt.Long, "istio-proxy"), rule(batchv1.PodFailurePolicyRule{Action: "FailJob", OnExitCodes: on}))
	}
	deadline := job(func(j *batchv1.Job) { j.Spec.ActiveDeadlineSeconds = new(int64(7200)) })
	rt.Run(t, []rt.Row{
		{Name: "ConfigIssue is ignored", Given: onConfig("Ignore"), Want: secret + "explained"},
		{Name: "ConfigIssue is counted", Given: onConfig("Count"), Want: secret + "fail-pod", Writes: rt.FailsPodForARetry},
		{Name: "ConfigIssue fails the Job", Given: onConfig("FailJob"), Want: secret + "fail-job", Writes: rt.FailsJob("etl")},
		{Name: "the sidecar's exit code would forfeit the retry", Given: failUnless42(42, nil), Want: outlived + "explained"},
		{Name: "the rule is about the work alone", Given: failUnless42(42, new("main")), Want: outlived + "fail-pod", Writes: rt.FailsPod},
		{Name: "the work's own exit code fails the Job", Given: failUnless42(1, nil), Want: outlived + "fail-pod", Writes: rt.FailsPod},
		{Name: "each index has its retries", Given: rt.InJob(rt.NoSecret(), func(j *batchv1.Job) { j.Spec.BackoffLimitPerIndex = new(int32(3)) }), Want: secret + "fail-pod", Writes: rt.FailsPodForARetry},
		{Name: "a crash loop under the Job's deadline", Given: rt.CrashingJob(rt.Long).But(deadline), Want: "crash-loop: explained", Says: "7200"},
		{Name: "a missing Secret under it", Given: rt.InJob(rt.NoSecret()).But(deadline), Want: secret + "fail-job", Writes: rt.FailsJob("etl")},
	})
}
