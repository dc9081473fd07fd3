package handlers_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/finding"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestAJobIsFailedWhoeverMadeIt(t *testing.T) {
	stuck, job := inJob(noSecret()), ct.Job("etl", long)
	rows := []row{
		{name: "a CronJob", given: inCronJob(noSecret(), batchv1.AllowConcurrent)},
		{name: "Prefect", given: stuck.But(labelled("Job", "prefect.io/flow-run-id", "7"), ct.Each(backoffLimit(0)))},
		{name: "Dagster", given: stuck.But(labelled("Job", "dagster/run-id", "7"), ct.Each(backoffLimit(0)))},
		{name: "Helm", given: stuck.But(annotated("Job", "helm.sh/hook", "pre-upgrade"))},
		{name: "Argo CD", given: stuck.But(annotated("Job", "argocd.argoproj.io/hook", "PreSync"))},
		{name: "Kueue, once it is admitted", given: stuck.But(labelled("Job", "kueue.x-k8s.io/queue-name", "team"), ct.Each(func(j *batchv1.Job) { j.Spec.Suspend = new(false) }))},
		{name: "the built-in controller, by name", given: inJob(noSecret(), func(j *batchv1.Job) { j.Spec.ManagedBy = new(batchv1.JobControllerName) })},
		{name: "a JobSet", given: noSecret().Under(job, ct.Custom("jobset.x-k8s.io/v1alpha2", "JobSet", "train"))},
		{name: "KEDA", given: noSecret().Under(job, ct.Custom("keda.sh/v1alpha1", "ScaledJob", "consumer"))},
	}
	for i := range rows {
		rows[i].want, rows[i].writes = "volume-source-missing: fail-job", failsJob("etl")
	}
	run(t, rows)
}

func TestAFailedJobNamesTheCauseAndKeepsItsOtherConditions(t *testing.T) {
	resumed := batchv1.JobCondition{Type: batchv1.JobSuspended, Status: corev1.ConditionFalse}
	w := newWorld(t, "", inJob(noSecret(), func(j *batchv1.Job) { j.Status.Conditions = []batchv1.JobCondition{resumed} }))
	w.sweep()

	conditions := ct.Stored(w.Fake, ct.Job("etl", 0)).Status.Conditions
	require.Len(t, conditions, 2)
	verdict := conditions[1-slices.Index(conditions, resumed)]
	assert.Equal(t, corev1.ConditionTrue, verdict.Status)
	assert.Equal(t, "VolumeSourceMissing", verdict.Reason)
	assert.Contains(t, verdict.Message, `Secret "db-login"`)
}

func TestAJobIsNeverFailedWhileAnotherOfItsPodsRunsWork(t *testing.T) {
	const failsOne, held = "volume-source-missing: fail-pod", "volume-source-missing: fail-pod held by work"
	alsoStuck := func(name string) ct.Scene { return ct.MissingSecret(ct.Pod(name, long), "db-login") }
	beside := func(changes ...ct.PodChange) ct.Scene {
		return parallel(noSecret(), ct.Scene{ct.Pod("etl-2", time.Minute, changes...)})
	}
	busy := beside(ct.Running("main", time.Minute))
	indexed := ct.Each(func(j *batchv1.Job) {
		j.Spec.CompletionMode, j.Spec.BackoffLimitPerIndex, j.Spec.BackoffLimit = new(batchv1.IndexedCompletion), new(int32(1)), new(int32(1<<31-1))
	})
	run(t, []row{
		{name: "every pod is stuck: one write", given: parallel(noSecret(), alsoStuck("etl-2"), alsoStuck("etl-3")), want: times(3, "volume-source-missing: fail-job"), writes: failsJob("etl")},
		{name: "every index is stuck", given: parallel(noSecret(), alsoStuck("etl-2")).But(indexed), want: times(2, "volume-source-missing: fail-job"), writes: failsJob("etl")},
		{name: "the other pod has finished", given: beside(ct.Exited("main", 0, 0)), want: "volume-source-missing: fail-job", writes: failsJob("etl")},
		{name: "the pod at work is another Job's", given: inJob(noSecret()).With(atWork("other-1").Under(ct.Job("other", long))...), want: "volume-source-missing: fail-job", writes: failsJob("etl")},

		{name: "the other pod works", given: busy, want: failsOne, writes: failsMisconfiguredPod("etl-1")},
		{name: "its init container works", given: beside(ct.Init("fetch"), ct.Running("fetch", time.Minute)), want: failsOne, writes: failsMisconfiguredPod("etl-1")},
		{name: "another index works", given: busy.But(indexed), want: failsOne, writes: failsMisconfiguredPod("etl-1")},
		{name: "the Job's status does not count it yet", given: inJob(noSecret()).With(inJob(atWork("etl-2"))[0]), want: failsOne, writes: failsMisconfiguredPod("etl-1"), sweepOnly: true},
		{name: "it has its volumes and is pulling its image", want: "volume-source-missing: fail-job held by work",
			given: beside().But(ct.Each(func(p *corev1.Pod) {
				if p.Name == "etl-2" {
					p.Status.Conditions[0].Status = corev1.ConditionTrue
				}
			}))},
		{name: "one more failure would reach the backoff limit", given: busy.But(ct.Each(func(j *batchv1.Job) { j.Status.Failed = 6 })), want: held},
		{name: "counting the failures that the controller has not yet", want: held,
			given: busy.But(ct.Each(backoffLimit(1)), ct.Each(func(j *batchv1.Job) {
				j.Status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{Failed: []types.UID{"etl-0"}}
			}))},
		{name: "or the most failed indexes", given: busy.But(indexed, ct.Each(func(j *batchv1.Job) { j.Spec.MaxFailedIndexes = new(int32(0)) })), want: held},
		{name: "a pod failure policy would fail the Job", want: held, given: busy.But(ct.Each(func(j *batchv1.Job) {
			j.Spec.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
				Action: batchv1.PodFailurePolicyActionFailJob, OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: "ConfigIssue", Status: corev1.ConditionTrue}},
			}}}
		}))},
		{name: "of two stuck pods, only as many fail as the limit allows", want: failsOne + " | " + held, writes: failsMisconfiguredPod("etl-1"),
			given: parallel(noSecret(), ct.MissingSecret(ct.Pod("etl-2", 20*time.Minute), "db-login"), atWork("etl-3")).But(ct.Each(backoffLimit(1)))},
		{name: "a crash may be of one pod's input, where others succeeded", given: crashingJob(long).But(ct.Each(func(j *batchv1.Job) { j.Status.Succeeded = 3 })),
			want: "crash-loop: fail-pod", writes: failsPod},
	})
	t.Run("a hint finds the pod that the status does not count", func(t *testing.T) {
		w := newWorld(t, "", inJob(noSecret()).With(inJob(atWork("etl-2"))[0]))
		w.look(etl(0))
		assert.Equal(t, failsMisconfiguredPod("etl-1"), w.changes())
	})
}

