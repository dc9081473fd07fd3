package owners_test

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
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestAJobIsFailedWhoeverMadeIt(t *testing.T) {
	stuck, job := rt.InJob(rt.NoSecret()), ct.Job("etl", rt.Long)
	rows := []rt.Row{
		{Name: "a CronJob", Given: rt.InCronJob(rt.NoSecret(), batchv1.AllowConcurrent), Writes: rt.FailsRun},
		{Name: "Prefect", Given: stuck.But(rt.Labelled("Job", "prefect.io/flow-run-id", "7"), ct.Each(rt.BackoffLimit(0)))},
		{Name: "Dagster", Given: stuck.But(rt.Labelled("Job", "dagster/run-id", "7"), ct.Each(rt.BackoffLimit(0)))},
		{Name: "Helm", Given: stuck.But(rt.Annotated("Job", "helm.sh/hook", "pre-upgrade"))},
		{Name: "Argo CD", Given: stuck.But(rt.Annotated("Job", "argocd.argoproj.io/hook", "PreSync"))},
		{Name: "Kueue, once it is admitted", Given: stuck.But(rt.Labelled("Job", "kueue.x-k8s.io/queue-name", "team"), ct.Each(func(j *batchv1.Job) { j.Spec.Suspend = new(false) }))},
		{Name: "the built-in controller, by name", Given: rt.InJob(rt.NoSecret(), func(j *batchv1.Job) { j.Spec.ManagedBy = new(batchv1.JobControllerName) })},
		{Name: "a JobSet", Given: rt.NoSecret().Under(job, ct.Custom("jobset.x-k8s.io/v1alpha2", "JobSet", "train"))},
		{Name: "a TrainJob", Given: rt.NoSecret().Under(job, ct.Custom("jobset.x-k8s.io/v1alpha2", "JobSet", "train"), ct.Custom("trainer.kubeflow.org/v1alpha1", "TrainJob", "train"))},
		{Name: "KEDA", Given: rt.NoSecret().Under(job, ct.Custom("keda.sh/v1alpha1", "ScaledJob", "consumer"))},
	}
	for i := range rows {
		rows[i].Want = "volume-source-missing: fail-job"
		if rows[i].Writes == nil {
			rows[i].Writes = rt.FailsJob("etl")
		}
	}
	rt.Run(t, rows)
}

func TestAFailedJobNamesTheCauseAndKeepsItsOtherConditions(t *testing.T) {
	resumed := batchv1.JobCondition{Type: batchv1.JobSuspended, Status: corev1.ConditionFalse}
	env := rt.NewEnv(t, "", rt.InJob(rt.NoSecret(), func(j *batchv1.Job) { j.Status.Conditions = []batchv1.JobCondition{resumed} }))
	env.Sweep()

	conditions := ct.Stored(env.Fake, ct.Job("etl", 0)).Status.Conditions
	require.Len(t, conditions, 2)
	verdict := conditions[1-slices.Index(conditions, resumed)]
	assert.Equal(t, corev1.ConditionTrue, verdict.Status)
	assert.Equal(t, "VolumeSourceMissing", verdict.Reason)
	assert.Contains(t, verdict.Message, `Secret "db-login"`)
}

