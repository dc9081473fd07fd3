package remediate_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/unstick/unstick/internal/finding"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestARemedyThatHasItsPlaceInTheBudgetIsFinishedPastTheDeadline(t *testing.T) {
	given, writes := rt.NoSecret(rt.Worker), rt.FailsMisconfiguredPod("etl-1")
	ways := map[string]func(context.Context, *rt.Env) *finding.Report{
		"sweep": func(ctx context.Context, env *rt.Env) *finding.Report { return env.Pipeline().Sweep(ctx, ct.Home) },
		"hint": func(ctx context.Context, env *rt.Env) *finding.Report {
			return env.Pipeline().Look(ctx, rt.HintOf(given[0]))
		},
	}
	// The deadline passes while the last of so many writes is in flight.
	for name, before := range map[string]int{"during the Lease's PUT": 1, "between the two patches": 2, "after the last": 3} {
		for way, reconcile := range ways {
			t.Run(name+"/"+way, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					env := rt.NewEnv(t, "", given)
					ctx, cancel := context.WithTimeout(env.Context(), time.Second)
					defer cancel()
					env.After(func(c ct.Call) error {
						if c.String() == writes[before-1] {
							<-ctx.Done()
						}
						return nil
					})
					report := reconcile(ctx, env)
					assert.Equal(t, writes, env.Changes())
					assert.Equal(t, []string{"create Event RemedyApplied on Pod/etl-1"}, env.Events())
					assert.EqualValues(t, 1, env.Listener.Actions.Load())
					assert.NotContains(t, rt.Verdicts(report.Findings), "failed")
				})
			})
		}
	}
}

func TestNoRemedyBeginsPastTheDeadline(t *testing.T) {
	env := rt.NewEnv(t, "", rt.NoSecret(rt.Worker))
	ctx, cancel := context.WithCancel(env.Context())
	env.JustBefore("get Lease", cancel)
	assert.NotContains(t, rt.Verdicts(env.Pipeline().Sweep(ctx, ct.Home).Findings), "failed")
	assert.Empty(t, env.Writes())
	assert.Zero(t, env.Listener.Actions.Load())
}

func TestRunningOutOfTimeAmongFailedPodsIsNoFailedRemedy(t *testing.T) {
	for name, pods := range map[string]int{"one pod to delete": 4, "several": 6} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", rt.FailedPods("etl", pods, time.Hour, ct.Job("etl", 5*time.Hour)))
			ctx, cancel := context.WithCancel(env.Context())
			defer cancel()
			// The time ends while the evidence is being saved.
			env.After(func(c ct.Call) error {
				if c.IsAction() {
					cancel()
				}
				return nil
			})
			report := env.Pipeline().Sweep(ctx, ct.Home)
			assert.Equal(t, "failed-pile: delete-pod", rt.Verdicts(report.Findings))
			assert.True(t, report.Unfinished)
			assert.Equal(t, rt.DeletesFailedPods("Job/etl"), env.Changes())
			assert.Empty(t, env.Events())
			assert.Zero(t, env.Listener.Actions.Load())
		})
	}
}
