package reconcile_test

import (
	"testing"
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

func TestWhatChangesBetweenTheReadAndTheWriteIsEvaluatedAgain(t *testing.T) {
	type change func(*rt.Env)
	pod := func(edit func(*corev1.Pod)) change { return func(env *rt.Env) { ct.Change(env.Fake, rt.ETL(0), edit) } }
	job := func(edit func(*batchv1.Job)) change {
		return func(env *rt.Env) { ct.Change(env.Fake, ct.Job("etl", 0), edit) }
	}
	var (
		heals    = pod(func(p *corev1.Pod) { ct.Update(p, ct.Running("main", 0)) })
		replaced = pod(func(p *corev1.Pod) { p.UID, p.CreationTimestamp = "successor", ct.Ago(0) })
		goes     = func(env *rt.Env) { env.Remove(rt.ETL(0)) }
		touched  = pod(func(p *corev1.Pod) { p.Labels["seen"] = "true" })
		placed   = func(env *rt.Env) { env.Set(rt.ETL(0)) }
	)
	const reserving = rt.Reserve
	bare, owned, member := rt.NoSecret(), rt.InJob(rt.NoSecret()), rt.BlockedRollout(rt.BrokenReplica("etl-1", rt.Long), rt.Working("etl-0"))
	for _, test := range []struct {
		name, before string
		given        ct.Scene
		change       change
		want         []string
	}{
		{"a pod is merely touched", "patch Pod", bare, touched, rt.FailsMisconfiguredPod("etl-1")[1:]},
		{"a pod heals", "patch Pod", bare, heals, nil},
		{"a pod is replaced", "patch Pod", bare, replaced, nil},
		{"a pod goes", "patch Pod", bare, goes, nil},
		{"a pod opts out", "patch Pod", bare, pod(ct.Label(wellknown.Ignore, "true")), nil},
		{"a pod heals between the two writes", "patch Pod/etl-1 deadline", bare, heals, []string{"patch Pod/etl-1/status ConfigIssue"}},
		{"a pod gets its node", "patch Pod", ct.MissingClaim(rt.ETL(rt.Long), "data"), placed, nil},

		{"a Job is merely touched", "patch Job", owned, job(func(j *batchv1.Job) { j.Labels["seen"] = "true" }), rt.FailsJob("etl")[1:]},
		{"a Job is replaced", "patch Job", owned, job(func(j *batchv1.Job) { j.UID = "successor" }), nil},
		{"a Job is suspended", "patch Job", owned, job(func(j *batchv1.Job) { j.Spec.Suspend = new(true) }), nil},
		{"a Job opts out", "patch Job", owned, job(func(j *batchv1.Job) { j.Labels[wellknown.Ignore] = "true" }), nil},
		{"a Job's pod heals", reserving, owned, heals, nil},
		{"a Job's pod is replaced", reserving, owned, replaced, nil},
		{"a Job's pod opts out", reserving, owned, pod(ct.Label(wellknown.Ignore, "true")), nil},
		{"a Job's pod gets its node", reserving, rt.InJob(ct.MissingClaim(rt.ETL(rt.Long), "data")), func(env *rt.Env) { env.Set(rt.InJob(ct.Scene{rt.ETL(0)})[0]) }, nil},
		{"another pod of the Job starts", reserving, owned, func(env *rt.Env) { env.Set(rt.InJob(rt.Working("etl-2"))[0]) }, rt.FailsMisconfiguredPod("etl-1")[1:]},
		{"a crashing container starts", reserving, rt.CrashingJob(rt.Long), heals, nil},
		{"a Job gets its first pod", reserving, ct.MissingAccount(ct.Job("etl", rt.Long), "loader"), func(env *rt.Env) { env.Set(rt.InJob(ct.Scene{rt.ETL(0)})[0]) }, nil},

		{"a set's pod is merely touched", "delete Pod", member, touched, []string{"delete Pod/etl-1"}},
		{"a set's pod heals", "delete Pod", member, heals, nil},
		{"a set's pod is replaced", "delete Pod", member, replaced, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			rt.BySweepAndHint(t, "", test.given, func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
				env.JustBefore(test.before, func() { test.change(env) })
				assert.NotContains(t, rt.Verdicts(reconcile().Findings), "failed")
				assert.Equal(t, test.want, env.Actions())
			})
		})
	}
}

func TestASweepDoesNotActOnItsLists(t *testing.T) {
	optsOut := func(env *rt.Env) {
		ct.Change(env.Fake, ct.CronJob("nightly", ""), func(c *batchv1.CronJob) { c.Labels[wellknown.Ignore] = "true" })
	}
	for name, test := range map[string]struct {
		given  ct.Scene
		change func(*rt.Env)
	}{
		"the CronJob opts out":        {rt.InCronJob(rt.NoSecret(), batchv1.AllowConcurrent), optsOut},
		"a pile's CronJob opts out":   {rt.FailedPods("etl", 6, time.Hour, ct.Job("etl", 5*time.Hour), ct.CronJob("nightly", batchv1.AllowConcurrent)), optsOut},
		"the kubelet pulls the image": {rt.InJob(rt.NoSecret()), func(env *rt.Env) { env.Set(ct.Normal(rt.ETL(rt.Long), "Pulling", "Pulling image", 0)) }},
		"the claim is created": {rt.InJob(ct.MissingClaim(rt.ETL(rt.Long), "data")), func(env *rt.Env) {
			env.Set(&corev1.PersistentVolumeClaim{ObjectMeta: ct.Meta("PersistentVolumeClaim", "data", 0)})
		}},
		"the policy is changed": {rt.InJob(rt.NoSecret()), func(env *rt.Env) { env.SetPolicy("causes: {volume-source-missing: {action: explain}}") }},
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", test.given)
			// The mode is read once at the start, and again when the lists have been judged.
			var modeReads int
			env.Before(func(c ct.Call) error {
				if c.Kind == kube.Namespaces {
					if modeReads++; modeReads == 2 {
						test.change(env)
					}
				}
				return nil
			})
			env.Sweep()
			require.GreaterOrEqual(t, modeReads, 2)
			assert.Empty(t, env.Actions())
		})
	}
}

func TestAPodOfAPileThatChangesStays(t *testing.T) {
	env := rt.NewEnv(t, "", rt.FailedPods("etl", 6, time.Hour, ct.Job("etl", 5*time.Hour)))
	env.JustBefore("patch Job", func() { ct.Change(env.Fake, ct.Pod("etl-4", 0), ct.Label(wellknown.Ignore, "true")) })
	env.Sweep()
	assert.ElementsMatch(t, rt.DeletesFailedPods("Job/etl", "etl-3", "etl-5"), env.Actions())
}

func TestAnObjectThatNeverHoldsStillIsLeftToTheNextReconcile(t *testing.T) {
	rt.BySweepAndHint(t, "", rt.InJob(rt.NoSecret()), func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
		env.Before(func(c ct.Call) error {
			if c.IsAction() {
				ct.Change(env.Fake, ct.Job("etl", 0), func(*batchv1.Job) {})
			}
			return nil
		})
		assert.Equal(t, "volume-source-missing: fail-job failed", rt.Verdicts(reconcile().Findings))
		env.Before(nil)
		reconcile()
		assert.Equal(t, rt.FailsJob("etl"), env.Changes(), "all tries share one place in the budget")
	})
}
