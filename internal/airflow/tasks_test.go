package airflow_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/airflow/airflowtest"
)

const run = "scheduled__2026-03-01T00:00:00+00:00"

var extract = queuedTask("extract", airflow.Unmapped)

func queuedTask(name string, index int) airflow.Task {
	return airflow.Task{
		TaskID: airflow.TaskID{DAG: "etl", Run: run, Task: name, MapIndex: index},
		State:  "queued", Try: 1, Queue: "default", QueuedAt: time.Date(2026, 3, 1, 0, 0, 5, 250_000_000, time.UTC),
	}
}

func mapped(n int) []airflow.Task {
	tasks := make([]airflow.Task, n)
	for i := range tasks {
		tasks[i] = queuedTask("part", i)
	}
	return tasks
}

func eachVersion(t *testing.T, test func(t *testing.T, version int)) {
	t.Helper()
	for _, version := range []int{2, 3} {
		t.Run(fmt.Sprint("Airflow ", version), func(t *testing.T) { test(t, version) })
	}
}

// answering replaces the answer to one method's requests about tasks.
func answering(method string, code int, body string) func(http.ResponseWriter, *http.Request) bool {
	return func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != method || !strings.Contains(r.URL.Path, "/taskInstances") {
			return false
		}
		w.WriteHeader(code)
		_, _ = io.WriteString(w, body)
		return true
	}
}

// row is extract as Airflow sends it, after replacing pairs of strings.
func row(edits ...string) string {
	return strings.NewReplacer(edits...).Replace(`{"dag_id":"etl","dag_run_id":"` + run + `","task_id":"extract",` +
		`"map_index":-1,"state":"queued","try_number":1,"queue":"default","queued_when":"2026-03-01T01:00:05.25+01:00","end_date":null}`)
}

func list(total int, rows ...string) string {
	return fmt.Sprintf(`{"task_instances":[%s],"total_entries":%d}`, strings.Join(rows, ","), total)
}

func TestQueuedReadsEveryPage(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		for _, c := range []struct{ tasks, pageLimit int }{{0, 100}, {100, 100}, {101, 100}, {250, 100}, {20, 7}} {
			running := queuedTask("running", airflow.Unmapped)
			running.State = "running"
			server := airflowtest.New(t, version, append(mapped(c.tasks), running)...)
			server.SetPageLimit(c.pageLimit)

			tasks, err := airflow.New(server.Conn()).Queued(t.Context())
			require.NoError(t, err)
			assert.ElementsMatch(t, mapped(c.tasks), tasks)
		}
	})
}

func TestQueuedListsATaskOnceWhenRowsShift(t *testing.T) {
	first := queuedTask("first", airflow.Unmapped)
	first.State = "scheduled"
	server := airflowtest.New(t, 3, append([]airflow.Task{first}, mapped(101)...)...)
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Query().Get("offset") == "100" {
			server.Put(queuedTask("first", airflow.Unmapped))
		}
		return false
	})

	tasks, err := airflow.New(server.Conn()).Queued(t.Context())
	require.NoError(t, err)
	assert.Equal(t, mapped(101), tasks)
}

func TestQueuedRefusesNonsense(t *testing.T) {
	for name, c := range map[string]struct{ body, want string }{
		"HTML":              {"\n<!doctype html><title>Sign in</title>", "HTML"},
		"nothing":           {"", "not Airflow's JSON"},
		"null":              {"null", "lacks task_instances"},
		"a null list":       {`{"task_instances":null,"total_entries":0}`, "lacks task_instances"},
		"no total":          {`{"task_instances":[]}`, "total_entries"},
		"a negative total":  {list(-1), "negative"},
		"a null row":        {list(1, "null"), "lacks dag_id"},
		"an ignored filter": {list(1, row(`"queued"`, `"running"`)), "not queued"},
		"an ignored offset": {list(5, row()), "only repeats"},
		"an ignored limit":  {list(101, strings.Repeat(row()+",", 100)+row()), "more than the 100"},
		"missing pages":     {list(5), "end after 0 of 5"},
		"too many":          {list(20_001, row()), "the limit is 20000"},
		"a huge body":       {list(0) + strings.Repeat(" ", 8<<20), "larger than 8 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			server := airflowtest.New(t, 3)
			server.Intercept(answering(http.MethodGet, http.StatusOK, c.body))
			tasks, err := airflow.New(server.Conn()).Queued(t.Context())
			assert.ErrorContains(t, err, c.want)
			assert.Nil(t, tasks)
		})
	}
}

