package incident_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestFiveWorkloadsThatFailOnOneThingAreAnIncident(t *testing.T) {
	under := func(owners func(name string) []kube.Object, changes ...ct.PodChange) ct.Scene {
		return rt.Many(5, func(name string) ct.Scene {
			return ct.MissingImage(ct.Pod(name+"-1", rt.Long, changes...), "main", rt.Image).Under(owners(name)...)
		})
	}
	for name, test := range map[string]struct {
		policy string
		given  ct.Scene
		acted  int
	}{
		"one image": {given: rt.OnOneImage(5)},
		"one Secret": {given: rt.Many(5, func(name string) ct.Scene {
			return ct.MissingSecret(ct.Pod(name+"-1", rt.Long), "db-login").Under(ct.Job(name, rt.Long))
		})},
		"one claim": {given: rt.Many(5, func(name string) ct.Scene {
			return ct.MissingClaim(ct.Pod(name+"-1", rt.Long), "data").Under(ct.Job(name, rt.Long))
		})},
		"one account": {given: rt.Many(5, func(name string) ct.Scene { return ct.MissingAccount(ct.Job(name, rt.Long), "loader") })},
		"one registry's refusal": {given: rt.Many(5, func(name string) ct.Scene {
			return ct.FailingPull(ct.Pod(name+"-1", rt.Long), "main", "reg.example.com/shop/"+name+":1", rt.Unauthorized).Under(ct.Job(name, rt.Long))
		})},
		"one Secret, in volumes and in env": {given: rt.Many(4, func(name string) ct.Scene {
			return ct.MissingSecret(ct.Pod(name+"-1", rt.Long), "db-login").Under(ct.Job(name, rt.Long))
		}).
			With(rt.InJob(ct.BadConfig(rt.ETL(rt.Long), "main", `secret "db-login" not found`))...)},
		"a Deployment is one of the five":              {given: rt.OnOneImage(4).With(ct.MissingImage(rt.ETL(rt.Long, rt.Always), "main", rt.Image).Under(ct.Deployment("web")...)...)},
		"one of the five is within its grace":          {given: rt.OnOneImage(4).With(rt.InJob(ct.MissingImage(rt.ETL(time.Minute), "main", rt.Image))...)},
		"the policy says how many":                     {policy: "guards: {sharedCause: {workloads: 2}}", given: rt.OnOneImage(2)},
		"a Secret each, at once":                       {given: rt.Many(5, func(name string) ct.Scene { return rt.StuckJob(name, rt.Long) })},
		"four are not":                                 {given: rt.OnOneImage(4), acted: 4},
		"nor five on a Secret each, one after another": {given: rt.StuckJobs(5), acted: 5},
		"one registry's answer that each image is missing": {given: rt.Many(5, func(name string) ct.Scene {
			return ct.MissingImage(ct.Pod(name+"-1", rt.Long), "main", "reg.example.com/shop/etl:"+name).Under(ct.Job(name, rt.Long))
		})},
		"nor five workers of one Airflow": {given: under(func(string) []kube.Object { return nil }, ct.Label("airflow-worker", "7")), acted: 5},
		"nor five runs of one CronJob": {acted: 5, given: under(func(name string) []kube.Object {
			return ct.Scene{ct.Job(name, rt.Long), ct.CronJob("nightly", batchv1.AllowConcurrent)}
		})},
		"nor five tasks of one Tekton pipeline": {acted: 5, given: under(func(name string) []kube.Object {
			return ct.Scene{ct.Custom("tekton.dev/v1", "TaskRun", name), ct.Custom("tekton.dev/v1", "PipelineRun", "release")}
		})},
	} {
		t.Run(name+"/sweep", func(t *testing.T) {
			env := rt.NewEnv(t, test.policy, test.given)
			env.Sweep()
			report := env.Sweep()
			assert.EqualValues(t, test.acted, env.Listener.Actions.Load())
			assert.Len(t, report.Incidents, 1-min(test.acted, 1))
			assert.EqualValues(t, len(report.Incidents), env.Listener.Incidents.Load(), "an incident is told once")
		})
		t.Run(name+"/hints", func(t *testing.T) {
			env := rt.NewEnv(t, test.policy, test.given)
			for _, obj := range test.given {
				env.Reconcile(obj)
			}
			assert.EqualValues(t, test.acted, env.Listener.Actions.Load())
		})
	}
}

