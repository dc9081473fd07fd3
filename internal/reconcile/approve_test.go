package reconcile_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/reconcile"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func propose(t *testing.T, env *rt.Env, kind kube.Kind, name string) (*reconcile.Reconciler, *reconcile.Proposal) {
	r := reconcile.New(reconcile.Options(env.Options))
	proposal, err := r.Propose(env.Context(), analyzer.Key{Kind: kind, Namespace: ct.Home, Name: name}, "ada")
	require.NoError(t, err)
	require.NotNil(t, proposal)
	require.Empty(t, env.Writes())
	return r, proposal
}

func TestWhatAnApprovalReleases(t *testing.T) {
	job := rt.InJob(rt.NoSecret())
	observed := job.With(ct.Namespace(ct.Home, policy.Observe))
	outage := job.With(rt.Many(4, func(name string) ct.Scene {
		return ct.MissingSecret(ct.Pod(name+"-1", rt.Long), "db-login").Under(ct.Job(name, rt.Long))
	})...)
	for name, test := range map[string]struct {
		policy   string
		given    ct.Scene
		released finding.Guard
	}{
		"the mode":  {"", observed, finding.GuardMode},
		"an outage": {"", outage, finding.GuardIncident},
		"a budget":  {rt.BudgetOf(0), job, finding.GuardBudget},

		"maxMode":                  {"maxMode: observe", job, ""},
		"a namespace that is off":  {"", job.With(ct.Namespace(ct.Home, policy.Off)), ""},
		"an opt-out":               {"", observed.But(rt.Annotated("Job", "unstick/ignore", "true")), ""},
		"the workload's own mode":  {"", observed.But(rt.Annotated("Job", "unstick/mode", "observe")), ""},
		"the grace":                {"", observed.But(rt.Annotated("Job", "unstick/grace", "2h")), ""},
		"a policy that explains":   {"causes: {volume-source-missing: {action: explain}}", observed, ""},
		"running work":             {"", rt.InJob(ct.MissingImage(rt.ETL(rt.Long, ct.Running("main", rt.Long)), "helper", rt.Image)), ""},
		"an attempt that is stale": {"guards: {complaintWithin: 1s}", observed, ""},
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, test.policy, test.given)
			if name == "an attempt that is stale" {
				env.Advance(rt.Long)
			}
			r, proposal := propose(t, env, kube.Jobs, "etl")
			result := r.Approve(env.Context(), proposal)
			if test.released == "" {
				assert.NotEqual(t, finding.Planned, proposal.Approved.Remedy.Status)
				assert.Empty(t, env.Writes())
				return
			}
			assert.Equal(t, test.released, proposal.Held.Remedy.Guard)
			assert.Equal(t, finding.Applied, result.Remedy.Status)
			changes := []string{"patch Job/etl/status FailureTarget"}
			if test.released == finding.GuardIncident {
				changes = append([]string{rt.Reserve}, changes...)
			}
			assert.Equal(t, changes, env.Changes())
			assert.Equal(t, "ada", ct.Stored(env.Fake, ct.Job("etl", 0)).Annotations["unstick/approved-by"])
		})
	}
}

func TestAnApprovalReleasesNoOtherWorkloadOfAnOutage(t *testing.T) {
	for name, stuck := range map[string]func(pod string) ct.Scene{
		"one Secret": func(pod string) ct.Scene { return ct.MissingSecret(ct.Pod(pod, rt.Long), "db-login") },
		"one image":  func(pod string) ct.Scene { return ct.MissingImage(ct.Pod(pod, rt.Long), "main", rt.Image) },
	} {
		job := func(name string) ct.Scene { return stuck(name + "-1").Under(ct.Job(name, rt.Long)) }
		env := rt.NewEnv(t, "", job("etl").With(rt.Many(4, job)...))
		r, proposal := propose(t, env, kube.Jobs, "etl")
		assert.Equal(t, finding.Applied, r.Approve(env.Context(), proposal).Remedy.Status, name)
		env.Remove(job("etl")...)
		env.Sweep()
		assert.Equal(t, []string{"patch Job/etl/status FailureTarget"}, env.Actions(), name)

		env = rt.NewEnv(t, "", job("etl").With(rt.Many(4, job)...))
		r, proposal = propose(t, env, kube.Jobs, "etl")
		env.Refuse("put Lease", rt.ErrServer)
		assert.Equal(t, finding.Held, r.Approve(env.Context(), proposal).Remedy.Status, name)
		assert.Empty(t, env.Actions(), name)
	}
}

func TestAnApprovalCoversOnlyWhatWasShown(t *testing.T) {
	job := rt.InJob(rt.NoSecret())
	for name, meanwhile := range map[string]func(*rt.Env){
		"it starts":            func(env *rt.Env) { env.Set(rt.InJob(rt.Working("etl-1"))...) },
		"the switch is thrown": func(env *rt.Env) { env.SetPolicy("maxMode: observe") },
		"it opts out":          func(env *rt.Env) { env.Set(job.But(rt.Annotated("Job", "unstick/ignore", "true"))...) },
		"the remedy changes":   func(env *rt.Env) { env.Set(rt.Parallel(rt.NoSecret(), rt.Working("etl-2"))...) },
		"the cause changes":    func(env *rt.Env) { env.Set(rt.InJob(ct.MissingImage(rt.ETL(rt.Long), "main", rt.Image))...) },
	} {
		env := rt.NewEnv(t, "", job)
		r, proposal := propose(t, env, kube.Jobs, "etl")
		require.True(t, proposal.Possible())
		meanwhile(env)
		r.Approve(env.Context(), proposal)
		assert.Empty(t, env.Writes(), name)
	}
}

func TestOneApprovalIsOneRemedy(t *testing.T) {
	cronJob := ct.CronJob("nightly", batchv1.AllowConcurrent)
	env := rt.NewEnv(t, "", ct.Scene{}.With(rt.Many(3, func(name string) ct.Scene {
		return ct.MissingSecret(ct.Pod(name+"-1", rt.Long), "db-login").Under(ct.Job(name, rt.Long), cronJob)
	})...))
	r, proposal := propose(t, env, kube.CronJobs, "nightly")
	assert.Equal(t, 2, proposal.Others)
	r.Approve(env.Context(), proposal)
	var jobsFailed int
	for _, write := range env.Writes() {
		if write.Kind == kube.Jobs {
			jobsFailed++
		}
	}
	assert.Equal(t, 1, jobsFailed)
}
