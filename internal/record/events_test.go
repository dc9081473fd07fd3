package record_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestAFindingIsAnnouncedOnceAndAgainWhenItsOutcomeChanges(t *testing.T) {
	given := rt.InCronJob(rt.NoSecret(), batchv1.ForbidConcurrent).With(ct.Namespace(ct.Home, policy.Observe))
	env := rt.NewEnv(t, "", given)
	for range 3 {
		env.Reconcile(rt.ETL(0))
		env.Sweep()
		env.AdvanceRepeating(10*time.Minute, given)
	}
	assert.Equal(t, []string{"create Event RemedyHeld on CronJob/nightly", "create Event RemedyHeld on Pod/etl-1"}, env.Events())
	assert.EqualValues(t, 1, env.Listener.Findings.Load())

	env.Forget()
	env.Set(ct.Namespace(ct.Home, policy.Enforce))
	env.Sweep()
	assert.Equal(t, []string{"create Event RemedyApplied on CronJob/nightly", "create Event RemedyApplied on Pod/etl-1"}, env.Events())
	assert.EqualValues(t, 1, env.Listener.Actions.Load())
}

func TestUnsticksOwnEventsCauseNoFurtherWrites(t *testing.T) {
	for name, given := range rt.Remedies() {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", given)
			env.Sweep()
			written := env.Writes()
			env.Forget()
			for _, write := range written {
				env.Reconcile(write.Object)
			}
			assert.Empty(t, rt.Describe(env.Writes()))
		})
	}
}

func TestManyStuckPodsOfOneWorkloadLeaveFewEvents(t *testing.T) {
	env := rt.NewEnv(t, "", rt.Many(50, func(name string) ct.Scene {
		return ct.MissingSecret(ct.Pod(name, rt.Long, rt.Always), "db-login").Under(ct.Deployment("web")...)
	}))
	for range 3 {
		assert.Len(t, env.Sweep().Findings, 50)
	}
	assert.Len(t, env.Events(), 6)
}

func TestAnActionIsToldEvenIfNoEventCanBeWritten(t *testing.T) {
	rt.BySweepAndHint(t, "", rt.InJob(rt.NoSecret()), func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
		env.Refuse("create Event", rt.ErrForbidden)
		reconcile()
		assert.Equal(t, rt.FailsJob("etl"), env.Changes())
		assert.EqualValues(t, 1, env.Listener.Actions.Load())
	})
}

func TestARefusedWriteIsReportedWithItsReason(t *testing.T) {
	rt.BySweepAndHint(t, "", rt.InJob(rt.NoSecret()), func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
		env.Refuse("patch Job", rt.ErrForbidden)
		remedy := reconcile().Findings[0].Remedy
		assert.Equal(t, finding.Failed, remedy.Status)
		assert.Contains(t, remedy.Reason, "no role allows it")
		assert.Contains(t, env.Events(), "create Event RemedyFailed on Job/etl")
		assert.Empty(t, env.Actions(), "no other remedy is tried in its place")
	})
}

func TestAnEventNamesItsCausesEntry(t *testing.T) {
	env := rt.NewEnv(t, "", rt.InJob(rt.NoSecret()).With(ct.Namespace(ct.Home, policy.Observe)))
	env.Sweep()
	var naming int
	for _, write := range env.Writes() {
		if event, ok := write.Object.(*corev1.Event); ok {
			assert.Contains(t, event.Message, ". Manual: docs/causes.md#volume-source-missing")
			naming++
		}
	}
	assert.Equal(t, 2, naming)
}