func TestAJobIsNeverFailedWhileAnotherOfItsPodsRunsWork(t *testing.T) {
	const failsOne, held = "volume-source-missing: fail-pod", "volume-source-missing: fail-pod held by work"
	alsoStuck := func(name string) ct.Scene { return ct.MissingSecret(ct.Pod(name, rt.Long), "db-login") }
	beside := func(changes ...ct.PodChange) ct.Scene {
		return rt.Parallel(rt.NoSecret(), ct.Scene{ct.Pod("etl-2", time.Minute, changes...)})
	}
	busy := beside(ct.Running("main", time.Minute))
	indexed := ct.Each(func(j *batchv1.Job) {
		j.Spec.CompletionMode, j.Spec.BackoffLimitPerIndex, j.Spec.BackoffLimit = new(batchv1.IndexedCompletion), new(int32(1)), new(int32(1<<31-1))
	})
	rt.Run(t, []rt.Row{
		{Name: "every pod is stuck: one write", Given: rt.Parallel(rt.NoSecret(), alsoStuck("etl-2"), alsoStuck("etl-3")), Want: rt.Times(3, "volume-source-missing: fail-job"), Writes: rt.FailsJob("etl")},
		{Name: "every index is stuck", Given: rt.Parallel(rt.NoSecret(), alsoStuck("etl-2")).But(indexed, ct.Each(func(j *batchv1.Job) { j.Spec.BackoffLimitPerIndex = nil })), Want: rt.Times(2, "volume-source-missing: fail-job"), Writes: rt.FailsJob("etl")},
		{Name: "the other pod has finished, and is not yet counted", Given: beside(ct.Exited("main", 0, 0)), Want: "volume-source-missing: fail-job held by work"},
		{Name: "the pod at work is another Job's", Given: rt.InJob(rt.NoSecret()).With(rt.Working("other-1").Under(ct.Job("other", rt.Long))...), Want: "volume-source-missing: fail-job", Writes: rt.FailsJob("etl")},

		{Name: "the other pod works", Given: busy, Want: failsOne, Writes: rt.FailsMisconfiguredPod("etl-1")},
		{Name: "its init container works", Given: beside(ct.Init("fetch"), ct.Running("fetch", time.Minute)), Want: failsOne, Writes: rt.FailsMisconfiguredPod("etl-1")},
		{Name: "another index works", Given: busy.But(indexed), Want: failsOne, Writes: rt.FailsMisconfiguredPod("etl-1")},
		{Name: "the Job's status does not count it yet", Given: rt.InJob(rt.NoSecret()).With(rt.InJob(rt.Working("etl-2"))[0]), Want: failsOne, Writes: rt.FailsMisconfiguredPod("etl-1"), SweepOnly: true},
		{Name: "it has its volumes and is pulling its image", Want: "volume-source-missing: fail-job held by work",
			Given: beside().But(ct.Each(func(p *corev1.Pod) {
				if p.Name == "etl-2" {
					p.Status.Conditions[0].Status = corev1.ConditionTrue
				}
			}))},
		{Name: "one more failure would reach the backoff limit", Given: busy.But(ct.Each(func(j *batchv1.Job) { j.Status.Failed = 6 })), Want: held},
		{Name: "counting the failures that the controller has not yet", Want: held,
			Given: busy.But(ct.Each(rt.BackoffLimit(1)), ct.Each(func(j *batchv1.Job) {
				j.Status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{Failed: []types.UID{"etl-0"}}
			}))},
		{Name: "or the most failed indexes", Given: busy.But(indexed, ct.Each(func(j *batchv1.Job) { j.Spec.MaxFailedIndexes = new(int32(0)) })), Want: held},
		{Name: "a pod failure policy would fail the Job", Want: held, Given: busy.But(ct.Each(func(j *batchv1.Job) {
			j.Spec.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{
				Action: batchv1.PodFailurePolicyActionFailJob, OnPodConditions: []batchv1.PodFailurePolicyOnPodConditionsPattern{{Type: "ConfigIssue", Status: corev1.ConditionTrue}},
			}}}
		}))},
		{Name: "of two stuck pods, only as many fail as the limit allows", Want: failsOne + " | " + held, Writes: rt.FailsMisconfiguredPod("etl-1"),
			Given: rt.Parallel(rt.NoSecret(), ct.MissingSecret(ct.Pod("etl-2", 20*time.Minute), "db-login"), rt.Working("etl-3")).But(ct.Each(rt.BackoffLimit(1)))},
		{Name: "a crash may be of one pod's input, where others succeeded", Given: rt.CrashingJob(rt.Long).But(ct.Each(func(j *batchv1.Job) { j.Status.Succeeded = 3 })),
			Want: "crash-loop: fail-pod", Writes: rt.FailsPod},
	})
	t.Run("a hint finds the pod that the status does not count", func(t *testing.T) {
		env := rt.NewEnv(t, "", rt.InJob(rt.NoSecret()).With(rt.InJob(rt.Working("etl-2"))[0]))
		env.Reconcile(rt.ETL(0))
		assert.Equal(t, rt.FailsMisconfiguredPod("etl-1"), env.Changes())
	})
}

func TestOnlyAJobWhoseWorkIsAllDoneIsCompleted(t *testing.T) {
	const completes, explained = "sidecar-outlives: complete-job", "sidecar-outlives: explained"
	done, completed := rt.Outlived(0, rt.Long, "istio-proxy"), rt.EndsJob(batchv1.JobSuccessCriteriaMet)
	sized := func(completions *int32, parallelism int32) ct.Scene {
		return rt.InJob(done, func(j *batchv1.Job) { j.Spec.Completions, j.Spec.Parallelism = completions, &parallelism })
	}
	rt.Run(t, []rt.Row{
		{Name: "a work queue of one", Given: sized(nil, 1), Want: completes, Writes: completed},
		{Name: "after earlier tries failed", Given: rt.InJob(done, func(j *batchv1.Job) { j.Status.Failed = 2 }), Want: completes, Writes: completed},
		{Name: "three completions, one at a time", Given: sized(new(int32(3)), 1), Want: explained},
		{Name: "a work queue of two", Given: sized(nil, 2), Want: explained},
		{Name: "another pod of it runs", Given: rt.InJob(done).With(rt.InJob(rt.Working("etl-2"), func(j *batchv1.Job) { j.Status.Active = 2 })...), Want: explained},
		{Name: "its pod is not failed for a sibling's sake", Want: explained + " | volume-source-missing: fail-pod", Writes: rt.FailsMisconfiguredPod("etl-2"),
			Given: rt.Parallel(done, ct.MissingSecret(ct.Pod("etl-2", rt.Long), "db-login"))},
	})
}

func TestAJobThatIgnoresTheConditionGetsADeadline(t *testing.T) {
	for name, given := range map[string]ct.Scene{"a stuck pod": rt.InJob(rt.NoSecret()), "no pod": ct.MissingAccount(ct.Job("etl", rt.Long), "loader")} {
		t.Run(name, func(t *testing.T) {
			rt.BySweepAndHint(t, "", given, func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
				reconcile()
				env.AdvanceRepeating(5*time.Second, given)
				reconcile()
				require.Equal(t, []string{"patch Job/etl/status FailureTarget"}, env.Actions(), "the controller has a moment to react")
				for range 2 {
					env.AdvanceRepeating(time.Minute, given)
					reconcile()
				}
				assert.Equal(t, []string{"patch Job/etl/status FailureTarget", "patch Job/etl deadline"}, env.Actions())
			})
		})
	}
	for name, test := range map[string]struct{ given, then ct.Scene }{
		"not one whose pod has started since": {rt.InJob(rt.NoSecret()), rt.InJob(rt.Working("etl-1"))[:1]},
		"not one whose work succeeded":        {rt.InJob(rt.Outlived(0, rt.Long, "istio-proxy")), nil},
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", test.given)
			env.Sweep()
			env.Set(test.then...)
			env.AdvanceRepeating(5*time.Minute, test.given)
			env.Sweep()
			assert.Len(t, env.Actions(), 1)
		})
	}
}
