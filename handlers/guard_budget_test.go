package handlers_test

import (
	"fmt"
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
	"github.com/unstick/unstick/internal/wellknown"
)

func budgetOf(actions int) string { return fmt.Sprintf("guards: {budget: {actions: %d}}", actions) }

func stuckJobs(n int) ct.Scene {
	return many(n, func(name string) ct.Scene { return stuckJob(name, long) })
}

func TestTheBudgetAllowsFiftyActionsInTenMinutes(t *testing.T) {
	given := stuckJobs(60)
	w := newWorld(t, "", given)
	// The Job controller removes the pods of a Job that is failed.
	w.After(func(c ct.Call) error {
		if c.IsAction() {
			w.Remove(ct.Pod(c.Name+"-1", 0))
		}
		return nil
	})

	assert.Equal(t, 10, strings.Count(verdicts(w.sweep().Findings), "held by budget"))
	assert.Len(t, w.Actions(), 50)

	w.pass(10*time.Minute-time.Second, given)
	w.sweep()
	assert.Len(t, w.Actions(), 50)

	w.pass(time.Second, given)
	w.sweep()
	assert.Len(t, w.Actions(), 60)
}

func TestTheBudgetGoesToBlockedCronJobsAndThenToWorkloadsInTurn(t *testing.T) {
	crowd := many(10, func(name string) ct.Scene {
		return ct.MissingSecret(ct.Pod(name+"-1", time.Hour), "db-login").Under(ct.Job(name, time.Hour), ct.CronJob("crowd", batchv1.AllowConcurrent))
	})
	given := crowd.With(stuckJob("single", 6*time.Minute)...).With(inCronJob(ct.MissingSecret(etl(20*time.Minute), "api-token"), batchv1.ForbidConcurrent)...)
	// Workloads come in a shuffled order, which must not matter.
	for range 10 {
		w := newWorld(t, budgetOf(3), given)
		w.sweep()
		require.Len(t, w.Actions(), 3)
		assert.Equal(t, failsJob("etl")[1], w.Actions()[0])
		assert.Contains(t, w.Actions(), failsJob("single")[1])
	}
}

func TestNoReservationNoAction(t *testing.T) {
	damaged := &coordinationv1.Lease{ObjectMeta: ct.Meta("Lease", "unstick-budget", time.Hour)}
	damaged.Annotations[wellknown.Reservations] = "[{"
	run(t, []row{
		{name: "a budget of nothing", policy: budgetOf(0), given: inJob(noSecret()), want: "volume-source-missing: fail-job held by budget"},
		{name: "a damaged Lease", given: inJob(noSecret()).With(damaged), want: "volume-source-missing: fail-job held by unknown", says: "deleting the Lease", sweepOnly: true},
	})
	eachWay(t, "", inJob(noSecret()), func(t *testing.T, w *world, pass func() *finding.Report) {
		w.refuse("put Lease", errForbidden)
		assert.Equal(t, "volume-source-missing: fail-job held by unknown", verdicts(pass().Findings))
		assert.Empty(t, w.changes())
	})
}

func TestAReplicaThatLosesTheRaceForTheLastPlaceDoesNotAct(t *testing.T) {
	for name, earlier := range map[string]int{"to create the Lease": 0, "to update it": 1} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, budgetOf(earlier+1), stuckJobs(earlier).With(stuckJob("slow", long)...).With(stuckJob("quick", long)...))
			w.look(ct.Pod("job-00-1", 0))
			w.Forget()
			w.justBefore("put Lease", func() { w.look(ct.Pod("quick-1", 0)) })

			assert.Equal(t, "volume-source-missing: fail-job held by budget", verdicts(w.look(ct.Pod("slow-1", 0)).Findings))
			assert.Equal(t, failsJob("quick"), w.changes())
		})
	}
}

func TestRacingReplicasShareOneBudgetAndActOnEachWorkloadOnce(t *testing.T) {
	given := stuckJobs(30)
	w := newWorld(t, budgetOf(20), given)
	var replicas sync.WaitGroup
	for range 2 {
		replica := w.pipeline()
		replicas.Go(func() { replica.Sweep(w.context(), ct.Home) })
		replicas.Go(func() {
			for _, obj := range given {
				replica.Look(w.context(), hintOf(obj))
			}
		})
	}
	replicas.Wait()

	assert.Len(t, w.Actions(), 20)
	assert.Len(t, slices.Compact(slices.Sorted(slices.Values(w.Actions()))), 20)
	assert.EqualValues(t, 20, w.heard.acted.Load())
}

func TestAReplicaThatIsOvertakenAtAnyCallDoesNotActAgain(t *testing.T) {
	for name, given := range remedies() {
		t.Run(name, func(t *testing.T) {
			eachCall(t, given, func(ct.Call) bool { return true }, func(t *testing.T, w *world, alone *world, at int, pass func()) {
				var calls atomic.Int32
				w.Before(func(ct.Call) error {
					if int(calls.Add(1)) == at+1 {
						w.sweep()
					}
					return nil
				})
				pass()
				assert.ElementsMatch(t, lasting(alone.changes()), lasting(w.changes()))
			})
		})
	}
}