func TestQueuedGivesUpOnEndlessPages(t *testing.T) {
	server := airflowtest.New(t, 2)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return answering(http.MethodGet, http.StatusOK, list(9999, row("-1", r.URL.Query().Get("offset"))))(w, r)
	})
	_, err := airflow.New(server.Conn()).Queued(t.Context())
	assert.ErrorContains(t, err, "no end after 400 pages")
}

func TestTaskReadsEveryField(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		ended := queuedTask("part", 0)
		ended.State, ended.Try, ended.Executor, ended.EndedAt = "failed", 3, "KubernetesExecutor", ended.QueuedAt.Add(time.Hour)
		cleared := airflow.Task{TaskID: queuedTask("cleared", airflow.Unmapped).TaskID}
		client := airflow.New(airflowtest.New(t, version, extract, ended, cleared).Conn())

		for _, want := range []airflow.Task{extract, ended, cleared} {
			task, err := client.Task(t.Context(), want.TaskID)
			require.NoError(t, err)
			assert.Equal(t, want, task)
		}
		_, err := client.Task(t.Context(), queuedTask("part", 1).TaskID)
		assert.ErrorIs(t, err, airflow.ErrNotFound)
	})
}

func TestTaskRefusesNonsense(t *testing.T) {
	server := airflowtest.New(t, 3)
	client := airflow.New(server.Conn())
	server.Intercept(answering(http.MethodGet, http.StatusOK, row()))
	task, err := client.Task(t.Context(), extract.TaskID)
	require.NoError(t, err, "the row that the cases damage is sound")
	require.Equal(t, extract, task)

	for name, c := range map[string]struct {
		code       int
		body, want string
	}{
		"no state":         {200, row(`"state":"queued",`, ""), "lacks state"},
		"an empty state":   {200, row(`"queued"`, `""`), "unknown state"},
		"an unknown state": {200, row(`"queued"`, `"thinking"`), `unknown state "thinking"`},
		"a null index":     {200, row("-1", "null"), "lacks map_index"},
		"no queued time":   {200, row("queued_when", "queued_at"), "lacks queued_when"},
		"a zoneless time":  {200, row("+01:00", ""), "not Airflow's JSON"},
		"another task":     {200, row("extract", "load"), "another task"},
		"another run":      {200, row("scheduled__", "manual__"), "another task"},
		"another index":    {200, row("-1", "0"), "another task"},
		"half a body":      {200, row()[:40], "not Airflow's JSON"},
		"a proxy's 404":    {404, "<h1>Not Found</h1>", "not from Airflow's API"},
		"an unknown route": {404, `{"error":"API route not found"}`, "not from Airflow's API"},
		"a server error":   {500, `{"detail":"database is\n\u001b[2Jlocked"}`, `500 Internal Server Error: database is \x1b[2Jlocked`},
	} {
		t.Run(name, func(t *testing.T) {
			server.Intercept(answering(http.MethodGet, c.code, c.body))
			_, err := client.Task(t.Context(), extract.TaskID)
			assert.ErrorContains(t, err, c.want)
			assert.NotErrorIs(t, err, airflow.ErrNotFound)
		})
	}
}

func TestFailWritesToOneInstanceOnly(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		server := airflowtest.New(t, version, append(mapped(3), extract)...)
		client, part := airflow.New(server.Conn()), queuedTask("part", 0).TaskID

		assert.NoError(t, client.Fail(t.Context(), extract.TaskID, "no pod"))
		assert.NoError(t, client.Fail(t.Context(), part, "none either"))
		assert.ErrorIs(t, client.Fail(t.Context(), queuedTask("part", airflow.Unmapped).TaskID, "lost its index"), airflow.ErrNotFound)
		assert.Equal(t, []airflowtest.Write{
			{TaskID: extract.TaskID, State: "failed", Note: "no pod"},
			{TaskID: part, State: "failed", Note: "none either"},
		}, server.Writes())
	})
}

