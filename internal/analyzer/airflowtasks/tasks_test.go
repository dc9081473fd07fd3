package airflowtasks_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/airflow/airflowtest"
	"github.com/unstick/unstick/internal/finding"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

var load = airflow.TaskID{DAG: "sales", Run: "scheduled__2026-03-02T11:00:00+00:00", Task: "load", MapIndex: airflow.Unmapped}

func task(state string, queued time.Duration, edits ...func(*airflow.Task)) airflow.Task {
	task := airflow.Task{TaskID: load, State: state, Try: 1, Queue: "default", QueuedAt: ct.Ago(queued).Time}
	for _, edit := range edits {
		edit(&task)
	}
	return task
}

func mapped(index int) func(*airflow.Task) { return func(t *airflow.Task) { t.MapIndex = index } }

// connected returns a policy with a connection to an Airflow whose default executor is the one given.
func connected(server *airflowtest.Airflow, executor policy.Executor, more string) string {
	conn := server.Conn()
	return fmt.Sprintf("airflow: [{namespace: %s, url: %q, credentialsFile: %q, executor: %s}]\n%s", ct.Home, conn.URL, conn.CredentialsFile, executor, more)
}

func eachVersion(t *testing.T, name string, tasks []airflow.Task, test func(*testing.T, *airflowtest.Airflow)) {
	for _, version := range []int{2, 3} {
		t.Run(fmt.Sprintf("%s/Airflow %d", name, version), func(t *testing.T) { test(t, airflowtest.New(t, version, tasks...)) })
	}
}

func failedTasks(server *airflowtest.Airflow) (ids []airflow.TaskID) {
	for _, write := range server.Writes() {
		ids = append(ids, write.TaskID)
	}
	return ids
}

func TestTaskQueued(t *testing.T) {
	const fails = "task-queued: fail-task"
	stuck, starting := task("queued", time.Hour), ct.Scene{rt.ETL(time.Minute, rt.Worker)}
	on := func(executor, queue string) airflow.Task {
		return task("queued", time.Hour, func(t *airflow.Task) { t.Executor, t.Queue = executor, queue })
	}
	for _, test := range []struct {
		name     string
		task     airflow.Task
		executor policy.Executor
		given    ct.Scene
		want     string
	}{
		{name: "as its grace ends", task: task("queued", 45*time.Minute), want: fails},
		{name: "it names the Kubernetes executor", task: on("KubernetesExecutor", "default"), executor: policy.OtherExecutor, want: fails},
		{name: "a hybrid executor sends its queue to Kubernetes", task: on("", "kubernetes"), executor: policy.HybridExecutor, want: fails},
		{name: "its pod finished before it was deferred and resumed", task: stuck, given: ct.Scene{rt.ETL(3*time.Hour, rt.Worker, ct.Exited("base", 0, 2*time.Hour))}, want: fails},
		{name: "the pod is of another run", task: stuck, given: ct.Scene{rt.ETL(time.Minute, ct.Worker("sales", "manual", "load"))}, want: fails},
		{name: "the pod is of another index", task: task("queued", time.Hour, mapped(0)), given: starting.But(rt.Annotated("Pod", "map_index", "1")), want: fails},

		{name: "a second before its grace ends", task: task("queued", 45*time.Minute-time.Second), want: "task-queued: waiting"},
		{name: "its pod is starting", task: stuck, given: starting},
		{name: "its pod runs", task: stuck, given: starting.But(rt.OnPods(ct.Running("base", time.Minute)))},
		{name: "its pod has another try number", task: stuck, given: starting.But(rt.Annotated("Pod", "try_number", "2"))},
		{name: "the pod of its index is starting", task: task("queued", time.Hour, mapped(0)), given: starting.But(rt.Annotated("Pod", "map_index", "0"))},
		{name: "its pod has just failed, and its retries are to come", task: stuck, given: ct.Scene{rt.ETL(time.Hour, rt.Worker, ct.Exited("base", 1, 6*time.Minute))}, want: "task-queued: waiting"},
		{name: "its pod has opted out", task: stuck, given: ct.Scene{rt.ETL(3*time.Hour, rt.Worker, ct.Exited("base", 1, time.Hour), ct.Label(wellknown.Ignore, "true"))}, want: fails + " held by opt-out"},
		{name: "it names another executor", task: on("CeleryExecutor", "default")},
		{name: "the default executor is another", task: stuck, executor: policy.OtherExecutor},
		{name: "a hybrid executor sends its queue elsewhere", task: stuck, executor: policy.HybridExecutor},
		{name: "Airflow does not say since when", task: task("queued", time.Hour, func(t *airflow.Task) { t.QueuedAt = time.Time{} })},
		{name: "it is deferred", task: task("deferred", time.Hour)},
		{name: "the namespace is only observed", task: stuck, given: ct.Scene{ct.Namespace(ct.Home, policy.Observe)}, want: fails + " held by mode"},
	} {
		eachVersion(t, test.name, []airflow.Task{test.task}, func(t *testing.T, server *airflowtest.Airflow) {
			env := rt.NewEnv(t, connected(server, cmp.Or(test.executor, policy.KubernetesExecutor), rt.Remedying("task-queued")), test.given)
			report := env.Sweep()
			env.Sweep()
			assert.Equal(t, test.want, rt.Verdicts(report.Findings))
			assert.Empty(t, report.Warnings)
			assert.Empty(t, env.Actions())
			if test.want != fails {
				assert.Empty(t, server.Writes())
				return
			}
			require.Equal(t, []airflow.TaskID{test.task.TaskID}, failedTasks(server))
			assert.Equal(t, "failed", server.Writes()[0].State)
			assert.Contains(t, server.Writes()[0].Note, "task-queued")
			assert.Equal(t, []string{rt.Reserve}, env.Changes())
		})
	}
	eachVersion(t, "without the opt-in it is explained", []airflow.Task{stuck}, func(t *testing.T, server *airflowtest.Airflow) {
		report := rt.NewEnv(t, connected(server, policy.KubernetesExecutor, ""), nil).Sweep()
		require.Equal(t, "task-queued: explained", rt.Verdicts(report.Findings))
		assert.Contains(t, report.Findings[0].Fix, "forfeits its retries")
		assert.Empty(t, server.Writes())
	})
}

