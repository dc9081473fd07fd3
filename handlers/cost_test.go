package handlers_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
)

func TestARemedyTakesAtMostTwelveCallsFromHintToWrite(t *testing.T) {
	scenes := remedies()
	delete(scenes, "delete-pod, of a pile")
	for name, given := range scenes {
		for company, others := range map[string]ct.Scene{"alone": nil, "among other stuck Jobs": stuckJobs(20)} {
			t.Run(name+", "+company, func(t *testing.T) {
				w := newWorld(t, "", given.With(others...))
				w.look(given[0])
				require.NotEmpty(t, w.Actions())
				assert.LessOrEqual(t, slices.IndexFunc(w.Calls(), func(c ct.Call) bool { return c.Verb == ct.Create }), 12, strings.Join(describe(w.Calls()), "\n"))
			})
		}
	}
}

func TestTheReadsOfASweepDoNotGrowWithPods(t *testing.T) {
	reads := func(n int) int {
		w := newWorld(t, "", many(n, func(name string) ct.Scene {
			return slices.Concat(
				atWork(name+"-well").Under(ct.Job(name+"-well", long), ct.CronJob(name+"-well", batchv1.ForbidConcurrent)),
				ct.MissingClaim(ct.Pod(name+"-claim", long), name).Under(ct.Job(name, long), ct.CronJob(name, batchv1.ForbidConcurrent)),
				ct.MissingImage(ct.Pod(name+"-web", long, always), "main", image).Under(ct.Deployment(name)...),
				ct.MissingSecret(ct.Pod(name+"-step", long), name).Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", name)),
				ct.MissingAccount(ct.Job(name+"-podless", long), name),
				failures(name, 5, time.Hour, ct.Job(name+"-pile", 5*time.Hour)))
		}).With(ct.Namespace(ct.Home, policy.Observe)))
		require.Len(t, w.sweep().Findings, 6*n)
		return w.Reads()
	}
	assert.Equal(t, reads(6), reads(60))
}

func TestASpentBudgetCostsNoReads(t *testing.T) {
	reads := func(n int) int {
		w := newWorld(t, budgetOf(2), stuckJobs(n))
		w.sweep()
		require.Len(t, w.Actions(), 2)
		return w.Reads()
	}
	assert.Equal(t, reads(6), reads(60))
}

func TestAHintOfNoInterestCostsNoCall(t *testing.T) {
	w := newWorld(t, "", nil)
	starting := hintOf(etl(0))
	starting.StartingSince = ct.Ago(time.Second).Time
	assert.False(t, w.pipeline().Concerns(starting))
	assert.False(t, w.pipeline().Concerns(hintOf(ct.CronJob("nightly", ""))))
	assert.True(t, w.pipeline().Concerns(hintOf(etl(0))))
	w.look(ct.CronJob("nightly", ""))
	assert.Empty(t, w.Calls())
}
