package main

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHistoryTellsNoEpisodesFromNoResource(t *testing.T) {
	const list = `{"apiVersion": "unstick.dev/v1", "kind": "EpisodeList", "items": [`
	const one = `{"apiVersion": "unstick.dev/v1", "kind": "Episode", "metadata": {"name": "a-1", "namespace": "etl"},
		"status": {"outcome": "open"}, "spec": {"workload": "job/a", "cause": "crash-loop", "since": "2026-03-02T11:20:00Z"}}`
	const damaged = `{"apiVersion": "unstick.dev/v1", "kind": "Episode", "metadata": {"name": "b-1", "namespace": "etl"}, "spec": {"since": 1}}`
	for name, test := range map[string]struct {
		answer      int
		body        string
		status      int
		out, errOut string
	}{
		"none":          {http.StatusOK, list + "]}", 0, "No episodes are on record in namespace etl", ""},
		"one":           {http.StatusOK, list + one + "]}", 0, "job/a", ""},
		"one damaged":   {http.StatusOK, list + one + "," + damaged + "]}", exitError, "job/a", "episode etl/b-1 is damaged"},
		"not installed": {http.StatusNotFound, "", exitError, "", "keeps no history"},
		"forbidden":     {http.StatusForbidden, "", exitError, "", "role view"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/apis/unstick.dev/v1/namespaces/etl/episodes" {
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(test.answer)
				_, _ = w.Write([]byte(test.body))
			}
		}))
		r := run(t, "history", "-n", "etl", "--since", "7d", "--server", server.URL)
		server.Close()
		assert.Equal(t, test.status, r.status, name)
		assert.Contains(t, r.out, test.out, name)
		assert.Equal(t, test.out == "", r.out == "", name)
		assert.Contains(t, r.errOut, test.errOut, name)
	}
}

func TestHistoryAndApproveRefuseBadArgumentsBeforeAnyRequest(t *testing.T) {
	for _, since := range []string{"7", "d", "-1h", "0s", "1.5d", "99999999d", "a week"} {
		assert.Contains(t, run(t, "history", "--since="+since).errOut, "is not a length of time", since)
	}
	assert.Contains(t, run(t, "approve", "report").errOut, "unstick approve job/report")
	assert.Contains(t, run(t, "approve", "secret/report").errOut, `cannot approve a "secret"`)
}
