package cronjobs_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

const failing = "runs-failing: explained"

// nightly runs every ten minutes, and has started its run of Start.
func nightly(succeeded time.Duration) *batchv1.CronJob {
	cronJob := ct.CronJob("nightly", batchv1.AllowConcurrent)
	cronJob.Status = batchv1.CronJobStatus{LastScheduleTime: new(ct.Ago(0)), LastSuccessfulTime: new(ct.Ago(succeeded))}
	return cronJob
}

func ended(cronJob *batchv1.CronJob, name string, age time.Duration, how batchv1.JobConditionType) ct.Scene {
	job := ct.Job(name, age)
	job.Status.Conditions = []batchv1.JobCondition{{Type: how, Status: corev1.ConditionTrue, Reason: "BackoffLimitExceeded", LastTransitionTime: ct.Ago(age)}}
	return ct.Scene{cronJob, ct.Scene{job}.Under(cronJob)[0]}
}

func TestACronJobThatStartsNothing(t *testing.T) {
	const overQuota = `Error creating job: jobs.batch "nightly-1" is forbidden: exceeded quota: q, requested: count/jobs.batch=1, used: count/jobs.batch=0, limited: count/jobs.batch=0`
	late := nightly(55 * time.Minute)
	late.Status.LastScheduleTime = new(ct.Ago(time.Hour))
	scene := func(age time.Duration) ct.Scene {
		return ct.Scene{late, ct.Warning(late, "FailedCreate", overQuota, age, 0)}
	}
	rt.AroundGrace(t, 5*time.Minute, scene, rt.Row{Want: "jobs-refused: explained", Says: `ResourceQuota "q"`})
	silent := func(schedule string, ago time.Duration) ct.Scene {
		cronJob := nightly(ago)
		cronJob.Spec.Schedule, cronJob.Status.LastScheduleTime, cronJob.CreationTimestamp = schedule, new(ct.Ago(ago)), ct.Ago(ago)
		return ct.Scene{cronJob}
	}
	rt.Run(t, []rt.Row{
		{Name: "it is overdue in every time zone", Given: silent("0 * * * *", 48*time.Hour), Want: "runs-missed: explained", Says: "no Event says why"},
		{Name: "a daily run may be yet to come", Given: silent("0 3 * * *", 27*time.Hour)},
		{Name: "it has started a run since", Given: scene(rt.Long).With(nightly(time.Minute))},
		{Name: "it is suspended", Given: scene(rt.Long).But(ct.Each(func(c *batchv1.CronJob) { c.Spec.Suspend = new(true) }))},
		{Name: "it may only be in another time zone", Given: ct.Scene{late}},
		{Name: "it misses its starting deadline", Want: "runs-missed: explained", Says: "raise startingDeadlineSeconds",
			Given: ct.Scene{late, ct.Complaint(late, "MissSchedule", "Missed scheduled time to start a job")}},
	})
}

func TestRunsFailing(t *testing.T) {
	twice := ended(nightly(25*time.Minute), "run-2", 10*time.Minute, batchv1.JobFailed)
	once := ended(nightly(15*time.Minute), "run-2", 10*time.Minute, batchv1.JobFailed)
	removed := func(edit func(*batchv1.CronJob)) ct.Scene { return ct.Scene{nightly(time.Hour)}.But(ct.Each(edit)) }
	evidence := func(action finding.Action) ct.Scene {
		saved := fmt.Sprintf(`{"lastRemedy":{"at":%q,"action":%q,"cause":"container-config"}}`, ct.Ago(time.Minute).Format(time.RFC3339), action)
		return ct.Scene{nightly(15 * time.Minute)}.But(rt.Annotated("CronJob", wellknown.Evidence, saved))
	}
	rt.Run(t, []rt.Row{
		{Name: "twice, of which Kubernetes keeps one", Given: twice, Want: failing, Says: `Job "run-2" failed with BackoffLimitExceeded`},
		{Name: "its pod says how", Given: twice.With(rt.FailedPods("run-2", 1, time.Minute, twice[1])[0]), Want: failing, Says: "exit code 1"},
		{Name: "once after a suspension, as it would have kept more", Given: twice.But(ct.Each(func(c *batchv1.CronJob) { c.Spec.FailedJobsHistoryLimit = new(int32(3)) }))},
		{Name: "once", Given: once},
		{Name: "a run has succeeded since", Given: twice.With(ended(nightly(25*time.Minute), "run-3", 0, batchv1.JobComplete)...)},
		{Name: "it keeps no failed Job", Given: removed(func(c *batchv1.CronJob) { c.Spec.FailedJobsHistoryLimit = new(int32(0)) }), Want: failing},
		{Name: "it would have kept one", Given: removed(func(*batchv1.CronJob) {})},
		{Name: "its Jobs go before their success is seen", Given: removed(func(c *batchv1.CronJob) { c.Spec.JobTemplate.Spec.TTLSecondsAfterFinished = new(int32(0)) })},
		{Name: "unstick has failed a Job that has gone", Given: evidence(finding.FailJob), Want: failing, Says: "container-config"},
		{Name: "unstick has completed one", Given: evidence(finding.CompleteJob)},
	})
}

func TestEnforcingDoesNotHideTheFault(t *testing.T) {
	given := rt.InCronJob(rt.NoSecret(), batchv1.ForbidConcurrent)
	env := rt.NewEnv(t, "", given)
	require.Equal(t, "volume-source-missing: fail-job", rt.Verdicts(env.Sweep().Findings))

	env.Remove(given[0])
	ct.Change(env.Fake, ct.First[*batchv1.Job](given), func(job *batchv1.Job) { job.Status.Conditions[0].Type = batchv1.JobFailed })
	require.Equal(t, failing, rt.Verdicts(env.Sweep().Findings), "between two runs")

	env.Set(ct.MissingSecret(ct.Pod("next-1", 0), "db-login").Under(ct.Job("next", 0), ct.First[*batchv1.CronJob](given))...)
	require.Equal(t, "volume-source-missing: waiting | "+failing, rt.Verdicts(env.Sweep().Findings), "within the next run's grace")

	env.Remove(ct.Pod("next-1", 0))
	env.Advance(time.Minute)
	env.Set(ended(nightly(-time.Minute), "next", 0, batchv1.JobComplete)...)
	assert.Empty(t, env.Sweep().Findings, "after a success")
}
