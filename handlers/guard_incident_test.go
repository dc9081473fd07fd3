package handlers_test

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
)

var recordsIncident = []string{reserve}

func onOneImage(n int) ct.Scene {
	return many(n, func(name string) ct.Scene {
		return ct.MissingImage(ct.Pod(name+"-1", long), "main", image).Under(ct.Job(name, long))
	})
}

func TestFiveWorkloadsThatFailOnOneThingAreAnIncident(t *testing.T) {
	under := func(owners func(name string) []kube.Object, changes ...ct.PodChange) ct.Scene {
		return many(5, func(name string) ct.Scene {
			return ct.MissingImage(ct.Pod(name+"-1", long, changes...), "main", image).Under(owners(name)...)
		})
	}
	for name, test := range map[string]struct {
		policy string
		given  ct.Scene
		acted  int
	}{
		"one image": {given: onOneImage(5)},
		"one Secret": {given: many(5, func(name string) ct.Scene {
			return ct.MissingSecret(ct.Pod(name+"-1", long), "db-login").Under(ct.Job(name, long))
		})},
		"one claim": {given: many(5, func(name string) ct.Scene {
			return ct.MissingClaim(ct.Pod(name+"-1", long), "data").Under(ct.Job(name, long))
		})},
		"one account": {given: many(5, func(name string) ct.Scene { return ct.MissingAccount(ct.Job(name, long), "loader") })},
		"one registry's refusal": {given: many(5, func(name string) ct.Scene {
			return ct.FailingPull(ct.Pod(name+"-1", long), "main", "reg.example.com/shop/"+name+":1", unauthorised).Under(ct.Job(name, long))
		})},
		"one Secret, in volumes and in env": {given: many(4, func(name string) ct.Scene {
			return ct.MissingSecret(ct.Pod(name+"-1", long), "db-login").Under(ct.Job(name, long))
		}).
			With(inJob(ct.BadConfig(etl(long), "main", `secret "db-login" not found`))...)},
		"a Deployment is one of the five":     {given: onOneImage(4).With(ct.MissingImage(etl(long, always), "main", image).Under(ct.Deployment("web")...)...)},
		"one of the five is within its grace": {given: onOneImage(4).With(inJob(ct.MissingImage(etl(time.Minute), "main", image))...)},
		"the policy says how many":            {policy: "guards: {sharedCause: {workloads: 2}}", given: onOneImage(2)},
		"four are not":                        {given: onOneImage(4), acted: 4},
		"nor five on a Secret each":           {given: stuckJobs(5), acted: 5},
		"nor five on a missing tag each": {acted: 5, given: many(5, func(name string) ct.Scene {
			return ct.MissingImage(ct.Pod(name+"-1", long), "main", "reg.example.com/shop/etl:"+name).Under(ct.Job(name, long))
		})},
		"nor five workers of one Airflow": {given: under(func(string) []kube.Object { return nil }, ct.Label("airflow-worker", "7")), acted: 5},
		"nor five runs of one CronJob": {acted: 5, given: under(func(name string) []kube.Object {
			return ct.Scene{ct.Job(name, long), ct.CronJob("nightly", batchv1.AllowConcurrent)}
		})},
		"nor five tasks of one Tekton pipeline": {acted: 5, given: under(func(name string) []kube.Object {
			return ct.Scene{ct.Custom("tekton.dev/v1", "TaskRun", name), ct.Custom("tekton.dev/v1", "PipelineRun", "release")}
		})},
	} {
		t.Run(name+"/sweep", func(t *testing.T) {
			w := newWorld(t, test.policy, test.given)
			w.sweep()
			report := w.sweep()
			assert.EqualValues(t, test.acted, w.heard.acted.Load())
			assert.Len(t, report.Incidents, 1-min(test.acted, 1))
			assert.EqualValues(t, len(report.Incidents), w.heard.incidents.Load(), "an incident is told once")
		})
		t.Run(name+"/hints", func(t *testing.T) {
			w := newWorld(t, test.policy, test.given)
			for _, obj := range test.given {
				w.look(obj)
			}
			assert.EqualValues(t, test.acted, w.heard.acted.Load())
		})
	}
}

