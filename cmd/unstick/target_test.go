package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOneRefusalOfABusyAPIServerFailsNoCommand(t *testing.T) {
	cluster, err := url.Parse(clusterWith(t, "maxMode: observe"))
	require.NoError(t, err)
	var requests atomic.Int32
	busy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		httputil.NewSingleHostReverseProxy(cluster).ServeHTTP(w, r)
	}))
	defer busy.Close()
	r := run(t, "scan", "-n", "etl", "--server", busy.URL)
	assert.Zero(t, r.status, r)
	assert.Greater(t, requests.Load(), int32(1))

	requests.Store(0)
	r = runAs(t, "unstick", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", "check", "-f", "-", "--live", "--server", busy.URL)
	assert.Zero(t, r.status, r)
}

func TestOnlyACommandThatReadsSavedOutputSuggestsIt(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	for command, suggests := range map[string]bool{
		"scan": true, "explain job/a": true, "wait job/a": false, "history": false, "record": false, "approve job/a": false,
	} {
		for _, server := range []string{"", " --server " + closed.URL} {
			said := run(t, strings.Fields(command+server)...).errOut
			assert.Contains(t, said, "cluster", command)
			assert.Equal(t, suggests, strings.Contains(said, "with -f"), "%s: %s", command, said)
		}
	}
}
