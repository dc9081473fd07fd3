package reconcile_test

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
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestARemedyTakesAtMostSixteenCallsFromHintToWrite(t *testing.T) {
	scenes := rt.Remedies()
	delete(scenes, "delete-pod, of a pile")
	for name, given := range scenes {
		for company, others := range map[string]ct.Scene{"alone": nil, "among other stuck Jobs": rt.StuckJobs(20)} {
			t.Run(name+", "+company, func(t *testing.T) {
				env := rt.NewEnv(t, "", given.With(others...))
				env.Reconcile(given[0])
				calls, lastWrite := env.Calls(), -1
				for i, call := range calls {
					if call.IsAction() {
						lastWrite = i
					}
				}
				require.NotEmpty(t, env.Actions())
				require.NotEqual(t, -1, lastWrite)
				assert.LessOrEqual(t, lastWrite+1, 16, strings.Join(rt.Describe(calls), "\n"))
			})
		}
	}
}

func TestTheReadsOfASweepDoNotGrowWithPods(t *testing.T) {
	reads := func(n int) int {
		env := rt.NewEnv(t, "", rt.Many(n, func(name string) ct.Scene {
			return slices.Concat(
				rt.Working(name+"-well").Under(ct.Job(name+"-well", rt.Long), ct.CronJob(name+"-well", batchv1.ForbidConcurrent)),
				ct.MissingClaim(ct.Pod(name+"-claim", rt.Long), name).Under(ct.Job(name, rt.Long), ct.CronJob(name, batchv1.ForbidConcurrent)),
				ct.MissingImage(ct.Pod(name+"-web", rt.Long, rt.Always), "main", rt.Image).Under(ct.Deployment(name)...),
				ct.MissingSecret(ct.Pod(name+"-step", rt.Long), name).Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", name)),
				ct.MissingAccount(ct.Job(name+"-podless", rt.Long), name),
				rt.FailedPods(name, 5, time.Hour, ct.Job(name+"-pile", 5*time.Hour)))
		}).With(ct.Namespace(ct.Home, policy.Observe)))
		require.Len(t, env.Sweep().Findings, 6*n)
		return env.Reads()
	}
	assert.Equal(t, reads(6), reads(60))
}

func TestASpentBudgetCostsNoReads(t *testing.T) {
	reads := func(n int) int {
		env := rt.NewEnv(t, rt.BudgetOf(2), rt.StuckJobs(n))
		env.Sweep()
		require.Len(t, env.Actions(), 2)
		return env.Reads()
	}
	assert.Equal(t, reads(6), reads(60))
}

func TestAHintOfNoInterestCostsNoCall(t *testing.T) {
	env := rt.NewEnv(t, "", nil)
	starting := rt.HintOf(rt.ETL(0))
	starting.StartingSince = ct.Ago(time.Second).Time
	assert.False(t, env.Pipeline().Concerns(starting))
	assert.False(t, env.Pipeline().Concerns(rt.HintOf(ct.Deployment("web")[1])))
	assert.True(t, env.Pipeline().Concerns(rt.HintOf(rt.ETL(0))))
	env.Reconcile(ct.Deployment("web")[1])
	assert.Empty(t, env.Calls())
}
