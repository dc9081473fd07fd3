package functions

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestTheSenderIsAskedToRetryOnlyWhatMayThenSucceed(t *testing.T) {
	for fromAPI, want := range map[int]int{
		http.StatusInternalServerError: http.StatusServiceUnavailable,
		http.StatusTooManyRequests:     http.StatusServiceUnavailable,
		http.StatusForbidden:           http.StatusNoContent,
		http.StatusNotFound:            http.StatusNoContent,
	} {
		t.Run(http.StatusText(fromAPI), func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(fromAPI) }))
			defer server.Close()
			f := New(Options{Log: io.Discard, Cluster: func() (*rest.Config, error) { return &rest.Config{Host: server.URL}, nil }})
			require.NoError(t, f.Start(t.Context(), nil))
			defer func() { assert.NoError(t, f.Stop(t.Context())) }()

			// Past the rate limit too, which must not turn a failure into a success.
			for range reconcileBurst + 1 {
				assert.Equal(t, want, answerTo(f, binary(t, changeTo(t, stuckJob("etl")[0]))).Code)
			}
			assert.Equal(t, want, answerTo(f, binary(t, apiserversource.NewPing(fake.Home, fake.Start))).Code)
		})
	}
}

// flaky fails the first reads of one kind, as the API server's transport would.
type flaky struct {
	*fake.Fake
	kind     kube.Kind
	failures int
}

func (c *flaky) Get(ctx context.Context, kind kube.Kind, namespace, name string) (kube.Object, error) {
	if kind != c.kind || c.failures == 0 {
		return c.Fake.Get(ctx, kind, namespace, name)
	}
	c.failures--
	err := errors.New("etcd is down")
	noteTransientFailure(ctx, err)
	return nil, err
}

func TestAReconcileThatFailsIsTriedAgainAFewTimes(t *testing.T) {
	for name, row := range map[string]struct {
		flaky
		remedied bool
	}{
		"the pod cannot be read":      {flaky{kind: kube.Pods, failures: maxRetries}, true},
		"its owner cannot be read":    {flaky{kind: kube.Jobs, failures: 1}, true},
		"the budget cannot be read":   {flaky{kind: kube.Leases, failures: 1}, true},
		"the rest is left to a sweep": {flaky{kind: kube.Pods, failures: maxRetries + 1}, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, api := liveFunction(t, stuckJob("etl")...)
				p, err := config.Load("")
				require.NoError(t, err)
				row.Fake = api
				f.live.pipeline = handlers.New(handlers.Options{Cluster: &row.flaky, Policy: func() *config.Policy { return p }})
				assert.Equal(t, http.StatusServiceUnavailable, answerTo(f, binary(t, changeTo(t, stuckJob("etl")[0]))).Code)
				time.Sleep(time.Hour)
				assert.Equal(t, row.remedied, remedied(api, "etl"))
			})
		})
	}
}