func TestAnIncidentIsToldOnceWhileItLasts(t *testing.T) {
	member := func(name, image string, age time.Duration) ct.Scene {
		return ct.MissingImage(ct.Pod(name+"-1", age), "main", image).Under(ct.Job(name, age))
	}
	five := func(prefix, image string, age time.Duration) ct.Scene {
		return rt.Many(5, func(name string) ct.Scene { return member(prefix+name, image, age) })
	}
	oldest, others := member("oldest", rt.Image, rt.Long+time.Minute), five("", rt.Image, rt.Long)
	// replace ends an outage and, a minute later, begins one that is then left to last.
	replace := func(env *rt.Env, over ct.Scene, prefix string) ct.Scene {
		env.Remove(over...)
		next := five(prefix, rt.Image, ct.Start.Sub(env.Now())-time.Minute)
		env.Set(next...)
		env.Advance(rt.Long)
		return next
	}
	for name, test := range map[string]struct {
		then func(env *rt.Env)
		told int
	}{
		"though its oldest workload goes": {func(env *rt.Env) { env.Remove(oldest...) }, 1},
		"though an older one joins":       {func(env *rt.Env) { env.Set(member("older", rt.Image, rt.Long+2*time.Minute)...) }, 1},
		"though its onset is corrected":   {func(env *rt.Env) { env.Set(member("oldest", rt.Image, rt.Long+59*time.Second)...) }, 1},
		"but one on another thing is new": {func(env *rt.Env) { env.Set(five("other-", "other.example.com/etl:9", rt.Long)...) }, 2},
		"and so is a later one":           {func(env *rt.Env) { replace(env, oldest.With(others...), "second-") }, 2},
		"and one after that": {func(env *rt.Env) {
			second := replace(env, oldest.With(others...), "second-")
			env.Sweep()
			replace(env, second, "third-")
		}, 3},
		"whatever has expired in between": {func(env *rt.Env) {
			expired, _ := env.List(env.Context(), kube.Events, kube.Query{Namespace: ct.Home})
			replace(env, oldest.With(others...), "second-")
			env.Sweep()
			env.Remove(expired...)
		}, 2},
	} {
		for _, mode := range []policy.Mode{policy.Observe, policy.Enforce} {
			t.Run(name+"/"+string(mode), func(t *testing.T) {
				env := rt.NewEnv(t, "", oldest.With(others...).With(ct.Namespace(ct.Home, mode)))
				env.Sweep()
				test.then(env)
				assert.NotEmpty(t, env.Sweep().Incidents)
				env.Sweep()
				assert.EqualValues(t, test.told, env.Listener.Incidents.Load())
				assert.Empty(t, env.Actions())
			})
		}
	}
}

func TestReplicasThatDisagreeOnAnOnsetTellOneIncident(t *testing.T) {
	oldest := rt.InJob(ct.MissingImage(rt.ETL(rt.Long+time.Minute), "main", rt.Image))
	env := rt.NewEnv(t, "", rt.OnOneImage(5).With(oldest...))
	env.JustBefore("create Event", func() {
		env.Remove(oldest...)
		assert.Len(t, env.Sweep().Incidents, 1)
	})
	assert.Len(t, env.Sweep().Incidents, 1)
	assert.EqualValues(t, 1, env.Listener.Incidents.Load())
}

func TestAnIncidentIsHeldForAnHour(t *testing.T) {
	given := rt.OnOneImage(5)
	env := rt.NewEnv(t, "", given)
	env.Sweep()

	env.AdvanceRepeating(time.Hour-rt.Long-time.Second, given)
	assert.Equal(t, rt.Times(5, "image-unavailable: fail-job held by incident"), rt.Verdicts(env.Sweep().Findings))
	assert.Empty(t, env.Changes())

	env.AdvanceRepeating(time.Second, given)
	env.Sweep()
	assert.Len(t, env.Actions(), 5)
}

