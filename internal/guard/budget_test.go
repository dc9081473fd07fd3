package guard_test

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/unstick/unstick/internal/finding"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestTheBudgetAllowsFiftyActionsInTenMinutes(t *testing.T) {
	given := rt.StuckJobs(60)
	env := rt.NewEnv(t, "", given)
	// The Job controller removes the pods of a Job that is failed.
	env.After(func(c ct.Call) error {
		if c.IsAction() {
			env.Remove(ct.Pod(c.Name+"-1", 0))
		}
		return nil
	})

	assert.Equal(t, 10, strings.Count(rt.Verdicts(env.Sweep().Findings), "held by budget"))
	assert.Len(t, env.Actions(), 50)

	env.AdvanceRepeating(10*time.Minute-time.Second, given)
	env.Sweep()
	assert.Len(t, env.Actions(), 50)

	env.AdvanceRepeating(time.Second, given)
	env.Sweep()
	assert.Len(t, env.Actions(), 60)
}

func TestTheBudgetGoesToBlockedCronJobsAndThenToWorkloadsInTurn(t *testing.T) {
	crowd := rt.Many(10, func(name string) ct.Scene {
		return ct.MissingSecret(ct.Pod(name+"-1", time.Hour), "db-login").Under(ct.Job(name, time.Hour), ct.CronJob("crowd", batchv1.AllowConcurrent))
	})
	given := crowd.With(rt.StuckJob("single", 6*time.Minute)...).With(rt.InCronJob(ct.MissingSecret(rt.ETL(20*time.Minute), "api-token"), batchv1.ForbidConcurrent)...)
	// Workloads come in a shuffled order, which must not matter.
	for range 10 {
		env := rt.NewEnv(t, rt.BudgetOf(3), given)
		env.Sweep()
		require.Len(t, rt.Lasting(env.Actions()), 3)
		assert.Equal(t, rt.FailsJob("etl")[1], rt.Lasting(env.Actions())[0])
		assert.Contains(t, env.Actions(), rt.FailsJob("single")[1])
	}
}

func TestNoReservationNoAction(t *testing.T) {
	damaged := &coordinationv1.Lease{ObjectMeta: ct.Meta("Lease", "unstick-budget", time.Hour)}
	damaged.Annotations[wellknown.Reservations] = "[{"
	rt.Run(t, []rt.Row{
		{Name: "a budget of nothing", Policy: rt.BudgetOf(0), Given: rt.InJob(rt.NoSecret()), Want: "volume-source-missing: fail-job held by budget"},
		{Name: "a damaged Lease", Given: rt.InJob(rt.NoSecret()).With(damaged), Want: "volume-source-missing: fail-job held by unknown", Says: "deleting the Lease", SweepOnly: true},
	})
	rt.BySweepAndHint(t, "", rt.InJob(rt.NoSecret()), func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
		env.Refuse(rt.Reserve, rt.ErrForbidden)
		assert.Equal(t, "volume-source-missing: fail-job held by unknown", rt.Verdicts(reconcile().Findings))
		assert.Empty(t, env.Changes())
	})
}

func TestAReplicaThatLosesTheRaceForTheLastReservationDoesNotAct(t *testing.T) {
	for name, earlier := range map[string]int{"to create the Lease": 0, "to update it": 1} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, rt.BudgetOf(earlier+1), rt.StuckJobs(earlier).With(rt.StuckJob("slow", rt.Long)...).With(rt.StuckJob("quick", rt.Long)...))
			env.Reconcile(ct.Pod("job-00-1", 0))
			env.Forget()
			env.JustBefore(rt.Reserve, func() { env.Reconcile(ct.Pod("quick-1", 0)) })

			assert.Equal(t, "volume-source-missing: fail-job held by budget", rt.Verdicts(env.Reconcile(ct.Pod("slow-1", 0)).Findings))
			assert.Equal(t, rt.FailsJob("quick"), env.Changes())
		})
	}
}

func TestRacingReplicasShareOneBudgetAndActOnEachWorkloadOnce(t *testing.T) {
	given := rt.StuckJobs(30)
	env := rt.NewEnv(t, rt.BudgetOf(20), given)
	var replicas sync.WaitGroup
	for range 2 {
		replica := env.Pipeline()
		replicas.Go(func() { replica.Sweep(env.Context(), ct.Home) })
		replicas.Go(func() {
			for _, obj := range given {
				replica.Look(env.Context(), rt.HintOf(obj))
			}
		})
	}
	replicas.Wait()

	assert.Len(t, env.Actions(), 20)
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(env.Actions()))), 20)
	assert.EqualValues(t, 20, env.Listener.Actions.Load())
}

func TestAReplicaThatIsOvertakenAtAnyCallDoesNotActAgain(t *testing.T) {
	for name, given := range rt.Remedies() {
		t.Run(name, func(t *testing.T) {
			rt.EachCall(t, given, func(ct.Call) bool { return true }, func(t *testing.T, env *rt.Env, alone *rt.Env, at int, reconcile func()) {
				var calls atomic.Int32
				env.Before(func(ct.Call) error {
					if int(calls.Add(1)) == at+1 {
						env.Sweep()
					}
					return nil
				})
				reconcile()
				assert.ElementsMatch(t, rt.Lasting(alone.Changes()), rt.Lasting(env.Changes()))
			})
		})
	}
}
