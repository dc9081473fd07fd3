package handlers_test

import (
	"context"
	"fmt"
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
	"github.com/unstick/unstick/internal/wellknown"
)

// failures returns n Failed pods under some owners. The newest is number 0 and ended so long ago; the others a second apart.
func failures(prefix string, n int, ago time.Duration, owners ...kube.Object) (all ct.Scene) {
	for i := range n {
		all = append(all, ct.Scene{ct.Pod(fmt.Sprintf("%s-%d", prefix, i), 5*time.Hour, ct.Exited("main", 1, ago+time.Duration(i)*time.Second))}.Under(owners...)...)
	}
	return ct.Scene{}.With(all...)
}

func thins(owner string, pods ...string) []string {
	var writes []string
	if owner != "" {
		writes = append(writes, "patch "+owner+"/status evidence")
	}
	for _, pod := range pods {
		writes = append(writes, "delete Pod/"+pod)
	}
	return writes
}

func TestFailedPile(t *testing.T) {
	const deletes = "failed-pile: delete-pod"
	job, cron := ct.Job("etl", 5*time.Hour), ct.CronJob("nightly", batchv1.AllowConcurrent)
	aroundGrace(t, 15*time.Minute, func(age time.Duration) ct.Scene { return failures("etl", 4, age-3*time.Second, job) }, row{want: deletes, writes: thins("Job/etl", "etl-3"), sweepOnly: true})

	pile := failures("etl", 6, time.Hour, job)
	oldest := func(change ct.PodChange) ct.Scene {
		return pile.But(ct.Each(func(p *corev1.Pod) {
			if p.Name == "etl-5" {
				change(p)
			}
		}))
	}
	allButOldest := thins("Job/etl", "etl-3", "etl-4")
	twoRuns := failures("new", 4, time.Hour, ct.Job("new", 5*time.Hour), cron).With(failures("old", 3, 2*time.Hour, ct.Job("old", 5*time.Hour), cron)...)
	workflow := ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl")
	// The history limit keeps the pods of a CronJob that fails every minute younger than the grace.
	chronic := failures("etl", 4, 2*time.Minute, job, cron).With(ct.Normal(cron, "SawCompletedJob", "Saw completed job: nightly-1, condition: Failed", long))
	rows := []row{
		{name: "the newest three stay", given: pile, want: deletes, writes: thins("Job/etl", "etl-3", "etl-4", "etl-5")},
		{name: "the policy says how many", policy: "piles: {keep: 5}", given: pile, want: deletes, writes: thins("Job/etl", "etl-5")},
		{name: "the newest of each Job stays", given: twoRuns, want: deletes, writes: thins("CronJob/nightly", "new-3", "old-1", "old-2")},
		{name: "the newest of each distinct failure stays", given: oldest(ct.Exited("main", 137, 2*time.Hour)), want: deletes, writes: allButOldest},
		{name: "a pod that its Job has not counted stays", given: oldest(func(p *corev1.Pod) { p.Finalizers = []string{batchv1.JobTrackingFinalizer} }), want: deletes, writes: allButOldest},
		{name: "a pod that has opted out stays", given: oldest(ct.Label(wellknown.Ignore, "true")), want: deletes, writes: allButOldest},
		{name: "the pods of a Job that has opted out stay", want: deletes, writes: thins("CronJob/nightly", "new-3"),
			given: twoRuns.But(ct.Each(func(j *batchv1.Job) { j.Annotations[wellknown.Ignore] = strconv.FormatBool(j.Name == "old") }))},
		{name: "running and succeeded pods stay", want: deletes, writes: thins("Job/etl", "etl-3", "etl-4", "etl-5"),
			given: pile.With(inJob(atWork("running"))[0], inJob(ct.Scene{ct.Pod("done", 5*time.Hour, ct.Exited("main", 0, 4*time.Hour))})[0])},
		{name: "under a Deployment", given: failures("web", 4, time.Hour, ct.Deployment("web")...), want: deletes, writes: thins("Deployment/web", "web-3")},
		{name: "ownerless pods on opt-in", policy: "piles: {ownerless: true}", given: failures("etl", 4, time.Hour), want: deletes, writes: thins("", "etl-3")},
		{name: "an engine's pods on opt-in", policy: "piles: {engines: true}", given: failures("etl", 4, time.Hour, workflow), want: deletes, writes: thins("", "etl-3")},
		{name: "young pods of a CronJob that has failed for long", given: chronic, want: deletes, writes: thins("CronJob/nightly", "etl-3")},

		{name: "not if it has succeeded since", given: chronic.But(ct.Each(func(c *batchv1.CronJob) { c.Status.LastSuccessfulTime = new(ct.Ago(5 * time.Minute)) })), want: "failed-pile: waiting"},
		{name: "three are no pile", given: failures("etl", 3, time.Hour, job)},
		{name: "nor are three each of two workloads", given: failures("etl", 3, time.Hour, job).With(failures("other", 3, time.Hour, ct.Job("other", 5*time.Hour))...)},
		{name: "ownerless pods are only reported", given: failures("etl", 6, time.Hour), want: "failed-pile: explained"},
		{name: "an engine reads its own pods", given: failures("etl", 6, time.Hour, workflow)},
		{name: "Airflow does too", given: failures("etl", 6, time.Hour).But(onPods(worker))},
		{name: "an unknown owner may", given: failures("etl", 6, time.Hour, job, ct.Custom("example.com/v1", "Backup", "etl")), want: "failed-pile: explained"},
		{name: "the workload has opted out", given: pile.But(annotated("Job", wellknown.Ignore, "true")), want: deletes + " held by opt-out"},
		{name: "the workload asks for a longer grace", given: pile.But(annotated("Job", wellknown.Grace, "24h")), want: "failed-pile: waiting"},
		{name: "its pods ask for a longer grace", given: pile.But(annotated("Pod", wellknown.Grace, "24h")), want: "failed-pile: waiting"},
		{name: "the Jobs of a CronJob ask for a longer grace", given: twoRuns.But(annotated("Job", wellknown.Grace, "24h")), want: "failed-pile: waiting"},
	}
	for i := range rows {
		rows[i].sweepOnly = true
	}
	run(t, rows)
}

// The bubble's clock lets the deletions keep their pace without taking that long.
func TestAPileOf8000GoesInTwoSweepsOutsideTheBudget(t *testing.T) {
	cron := ct.CronJob("nightly", batchv1.AllowConcurrent)
	pile := many(8, func(name string) ct.Scene { return failures(name, 1000, time.Hour, ct.Job(name, 5*time.Hour), cron) })
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, budgetOf(1), pile)
		sweep := func() *finding.Report {
			ctx, cancel := context.WithTimeout(w.context(), 20*time.Second)
			defer cancel()
			return w.pipeline().Sweep(ctx, ct.Home)
		}

		first := sweep()
		require.Equal(t, "failed-pile: delete-pod", verdicts(first.Findings))
		assert.Equal(t, 8000, first.Findings[0].Pods)
		assert.True(t, first.Unfinished)
		assert.False(t, sweep().Unfinished)

		assert.NotContains(t, w.changes(), reserve)
		assert.Len(t, w.events(), 2)
		assert.Less(t, w.Reads(), 50)
		left, err := w.List(t.Context(), kube.Pods, kube.Query{})
		require.NoError(t, err)
		assert.Len(t, left, 8, "the newest of each Job stays")
	})
}