func TestFailReportsATaskThatFailedMeanwhile(t *testing.T) {
	server := airflowtest.New(t, 3, extract)
	client := airflow.New(server.Conn())
	require.NoError(t, client.Fail(t.Context(), extract.TaskID, "first"))
	assert.ErrorIs(t, client.Fail(t.Context(), extract.TaskID, "second"), airflow.ErrChanged)
	assert.Len(t, server.Writes(), 1)
}

func TestFailCutsANoteToFit(t *testing.T) {
	server := airflowtest.New(t, 3, extract)
	require.NoError(t, airflow.New(server.Conn()).Fail(t.Context(), extract.TaskID, strings.Repeat("é", 1001)))
	assert.True(t, utf8.ValidString(server.Writes()[0].Note))
	assert.True(t, strings.HasSuffix(server.Writes()[0].Note, "é..."))
}

func TestFailSucceedsWithoutItsNoteOnAirflow2(t *testing.T) {
	server := airflowtest.New(t, 2, extract)
	server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/setNote") && answering(http.MethodPatch, http.StatusInternalServerError, "")(w, r)
	})
	require.NoError(t, airflow.New(server.Conn()).Fail(t.Context(), extract.TaskID, "no pod"))
	assert.Equal(t, []airflowtest.Write{{TaskID: extract.TaskID, State: "failed"}}, server.Writes())
}

func TestFailBelievesOnlyAFailedState(t *testing.T) {
	done := row(`"queued"`, `"failed"`)
	for name, c := range map[string]struct {
		version    int
		body, want string
	}{
		"a list of it":       {3, list(1, done), ""},
		"the task itself":    {3, done, ""},
		"still queued":       {3, list(1, row()), `the state is "queued"`},
		"an empty list":      {3, list(0), "0 tasks instead of one"},
		"several":            {3, list(2, done, done), "2 tasks instead of one"},
		"another task":       {3, list(1, row(`"queued"`, `"failed"`, "extract", "load")), "another task"},
		"a login page":       {3, "<html>", "HTML"},
		"Airflow 2, dry run": {2, "{}", `the state is "queued"`},
	} {
		t.Run(name, func(t *testing.T) {
			server := airflowtest.New(t, c.version, extract)
			server.Intercept(answering(http.MethodPatch, http.StatusOK, c.body))
			err := airflow.New(server.Conn()).Fail(t.Context(), extract.TaskID, "no pod")
			if c.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.want)
			}
		})
	}
}

// oddRuns are run ids that mean something in a URL, and must mean nothing to the client.
var oddRuns = []string{run, "a b+c", "what?x=1", "100%", "a%2Fb", "a#b", "a..b", "~x", "a;b", `a\b`, "größe"}

func TestOddRunIDsNameTheirOwnTask(t *testing.T) {
	eachVersion(t, func(t *testing.T, version int) {
		server := airflowtest.New(t, version)
		client := airflow.New(server.Conn())
		var want []airflowtest.Write
		for _, id := range oddRuns {
			task := extract
			task.Run = id
			server.Put(task)
			assert.NoError(t, client.Fail(t.Context(), task.TaskID, "no pod"))
			want = append(want, airflowtest.Write{TaskID: task.TaskID, State: "failed", Note: "no pod"})
		}
		assert.Equal(t, want, server.Writes())
	})
}

func TestIDsThatCouldNameSomethingElseAreNeverSent(t *testing.T) {
	server := airflowtest.New(t, 3, extract)
	client := airflow.New(server.Conn())
	for _, bad := range []string{"", "~", ".", "..", "a/b", "../../variables", "a\x1b[2J", "\xff", strings.Repeat("x", 251)} {
		for part, id := range map[string]airflow.TaskID{
			"the DAG id":  {DAG: bad, Run: run, Task: "extract"},
			"the run id":  {DAG: "etl", Run: bad, Task: "extract"},
			"the task id": {DAG: "etl", Run: run, Task: bad},
		} {
			_, err := client.Task(t.Context(), id)
			require.ErrorContains(t, err, part)
			assert.NotContains(t, err.Error(), "\x1b")
			assert.ErrorContains(t, client.Fail(t.Context(), id, ""), part)
		}
	}
	assert.ErrorContains(t, client.Fail(t.Context(), queuedTask("part", -2).TaskID, ""), "map index")
	assert.Empty(t, server.Requests())
}
