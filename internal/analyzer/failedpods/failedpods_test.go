package failedpods_test

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestFailedPile(t *testing.T) {
	const deletes = "failed-pile: delete-pod"
	job, cron := ct.Job("etl", 5*time.Hour), ct.CronJob("nightly", batchv1.AllowConcurrent)
	rt.AroundGrace(t, 15*time.Minute, func(age time.Duration) ct.Scene { return rt.FailedPods("etl", 4, age-3*time.Second, job) }, rt.Row{Want: deletes, Writes: rt.DeletesFailedPods("Job/etl", "etl-3"), SweepOnly: true})

	pile := rt.FailedPods("etl", 6, time.Hour, job)
	oldest := func(change ct.PodChange) ct.Scene {
		return pile.But(ct.Each(func(p *corev1.Pod) {
			if p.Name == "etl-5" {
				change(p)
			}
		}))
	}
	allButOldest := rt.DeletesFailedPods("Job/etl", "etl-3", "etl-4")
	twoRuns := rt.FailedPods("new", 4, time.Hour, ct.Job("new", 5*time.Hour), cron).With(rt.FailedPods("old", 3, 2*time.Hour, ct.Job("old", 5*time.Hour), cron)...)
	workflow := ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl")
	// The history limit keeps the pods of a CronJob that fails every minute younger than the grace.
	chronic := rt.FailedPods("etl", 4, 2*time.Minute, job, cron).With(ct.Normal(cron, "SawCompletedJob", "Saw completed job: nightly-1, condition: Failed", rt.Long))
	rows := []rt.Row{
		{Name: "the newest three stay", Given: pile, Want: deletes, Writes: rt.DeletesFailedPods("Job/etl", "etl-3", "etl-4", "etl-5")},
		{Name: "the policy says how many", Policy: "piles: {keep: 5}", Given: pile, Want: deletes, Writes: rt.DeletesFailedPods("Job/etl", "etl-5")},
		{Name: "the newest of each Job stays", Given: twoRuns, Want: deletes, Writes: rt.DeletesFailedPods("CronJob/nightly", "new-3", "old-1", "old-2")},
		{Name: "the newest of each distinct failure stays", Given: oldest(ct.Exited("main", 137, 2*time.Hour)), Want: deletes, Writes: allButOldest},
		{Name: "a pod that its Job has not counted stays", Given: oldest(func(p *corev1.Pod) { p.Finalizers = []string{batchv1.JobTrackingFinalizer} }), Want: deletes, Writes: allButOldest},
		{Name: "a pod that has opted out stays", Given: oldest(ct.Label(wellknown.Ignore, "true")), Want: deletes, Writes: allButOldest},
		{Name: "the pods of a Job that has opted out stay", Want: deletes, Writes: rt.DeletesFailedPods("CronJob/nightly", "new-3"),
			Given: twoRuns.But(ct.Each(func(j *batchv1.Job) { j.Annotations[wellknown.Ignore] = strconv.FormatBool(j.Name == "old") }))},
		{Name: "running and succeeded pods stay", Want: deletes, Writes: rt.DeletesFailedPods("Job/etl", "etl-3", "etl-4", "etl-5"),
			Given: pile.With(rt.InJob(rt.Working("running"))[0], rt.InJob(ct.Scene{ct.Pod("done", 5*time.Hour, ct.Exited("main", 0, 4*time.Hour))})[0])},
		{Name: "under a Deployment", Given: rt.FailedPods("web", 4, time.Hour, ct.Deployment("web")...), Want: deletes, Writes: rt.DeletesFailedPods("Deployment/web", "web-3")},
		{Name: "ownerless pods on opt-in", Policy: "piles: {ownerless: true}", Given: rt.FailedPods("etl", 4, time.Hour), Want: deletes, Writes: rt.DeletesFailedPods("", "etl-3")},
		{Name: "an engine's pods on opt-in", Policy: "piles: {engines: true}", Given: rt.FailedPods("etl", 4, time.Hour, workflow), Want: deletes, Writes: rt.DeletesFailedPods("", "etl-3")},
		{Name: "young pods of a CronJob that has failed for long", Given: chronic, Want: deletes, Writes: rt.DeletesFailedPods("CronJob/nightly", "etl-3")},

		{Name: "not if it has succeeded since", Given: chronic.But(ct.Each(func(c *batchv1.CronJob) { c.Status.LastSuccessfulTime = new(ct.Ago(5 * time.Minute)) })), Want: "failed-pile: waiting"},
		{Name: "three are no pile", Given: rt.FailedPods("etl", 3, time.Hour, job)},
		{Name: "nor are three each of two workloads", Given: rt.FailedPods("etl", 3, time.Hour, job).With(rt.FailedPods("other", 3, time.Hour, ct.Job("other", 5*time.Hour))...)},
		{Name: "ownerless pods are only reported", Given: rt.FailedPods("etl", 6, time.Hour), Want: "failed-pile: explained"},
		{Name: "an engine reads its own pods", Given: rt.FailedPods("etl", 6, time.Hour, workflow)},
		{Name: "Airflow does too", Given: rt.FailedPods("etl", 6, time.Hour).But(rt.OnPods(rt.Worker))},
		{Name: "an unknown owner may", Given: rt.FailedPods("etl", 6, time.Hour, job, ct.Custom("example.com/v1", "Backup", "etl")), Want: "failed-pile: explained"},
		{Name: "the workload has opted out", Given: pile.But(rt.Annotated("Job", wellknown.Ignore, "true")), Want: deletes + " held by opt-out"},
		{Name: "the workload asks for a longer grace", Given: pile.But(rt.Annotated("Job", wellknown.Grace, "24h")), Want: "failed-pile: waiting"},
		{Name: "its pods ask for a longer grace", Given: pile.But(rt.Annotated("Pod", wellknown.Grace, "24h")), Want: "failed-pile: waiting"},
		{Name: "the Jobs of a CronJob ask for a longer grace", Given: twoRuns.But(rt.Annotated("Job", wellknown.Grace, "24h")), Want: "failed-pile: waiting"},
	}
	for i := range rows {
		rows[i].SweepOnly = true
	}
	rt.Run(t, rows)
}

// The bubble's clock lets the deletions keep their pace without taking that long.
func TestAPileOf8000GoesInTwoSweepsOutsideTheBudget(t *testing.T) {
	cron := ct.CronJob("nightly", batchv1.AllowConcurrent)
	pile := rt.Many(8, func(name string) ct.Scene {
		return rt.FailedPods(name, 1000, time.Hour, ct.Job(name, 5*time.Hour), cron)
	})
	synctest.Test(t, func(t *testing.T) {
		env := rt.NewEnv(t, rt.BudgetOf(1), pile)
		sweep := func() *finding.Report {
			ctx, cancel := context.WithTimeout(env.Context(), 20*time.Second)
			defer cancel()
			return env.Pipeline().Sweep(ctx, ct.Home)
		}

		first := sweep()
		require.Equal(t, "failed-pile: delete-pod", rt.Verdicts(first.Findings))
		assert.Equal(t, 8000, first.Findings[0].Pods)
		assert.True(t, first.Unfinished)
		assert.False(t, sweep().Unfinished)

		assert.NotContains(t, env.Changes(), rt.Reserve)
		assert.Len(t, env.Events(), 2)
		assert.Less(t, env.Reads(), 50)
		left, err := env.List(t.Context(), kube.Pods, kube.Query{})
		require.NoError(t, err)
		assert.Len(t, left, 8, "the newest of each Job stays")
	})
}
