package functions

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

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