func TestOnlyAJobWhoseWorkIsAllDoneIsCompleted(t *testing.T) {
	const completes, explained = "sidecar-outlives: complete-job", "sidecar-outlives: explained"
	done, completed := outlived(0, long, "istio-proxy"), endsJob(batchv1.JobSuccessCriteriaMet)
	sized := func(completions *int32, parallelism int32) ct.Scene {
		return inJob(done, func(j *batchv1.Job) { j.Spec.Completions, j.Spec.Parallelism = completions, &parallelism })
	}
	run(t, []row{
		{name: "a work queue of one", given: sized(nil, 1), want: completes, writes: completed},
		{name: "after earlier tries failed", given: inJob(done, func(j *batchv1.Job) { j.Status.Failed = 2 }), want: completes, writes: completed},
		{name: "three completions, one at a time", given: sized(new(int32(3)), 1), want: explained},
		{name: "a work queue of two", given: sized(nil, 2), want: explained},
		{name: "another pod of it runs", given: inJob(done).With(inJob(atWork("etl-2"), func(j *batchv1.Job) { j.Status.Active = 2 })...), want: explained},
		{name: "its pod is not failed for a sibling's sake", want: explained + " | volume-source-missing: fail-pod", writes: failsMisconfiguredPod("etl-2"),
			given: parallel(done, ct.MissingSecret(ct.Pod("etl-2", long), "db-login"))},
	})
}

func TestAJobThatIgnoresTheConditionGetsADeadline(t *testing.T) {
	for name, given := range map[string]ct.Scene{"a stuck pod": inJob(noSecret()), "no pod": ct.MissingAccount(ct.Job("etl", long), "loader")} {
		t.Run(name, func(t *testing.T) {
			eachWay(t, "", given, func(t *testing.T, w *world, pass func() *finding.Report) {
				pass()
				w.pass(5*time.Second, given)
				pass()
				require.Equal(t, []string{"patch Job/etl/status FailureTarget"}, w.Actions(), "the controller has a moment to react")
				for range 2 {
					w.pass(time.Minute, given)
					pass()
				}
				assert.Equal(t, []string{"patch Job/etl/status FailureTarget", "patch Job/etl deadline"}, w.Actions())
			})
		})
	}
	for name, test := range map[string]struct{ given, then ct.Scene }{
		"not one whose pod has started since": {inJob(noSecret()), inJob(atWork("etl-1"))[:1]},
		"not one whose work succeeded":        {inJob(outlived(0, long, "istio-proxy")), nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", test.given)
			w.sweep()
			w.Set(test.then...)
			w.pass(5*time.Minute, test.given)
			w.sweep()
			assert.Len(t, w.Actions(), 1)
		})
	}
}
