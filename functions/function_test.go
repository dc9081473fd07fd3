package functions

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/apiserversource"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
)

func probe(f *Function, name string) *httptest.ResponseRecorder {
	return answerTo(f, httptest.NewRequest(http.MethodGet, "/health/"+name, nil))
}

func TestBadSettingsStopTheStart(t *testing.T) {
	for want, env := range map[string]map[string]string{
		"UNSTICK_CLUSTER": {"UNSTICK_CLUSTER": "Replay"},
		"K_SINK":          {"K_SINK": "::"},
	} {
		f := New(Options{Log: io.Discard})
		assert.Regexp(t, want, f.Start(t.Context(), env))
		assert.Equal(t, http.StatusServiceUnavailable, probe(f, "readiness").Code)
		assert.NoError(t, f.Stop(t.Context()))
	}
}

func TestWithNoClusterItSaysSoAndIsNotReady(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var log bytes.Buffer
	f := New(Options{Log: &log})
	require.NoError(t, f.Start(t.Context(), nil))
	assert.Contains(t, log.String(), "there is no cluster to reach")
	assert.Nil(t, f.replay, "it never falls back to a replay unasked")

	for _, answer := range []*httptest.ResponseRecorder{probe(f, "readiness"), answerTo(f, binary(t, apiserversource.NewPing("", fake.Start)))} {
		assert.Equal(t, http.StatusServiceUnavailable, answer.Code)
		assert.Contains(t, answer.Body.String(), "there is no cluster to reach")
	}
	assert.Equal(t, http.StatusOK, probe(f, "liveness").Code)
}

func TestItIsReadyOnceTheAPIServerAnswers(t *testing.T) {
	var status, requests atomic.Int32
	status.Store(http.StatusUnauthorized)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(int(status.Load()))
	}))
	defer server.Close()
	f := New(Options{Log: io.Discard, Cluster: func() (*rest.Config, error) { return &rest.Config{Host: server.URL}, nil }})
	require.NoError(t, f.Start(t.Context(), nil))
	assert.Zero(t, requests.Load(), "it starts with no discovery and no warm-up")

	require.Eventually(t, func() bool {
		return strings.Contains(probe(f, "readiness").Body.String(), "the API server cannot be reached")
	}, time.Minute, time.Millisecond)
	status.Store(http.StatusOK)
	require.Eventually(t, func() bool { return probe(f, "readiness").Code == http.StatusOK }, time.Minute, time.Millisecond)
}

func TestARequestThatOvertakesStartWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(Options{Log: io.Discard})
		assert.Equal(t, http.StatusServiceUnavailable, answerTo(f, binary(t, apiserversource.NewPing("", fake.Start))).Code, "but not for ever")

		status, ping := make(chan int), binary(t, apiserversource.NewPing("", fake.Start))
		go func() { status <- answerTo(f, ping).Code }()
		synctest.Wait()
		require.NoError(t, f.Start(t.Context(), map[string]string{"UNSTICK_CLUSTER": "replay"}))
		assert.Equal(t, http.StatusNoContent, <-status)
	})
}

func TestServeLeavesNothingRunningWhenItRefusesAWatch(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	var log bytes.Buffer
	err = New(Options{Log: &log}).Serve(t.Context(), Serving{Listener: listener, Watch: true, Env: map[string]string{"UNSTICK_CLUSTER": "replay"}})
	assert.ErrorContains(t, err, "a watch needs a live cluster")
	assert.Contains(t, log.String(), "Stopped", "the sink and the metrics server have been started")
}

func TestServeStopsCleanly(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() {
		served <- New(Options{Log: io.Discard}).Serve(ctx, Serving{Listener: listener, Env: map[string]string{"UNSTICK_CLUSTER": "replay"}})
	}()
	response, err := http.Get("http://" + listener.Addr().String() + "/health/readiness")
	require.NoError(t, err)
	response.Body.Close()
	assert.Equal(t, http.StatusOK, response.StatusCode)

	stop()
	assert.NoError(t, <-served)
	_, err = listener.Accept()
	assert.ErrorIs(t, err, net.ErrClosed)
}