func TestTheLastToRecoverFromAnOutageAreNotFailed(t *testing.T) {
	given := rt.OnOneImage(5)
	mend := func(env *rt.Env) {
		for _, name := range []string{"job-02-1", "job-03-1", "job-04-1"} {
			ct.Change(env.Fake, ct.Pod(name, 0), func(p *corev1.Pod) { ct.Update(p, ct.Running("main", 0)) })
		}
		env.Advance(time.Minute)
	}
	rt.BySweepAndHint(t, "", given, func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
		reconcile()
		mend(env)
		assert.Contains(t, rt.Verdicts(reconcile().Findings), "held by incident")
		assert.Empty(t, env.Changes())
	})
	t.Run("nor those whose grace ends while the others recover", func(t *testing.T) {
		young := rt.InJob(ct.MissingImage(rt.ETL(4*time.Minute+30*time.Second), "main", rt.Image))
		env := rt.NewEnv(t, "", given.With(young...))
		env.Sweep()
		mend(env)
		// The kubelet says ImagePullBackOff every few seconds, and tries again only after minutes.
		env.AdvanceRepeating(time.Second, young)
		env.Sweep()
		assert.Empty(t, env.Changes())
	})
	t.Run("but one that begins to fail afterwards is alone", func(t *testing.T) {
		env := rt.NewEnv(t, "", given)
		env.Sweep()
		mend(env)
		late := rt.InJob(ct.MissingImage(rt.ETL(-time.Minute), "main", rt.Image))
		env.Set(late...)
		env.Advance(5 * time.Minute)
		for _, obj := range late {
			if event, ok := obj.(*corev1.Event); ok {
				ct.Change(env.Fake, event, func(e *corev1.Event) { e.LastTimestamp.Time = env.Now() })
			}
		}
		env.Sweep()
		assert.Equal(t, rt.FailsJob("etl"), env.Changes())
	})
}

func TestAHintReadsNoOtherPodWhileTheLeaseHoldsItsAction(t *testing.T) {
	for name, test := range map[string]struct {
		policy string
		given  ct.Scene
	}{"incident": {"", rt.OnOneImage(6)}, "budget": {rt.BudgetOf(1), rt.StuckJobs(6)}} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, test.policy, test.given)
			env.Reconcile(ct.Pod("job-00-1", 0))
			env.Refuse("list Pod", rt.ErrServer)
			assert.Contains(t, rt.Verdicts(env.Reconcile(ct.Pod("job-01-1", 0)).Findings), "held by "+name)
		})
	}
}

func TestASlowIncidentCountServesLaterHints(t *testing.T) {
	for name, test := range map[string]struct {
		// The count for the first hint takes a while. After a pause comes a hint about a pod of this age.
		took, pause, age time.Duration
		lists            int
	}{
		"soon after":                           {2 * time.Second, 19 * time.Second, rt.Long, 1},
		"but not ten times its length later":   {2 * time.Second, 20 * time.Second, rt.Long, 2},
		"nor a minute later":                   {15 * time.Second, time.Minute, rt.Long, 2},
		"nor if it was quick":                  {0, 0, rt.Long, 2},
		"nor for what was not due at the time": {2 * time.Second, 0, 5*time.Minute - time.Second, 2},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := ct.MissingSecret(ct.Pod("first", rt.Long), "one"), ct.MissingSecret(ct.Pod("second", test.age), "other")
			env := rt.NewEnv(t, "", first.With(second...))
			pipeline := env.Pipeline()
			const listPods = "list Pod"
			env.JustBefore(listPods, func() { env.Advance(test.took) })
			pipeline.Look(env.Context(), rt.HintOf(first[0]))
			env.AdvanceRepeating(test.pause, second)
			pipeline.Look(env.Context(), rt.HintOf(second[0]))
			assert.Equal(t, slices.Concat(rt.FailsMisconfiguredPod("first"), rt.FailsMisconfiguredPod("second")), env.Changes())
			assert.Len(t, slices.DeleteFunc(rt.Describe(env.Calls()), func(call string) bool { return call != listPods }), test.lists)
		})
	}
}

func TestAnOutageThatCannotBeRuledOutHolds(t *testing.T) {
	env := rt.NewEnv(t, "", rt.NoSecret())
	env.Refuse("list Pod", rt.ErrServer)
	assert.Equal(t, "volume-source-missing: fail-pod held by unknown", rt.Verdicts(env.Reconcile(rt.ETL(0)).Findings))
	assert.Empty(t, env.Changes())
}
