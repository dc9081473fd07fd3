package functions

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/unstick/unstick/internal/kube"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/telemetry"
)

func TestAWatchCountsWhatItDropsAndWarnsOnce(t *testing.T) {
	var pushed bytes.Buffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&pushed, r.Body) }))
	f, _ := liveFunction(t)
	core, logs := observer.New(zap.WarnLevel)
	f.log = zap.New(core).Sugar()
	var err error
	f.metrics, err = telemetry.NewMetrics(t.Context(), map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL})
	require.NoError(t, err)

	require.True(t, f.live.reconciles.ready.TryAcquire(maxReconciles))
	w := newWatcher(f)
	for range 10 {
		w.send(t.Context(), changeTo(t, stuckJob("etl")[0]))
	}
	require.NoError(t, f.Stop(t.Context()))
	collector.Close()
	assert.Contains(t, pushed.String(), telemetry.Overloaded)
	assert.Equal(t, 1, logs.Len())
}

func TestChangesWaitForTheFirstSweepButNotForEver(t *testing.T) {
	for lasts, held := range map[time.Duration]time.Duration{5 * time.Second: 5 * time.Second, time.Hour: sweepResponseTimeout} {
		synctest.Test(t, func(t *testing.T) {
			f, api := liveFunction(t)
			var reconciled time.Time
			api.Before(func(call fake.Call) error {
				if call.Name == "etl-1" {
					reconciled = time.Now()
				} else if call.Kind == kube.Namespaces && call.Verb == fake.List {
					time.Sleep(lasts)
				}
				return nil
			})
			w, began := newWatcher(f), time.Now()
			go w.sweep(t.Context(), "")
			w.deliver(t.Context(), changeTo(t, stuckJob("etl")[0]))
			assert.Equal(t, held, reconciled.Sub(began))
		})
	}
}