func TestEveryPageOfTasksIsReadAndEachIndexEvaluatedByItself(t *testing.T) {
	var (
		tasks []airflow.Task
		stuck []airflow.TaskID
	)
	for i := range 25 {
		if tasks = append(tasks, task("queued", time.Duration(i%2)*time.Hour, mapped(i))); i%2 == 1 {
			stuck = append(stuck, tasks[i].TaskID)
		}
	}
	eachVersion(t, "pages of 7", tasks, func(t *testing.T, server *airflowtest.Airflow) {
		server.SetPageLimit(7)
		rt.NewEnv(t, connected(server, policy.KubernetesExecutor, rt.Remedying("task-queued")), nil).Sweep()
		assert.ElementsMatch(t, stuck, failedTasks(server))
	})
}

func TestATaskIsReadAgainJustBeforeItIsFailed(t *testing.T) {
	for name, change := range map[string]func(*rt.Env, *airflowtest.Airflow){
		"it starts to run":             func(_ *rt.Env, a *airflowtest.Airflow) { a.Put(task("running", time.Hour)) },
		"it is queued anew":            func(_ *rt.Env, a *airflowtest.Airflow) { a.Put(task("queued", 0)) },
		"its pod is created":           func(env *rt.Env, _ *airflowtest.Airflow) { env.Set(rt.ETL(0, rt.Worker)) },
		"pods can no longer be listed": func(env *rt.Env, _ *airflowtest.Airflow) { env.Refuse("list Pod", rt.ErrServer) },
	} {
		eachVersion(t, name, []airflow.Task{task("queued", time.Hour)}, func(t *testing.T, server *airflowtest.Airflow) {
			env := rt.NewEnv(t, connected(server, policy.KubernetesExecutor, rt.Remedying("task-queued")), nil)
			env.JustBefore(rt.Reserve, func() { change(env, server) })
			env.Sweep()
			assert.Empty(t, server.Writes())
		})
	}
}