func TestAnIncidentIsToldOnceWhileItLasts(t *testing.T) {
	member := func(name, image string, age time.Duration) ct.Scene {
		return ct.MissingImage(ct.Pod(name+"-1", age), "main", image).Under(ct.Job(name, age))
	}
	five := func(prefix, image string, age time.Duration) ct.Scene {
		return many(5, func(name string) ct.Scene { return member(prefix+name, image, age) })
	}
	oldest, others := member("oldest", image, long+time.Minute), five("", image, long)
	// replace ends an outage and, a minute later, begins one that is then left to last.
	replace := func(w *world, over ct.Scene, prefix string) ct.Scene {
		w.Remove(over...)
		next := five(prefix, image, ct.Start.Sub(w.Now())-time.Minute)
		w.Set(next...)
		w.Advance(long)
		return next
	}
	for name, test := range map[string]struct {
		then func(w *world)
		told int
	}{
		"though its oldest workload goes": {func(w *world) { w.Remove(oldest...) }, 1},
		"though an older one joins":       {func(w *world) { w.Set(member("older", image, long+2*time.Minute)...) }, 1},
		"though its onset is corrected":   {func(w *world) { w.Set(member("oldest", image, long+59*time.Second)...) }, 1},
		"but one on another thing is new": {func(w *world) { w.Set(five("other-", image+"-rc", long)...) }, 2},
		"and so is a later one":           {func(w *world) { replace(w, oldest.With(others...), "second-") }, 2},
		"and one after that": {func(w *world) {
			second := replace(w, oldest.With(others...), "second-")
			w.sweep()
			replace(w, second, "third-")
		}, 3},
		"whatever has expired in between": {func(w *world) {
			expired, _ := w.List(w.context(), kube.Events, kube.Query{Namespace: ct.Home})
			replace(w, oldest.With(others...), "second-")
			w.sweep()
			w.Remove(expired...)
		}, 2},
	} {
		for _, mode := range []policy.Mode{policy.Observe, policy.Enforce} {
			t.Run(name+"/"+string(mode), func(t *testing.T) {
				w := newWorld(t, "", oldest.With(others...).With(ct.Namespace(ct.Home, mode)))
				w.sweep()
				test.then(w)
				assert.NotEmpty(t, w.sweep().Incidents)
				w.sweep()
				assert.EqualValues(t, test.told, w.heard.incidents.Load())
				assert.Empty(t, w.Actions())
			})
		}
	}
}

func TestReplicasThatDisagreeOnAnOnsetTellOneIncident(t *testing.T) {
	oldest := inJob(ct.MissingImage(etl(long+time.Minute), "main", image))
	w := newWorld(t, "", onOneImage(5).With(oldest...))
	w.justBefore("create Event", func() {
		w.Remove(oldest...)
		assert.Len(t, w.sweep().Incidents, 1)
	})
	assert.Len(t, w.sweep().Incidents, 1)
	assert.EqualValues(t, 1, w.heard.incidents.Load())
}

func TestAnIncidentIsHeldForAnHour(t *testing.T) {
	given := onOneImage(5)
	w := newWorld(t, "", given)
	w.sweep()

	w.pass(time.Hour-long-time.Second, given)
	assert.Equal(t, times(5, "image-unavailable: fail-job held by incident"), verdicts(w.sweep().Findings))
	assert.Equal(t, recordsIncident, w.changes())

	w.pass(time.Second, given)
	w.sweep()
	assert.Len(t, w.Actions(), 5)
}

