package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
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
}