func TestTaskAbandoned(t *testing.T) {
	const deletes = "task-abandoned: delete-pod"
	ended := func(ago time.Duration) airflow.Task {
		return task("failed", time.Hour, func(t *airflow.Task) { t.EndedAt = ct.Ago(ago).Time })
	}
	pending := ct.Scene{rt.ETL(150*time.Second, rt.Worker)}
	for _, test := range []struct {
		task airflow.Task
		rt.Row
	}{
		{ended(2 * time.Minute), rt.Row{Name: "as its grace ends", Given: pending, Want: deletes, Writes: rt.DeletesPod("etl-1")}},
		{task("", time.Hour), rt.Row{Name: "the task was cleared", Given: pending, Want: deletes, Writes: rt.DeletesPod("etl-1")}},
		{ended(time.Hour), rt.Row{Name: "it comes before the pod's own cause", Given: rt.NoSecret(rt.Worker), Want: deletes, Writes: rt.DeletesPod("etl-1")}},
		{task("failed", time.Hour, mapped(3)), rt.Row{Name: "one index of a mapped task", Given: pending.But(rt.Annotated("Pod", "map_index", "3")), Want: deletes, Writes: rt.DeletesPod("etl-1")}},

		{ended(2*time.Minute - time.Second), rt.Row{Name: "a second before its grace ends", Given: pending, Want: "task-abandoned: waiting"}},
		{ended(time.Hour), rt.Row{Name: "the pod is new", Given: ct.Scene{rt.ETL(time.Minute, rt.Worker)}, Want: "task-abandoned: waiting"}},
		{ended(time.Hour), rt.Row{Name: "the pod runs", Given: pending.But(rt.OnPods(ct.Running("base", time.Minute)))}},
		{ended(time.Hour), rt.Row{Name: "the pod has opted out", Given: pending.But(rt.Labelled("Pod", wellknown.Ignore, "true")), Want: deletes + " held by opt-out"}},
		{task("queued", time.Minute), rt.Row{Name: "the task is queued", Given: pending}},
		{task("running", time.Minute), rt.Row{Name: "the task runs", Given: pending}},
		{task("deferred", time.Minute), rt.Row{Name: "the task is deferred", Given: pending}},
		{task("hibernating", time.Minute), rt.Row{Name: "the state is not known", Given: pending}},
		{task("running", time.Minute, func(t *airflow.Task) { t.Try = 2 }), rt.Row{Name: "another try proves nothing", Given: pending}},
		{task("failed", time.Hour, mapped(4)), rt.Row{Name: "nor does a 404", Given: pending.But(rt.Annotated("Pod", "map_index", "3"))}},
		{task("queued", time.Minute), rt.Row{Name: "the pod's own cause still counts", Given: rt.NoSecret(rt.Worker), Want: "volume-source-missing: fail-pod", Writes: rt.FailsMisconfiguredPod("etl-1")}},
	} {
		eachVersion(t, test.Name, []airflow.Task{test.task}, func(t *testing.T, server *airflowtest.Airflow) {
			test.Policy = connected(server, policy.KubernetesExecutor, "")
			test.Run(t)
			assert.Empty(t, server.Writes())
		})
	}
}

func TestATaskThatStaysQueuedAfterItsWorkerWasFailedIsReported(t *testing.T) {
	for state, want := range map[string]int{"queued": 1, "up_for_retry": 0} {
		eachVersion(t, state, []airflow.Task{task("queued", 4*time.Minute)}, func(t *testing.T, server *airflowtest.Airflow) {
			env := rt.NewEnv(t, connected(server, policy.KubernetesExecutor, rt.Remedying("task-queued")), ct.MissingClaim(rt.ETL(4*time.Minute, rt.Worker), "data"))
			require.Equal(t, "claim-missing: fail-pod", rt.Verdicts(env.Sweep().Findings))
			server.Put(task(state, 4*time.Minute))

			env.Advance(time.Minute)
			assert.False(t, env.Sweep().Stuck(), "Airflow has time to notice")
			env.Advance(2 * time.Minute)
			unnoticed := slices.DeleteFunc(env.Sweep().Findings, func(f finding.Finding) bool {
				return f.State != finding.Stuck || !strings.Contains(f.Summary, "Airflow has not noticed")
			})
			assert.Len(t, unnoticed, want)
			assert.Empty(t, server.Writes(), "its retries are not forfeited before the grace ends")
		})
	}
}