func TestTheLastToRecoverFromAnOutageAreNotFailed(t *testing.T) {
	given := onOneImage(5)
	mend := func(w *world) {
		for _, name := range []string{"job-02-1", "job-03-1", "job-04-1"} {
			ct.Change(w.Fake, ct.Pod(name, 0), func(p *corev1.Pod) { ct.Update(p, ct.Running("main", 0)) })
		}
		w.Advance(time.Minute)
	}
	eachWay(t, "", given, func(t *testing.T, w *world, pass func() *finding.Report) {
		pass()
		mend(w)
		assert.Contains(t, verdicts(pass().Findings), "held by incident")
		assert.Equal(t, recordsIncident, w.changes())
	})
	t.Run("nor those whose grace ends while the others recover", func(t *testing.T) {
		young := inJob(ct.MissingImage(etl(4*time.Minute+30*time.Second), "main", image))
		w := newWorld(t, "", given.With(young...))
		w.sweep()
		mend(w)
		// The kubelet says ImagePullBackOff every few seconds, and tries again only after minutes.
		w.pass(time.Second, young)
		w.sweep()
		assert.Equal(t, recordsIncident, w.changes())
	})
	t.Run("but one that begins to fail afterwards is alone", func(t *testing.T) {
		w := newWorld(t, "", given)
		w.sweep()
		mend(w)
		late := inJob(ct.MissingImage(etl(-time.Minute), "main", image))
		w.Set(late...)
		w.Advance(5 * time.Minute)
		for _, obj := range late {
			if event, ok := obj.(*corev1.Event); ok {
				ct.Change(w.Fake, event, func(e *corev1.Event) { e.LastTimestamp.Time = w.Now() })
			}
		}
		w.sweep()
		assert.Equal(t, slices.Concat(recordsIncident, failsJob("etl")), w.changes())
	})
}

func TestAHintReadsNoOtherPodWhileTheLedgerHoldsItsAction(t *testing.T) {
	for name, test := range map[string]struct {
		policy string
		given  ct.Scene
	}{"incident": {"", onOneImage(6)}, "budget": {budgetOf(1), stuckJobs(6)}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, test.policy, test.given)
			w.look(ct.Pod("job-00-1", 0))
			w.refuse("list Pod", errServer)
			assert.Contains(t, verdicts(w.look(ct.Pod("job-01-1", 0)).Findings), "held by "+name)
		})
	}
}

func TestASlowSurveyServesLaterHints(t *testing.T) {
	for name, test := range map[string]struct {
		// The survey for the first hint takes a while. After a pause comes a hint about a pod of this age.
		took, pause, age time.Duration
		surveys          int
	}{
		"soon after":                           {2 * time.Second, 19 * time.Second, long, 1},
		"but not ten times its length later":   {2 * time.Second, 20 * time.Second, long, 2},
		"nor a minute later":                   {15 * time.Second, time.Minute, long, 2},
		"nor if it was quick":                  {0, 0, long, 2},
		"nor for what was not due at the time": {2 * time.Second, 0, 5*time.Minute - time.Second, 2},
	} {
		t.Run(name, func(t *testing.T) {
			first, second := ct.MissingSecret(ct.Pod("first", long), "one"), ct.MissingSecret(ct.Pod("second", test.age), "other")
			w := newWorld(t, "", first.With(second...))
			pipeline := w.pipeline()
			const survey = "list Pod"
			w.justBefore(survey, func() { w.Advance(test.took) })
			pipeline.Look(w.context(), hintOf(first[0]))
			w.pass(test.pause, second)
			pipeline.Look(w.context(), hintOf(second[0]))
			assert.Equal(t, slices.Concat(failsMisconfiguredPod("first"), failsMisconfiguredPod("second")), w.changes())
			assert.Len(t, slices.DeleteFunc(describe(w.Calls()), func(call string) bool { return call != survey }), test.surveys)
		})
	}
}

func TestAnOutageThatCannotBeRuledOutHolds(t *testing.T) {
	w := newWorld(t, "", noSecret())
	w.refuse("list Pod", errServer)
	assert.Equal(t, "volume-source-missing: fail-pod held by unknown", verdicts(w.look(etl(0)).Findings))
	assert.Empty(t, w.changes())
}
