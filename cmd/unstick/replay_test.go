package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/functions"
)

func TestEachFixtureReplaysToItsFinding(t *testing.T) {
	for fixture, want := range map[string]string{
		"airflow-missing-secret.jsonl": `stuck fail-pod planned: volume "creds" needs Secret "airflow-secret-14610"`,
		"cronjob-blocked.jsonl":        `stuck fail-job planned: image "127.0.0.1:5000/report:9" does not exist in its registry; this has blocked 10 runs`,
		"crash-loop.jsonl":             `stuck fail-job planned: container "main" keeps crashing: it has restarted 9 times, and last ended with exit code 3`,
		"secret-arrives-late.jsonl":    `waiting none : volume "creds" needs Secret "issued-late"`,
		"wire-resource.jsonl.gz":       `waiting none : volume "creds" needs Secret "does-not-exist"`,
	} {
		findings := reportOf(t, "replay", fixtures+fixture).Findings
		require.Len(t, findings, 1, fixture)
		f := findings[0]
		assert.Contains(t, fmt.Sprintf("%s %s %s: %s", f.State, f.Remedy.Action, f.Remedy.Status, f.Summary), want)
		assert.Equal(t, strings.HasPrefix(want, "waiting"), f.Over, fixture)
	}
}

func TestReferencesAreAcceptedAndNotCalledHealthy(t *testing.T) {
	r := run(t, "replay", fixtures+"wire-reference.jsonl.gz")
	assert.Zero(t, r.status)
	assert.Empty(t, r.out)
	assert.Contains(t, r.errOut, "Accepted 90 events, none with a pod or a Job to judge")
}

func TestABadLineIsNamedAndTheRestReplayed(t *testing.T) {
	lines := read(t, fixtures+"crash-loop.jsonl")
	r := runAs(t, "unstick", lines+strings.Replace(lines[:strings.Index(lines, "\n")+1], `"Ce-Id"`, `"Ce-Other"`, 1)+lines[:100], "replay", "-")
	assert.Equal(t, exitError, r.status)
	assert.Contains(t, r.out, "fail-job planned")
	assert.Regexp(t, "^error: -: line 6: the function answered 400: .*id: .*\nerror: -: line 7: not a line of JSON.*\n$", r.errOut)
}

func TestReplayShowsTheFindingsOfARunningFunction(t *testing.T) {
	f := functions.New(functions.Options{Log: io.Discard})
	require.NoError(t, f.Start(t.Context(), map[string]string{"UNSTICK_CLUSTER": "replay"}))
	server := httptest.NewServer(http.HandlerFunc(f.Handle))
	defer server.Close()
	// The second recording is of an earlier time, and is not judged by the clock of the first.
	for _, fixture := range []string{"crash-loop.jsonl", "wire-resource.jsonl.gz"} {
		assert.Equal(t, run(t, "replay", fixtures+fixture), run(t, "replay", fixtures+fixture, "--to", server.URL))
	}
}