func TestAnAirflowThatIsDownOrTalksNonsenseBlocksNothingElse(t *testing.T) {
	given := rt.NoSecret(rt.Worker).With(rt.StuckJob("other", rt.Long)...).With(ct.Pod("abandoned", 150*time.Second, ct.Worker("sales", load.Run, "report")))
	tasks := []airflow.Task{task("queued", time.Hour, mapped(0)), task("failed", time.Hour, func(t *airflow.Task) { t.Task = "report" })}
	for name, answer := range map[string]struct {
		status int
		body   string
	}{
		"down":                 {http.StatusServiceUnavailable, ""},
		"refusing":             {http.StatusForbidden, ""},
		"a login page":         {http.StatusOK, "<html>Sign in</html>"},
		"an empty object":      {http.StatusOK, "{}"},
		"null":                 {http.StatusOK, "null"},
		"a task's state alone": {http.StatusOK, `{"state":"failed"}`},
	} {
		eachVersion(t, name, tasks, func(t *testing.T, server *airflowtest.Airflow) {
			server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if !strings.Contains(r.URL.Path, "/taskInstances") {
					return false
				}
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(answer.status)
				fmt.Fprint(w, answer.body)
				return true
			})
			env := rt.NewEnv(t, connected(server, policy.KubernetesExecutor, rt.Remedying("task-queued")), given)
			for _, report := range []*finding.Report{env.Reconcile(rt.ETL(0)), env.Reconcile(ct.Pod("abandoned", 0)), env.Sweep()} {
				assert.NotEmpty(t, report.Warnings)
				assert.Empty(t, report.Errors)
			}
			assert.Equal(t, slices.Concat(rt.FailsMisconfiguredPod("etl-1"), rt.FailsJob("other")), env.Changes())
			assert.Empty(t, server.Writes())
		})
	}
}

func TestAirflowIsNotAskedAboutAnotherNamespace(t *testing.T) {
	server := airflowtest.New(t, 3, task("queued", time.Hour))
	env := rt.NewEnv(t, strings.Replace(connected(server, policy.KubernetesExecutor, ""), "namespace: "+ct.Home, "namespace: other", 1), rt.NoSecret(rt.Worker))
	assert.Equal(t, "volume-source-missing: fail-pod", rt.Verdicts(env.Sweep().Findings))
	assert.Empty(t, server.Requests())
}

func TestAMappedTaskIsOnlyReportedWhereAirflowWouldFailItsSiblings(t *testing.T) {
	for _, test := range []struct {
		release string
		index   int
		want    string
	}{
		{"3.1.0", 0, "task-queued: explained"},
		{"3.1.1", 0, "task-queued: explained"},
		{"3.1.2", 0, "task-queued: fail-task"},
		{"3.1.0", airflow.Unmapped, "task-queued: fail-task"},
	} {
		t.Run(fmt.Sprint(test.release, "/", test.index), func(t *testing.T) {
			stuck := task("queued", time.Hour, mapped(test.index))
			server := airflowtest.New(t, 3, stuck)
			server.SetRelease(test.release)
			report := rt.NewEnv(t, connected(server, policy.KubernetesExecutor, rt.Remedying("task-queued")), nil).Sweep()
			require.Equal(t, test.want, rt.Verdicts(report.Findings))
			if report.Findings[0].Remedy.Action == finding.FailTask {
				assert.Equal(t, []airflow.TaskID{stuck.TaskID}, failedTasks(server))
				return
			}
			assert.Contains(t, report.Findings[0].Remedy.Reason, "every instance")
			assert.Empty(t, server.Writes())
		})
	}
}
