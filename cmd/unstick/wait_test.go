package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
)

// orders is long enough that a line of wrapped text begins with one.
var orders = strings.Repeat("::add-mask::a ", 20) + "##[error]b ##vso[task.complete]c ##teamcity[d]"

// serverOfJobs has a Job that is complete, two that have failed and one that is suspended, and forbids all else.
func serverOfJobs(t *testing.T) string {
	job := func(name, condition string) string {
		return fmt.Sprintf(`{"metadata": {"name": %q, "namespace": "ci", "uid": %[1]q, "labels": {"is": %[1]q}},
			"status": {"conditions": [{"type": %q, "status": "True", "reason": "Why"}]}}`, name, condition)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodGet, r.Method)
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path != "/apis/batch/v1/namespaces/ci/jobs":
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Query().Has("watch"):
			<-r.Context().Done()
		default:
			fmt.Fprintf(w, `{"apiVersion": "batch/v1", "kind": "JobList", "metadata": {"resourceVersion": "1"}, "items": [%s, %s, %s, %s]}`,
				job("good", "Complete"), job("bad", "Failed"), job("later", "Suspended"),
				strings.Replace(job("bossy", "Failed"), "Why", orders, 1))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestTheExitStatusOfWait(t *testing.T) {
	server := serverOfJobs(t)
	const good = "{apiVersion: batch/v1, kind: Job, metadata: {name: good}}\n"
	for _, row := range []struct {
		args, input string
		status      int
		says        string
	}{
		{"job/good", "", 0, "1 workload: 1 done"},
		{"jobs good good", "", 0, "1 workload: 1 done"},
		{"job -l is=good", "", 0, "1 workload: 1 done"},
		{"-f -", good, 0, "1 workload: 1 done"},
		{"-f - job/bad", good, 1, "Job ci/bad has failed: Why."},
		{"job/later --timeout 1ns", "", 1, "Job ci/later has timed out"},
		{"job/good job/typo", "", 2, "error: Job ci/typo: it does not exist"},
		{"job -l is=typo", "", 2, "error: no workload in namespace ci matches is=typo"},
		{"-l is=good", "", 2, "deploy,job -l is=good"},
		{"-f -", "", 2, "error: <stdin>: there are no objects"},
		{"-f -", good + "---\nkind: [", 2, "error: <stdin>:"},
		{"-f -", "{apiVersion: v1, kind: Service, metadata: {name: good}}", 2, "error: the manifests have no Deployment"},
		{"", "", 2, "error: name what to wait for"},
		{"good", "", 2, "needs a type and a name"},
		{"cronjob/good", "", 2, `cannot wait for a "cronjob"`},
		{"job/good -l is=bad", "", 2, "not with names"},
		{"job/good --patience -1s", "", 2, "cannot be negative"},
	} {
		r := runAs(t, "unstick", row.input, append([]string{"wait", "-s", server, "-n", "ci"}, strings.Fields(row.args)...)...)
		assert.Equal(t, row.status, r.status, row.args)
		assert.Contains(t, r.out+r.errOut, row.says, row.args)
	}
}

func TestWaitGivesACIRunnerNoOrders(t *testing.T) {
	args := []string{"wait", "-s", serverOfJobs(t), "-n", "ci", "job/bossy"}
	plain, encoded := run(t, args...).out, run(t, append(args, "-o", "json")...).out
	assert.Contains(t, plain, "task.complete")
	assert.NotRegexp(t, `(?m)^\s*::|##\w*\[`, plain+encoded)
	var result finding.WaitResult
	require.NoError(t, json.Unmarshal([]byte(encoded), &result))
	assert.Equal(t, orders, result.Workloads[0].Message)
}

func TestWaitPrintsOnlyJSONOnStandardOutput(t *testing.T) {
	r := run(t, "wait", "-s", serverOfJobs(t), "-n", "ci", "job/good", "job/bad", "job/typo", "-o", "json")
	var result finding.WaitResult
	require.NoError(t, json.Unmarshal([]byte(r.out), &result))
	var outcomes []string
	for _, workload := range result.Workloads {
		outcomes = append(outcomes, workload.Name+" "+string(workload.Outcome))
	}
	assert.Equal(t, []string{"good done", "bad failed", "typo error"}, outcomes)
}
