package telemetry

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel"
	"go.uber.org/zap"
	"k8s.io/klog/v2"

	"github.com/unstick/unstick/internal/finding"
)

const hostile = "\x1b[2J\u009b31m\u202egnp\x7f\U000e0041 größe"

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func stuck(namespace, job string, cause finding.Cause) finding.Finding {
	return finding.Finding{
		Namespace: namespace, Kind: "Pod", Name: job + "-x7k2p", Owner: finding.Ref{Kind: "Job", Name: job}, Workload: "Job/" + job,
		Cause: cause, State: finding.Stuck, Since: noon.Add(-7 * time.Minute), Summary: "it crashes", Fix: "mend it",
		Remedy: finding.Remedy{Action: finding.FailJob, Status: finding.Applied},
	}
}

func newLogger(t *testing.T, level string) (*zap.SugaredLogger, *bytes.Buffer) {
	t.Helper()
	var out bytes.Buffer
	logger, err := NewLogger(map[string]string{envLogLevel: level}, &out)
	require.NoError(t, err)
	return logger, &out
}

func entries(t *testing.T, out *bytes.Buffer) []map[string]any {
	t.Helper()
	var all []map[string]any
	for line := range strings.Lines(out.String()) {
		var entry map[string]any
		require.NoError(t, json.Unmarshal([]byte(line), &entry), line)
		all = append(all, entry)
	}
	return all
}

func TestTheLoggerStartsSilentlyAndHasKnativesShape(t *testing.T) {
	logger, out := newLogger(t, "DEBUG")
	assert.Empty(t, out.String())

	logger.Errorw("Broke", "after", time.Second)
	entry := entries(t, out)[0]
	assert.Subset(t, entry, map[string]any{"severity": "ERROR", "logger": "unstick", "message": "Broke", "after": "1s"})
	assert.Contains(t, entry, "timestamp")
	assert.NotContains(t, entry, "stacktrace")
}

func TestTheLevel(t *testing.T) {
	for level, want := range map[string]int{"debug": 3, "": 2, "warn": 1, "error": 0} {
		logger, out := newLogger(t, level)
		logger.Debug("one")
		logger.Info("two")
		logger.Warn("three")
		assert.Len(t, entries(t, out), want, level)
	}
	for _, level := range []string{"loud", "fatal"} {
		_, err := NewLogger(map[string]string{envLogLevel: level}, &bytes.Buffer{})
		assert.ErrorContains(t, err, envLogLevel)
	}
}

func TestEveryActionOfABurstLeavesItsLineInAQuietLog(t *testing.T) {
	logger, out := newLogger(t, "warn")
	listener, f := Log(logger), stuck("batch", "nightly", "crash-loop")
	for range 500 {
		listener.Found(t.Context(), &f)
		listener.Acted(t.Context(), &f, noon)
	}
	assert.Len(t, entries(t, out), 500)
}

func TestOneLineForEachThingTold(t *testing.T) {
	logger, out := newLogger(t, "")
	listener, f := finding.Listeners{Log(logger), (*Metrics)(nil)}, stuck("batch", "nightly", "crash-loop")
	f.Exits = []finding.Exit{{Message: "password=hunter2"}}
	refused, waiting := f, f
	refused.Remedy.Status, refused.Remedy.Reason, waiting.State = finding.Failed, "forbidden", finding.Waiting

	listener.Found(t.Context(), &f)
	listener.Acted(t.Context(), &f, noon)
	listener.Acted(t.Context(), &refused, noon)
	listener.Incident(t.Context(), &finding.Incident{Namespace: "batch", Shared: "image app:1", Workloads: []string{"a", "b"}})
	listener.Swept(t.Context(), &finding.Report{Judged: 9, Findings: []finding.Finding{f, f, waiting}})
	listener.Swept(t.Context(), &finding.Report{Errors: []string{"list pods: forbidden"}})

	want := []map[string]any{
		{"severity": "INFO", "message": "Workload is stuck", "id": f.ID(), "object": "Pod/nightly-x7k2p", "owner": "Job/nightly", "fix": "mend it"},
		{"severity": "WARNING", "message": "Remedy applied", "namespace": "batch", "action": "fail-job", "cause": "crash-loop"},
		{"severity": "ERROR", "message": "Remedy failed", "reason": "forbidden"},
		{"severity": "WARNING", "message": "Workloads share a cause", "shared": "image app:1", "workloadCount": 2.0},
		{"severity": "INFO", "message": "Sweep ended", "judged": 9.0, "stuck": 2.0, "waiting": 1.0},
		{"severity": "WARNING", "message": "Sweep ended", "errors": []any{"list pods: forbidden"}},
	}
	got := entries(t, out)
	require.Len(t, got, len(want))
	for i := range want {
		assert.Subset(t, got[i], want[i])
	}
	assert.NotContains(t, out.String(), "hunter2")
}

func TestAnyLineIsHarmlessInATerminalAndLosesNothing(t *testing.T) {
	logger, out := newLogger(t, "")
	logger.Infow("Said", "what", hostile)
	assert.Contains(t, out.String(), `\u001b[2J\u009b31m\u202egnp\u007f\udb40\udc41 größe`)
	assert.Equal(t, hostile, entries(t, out)[0]["what"])
}

func TestClusterTextIsHarmlessEvenWhenDecoded(t *testing.T) {
	logger, out := newLogger(t, "")
	f := stuck("batch", "nightly", "crash-loop")
	f.Evidence = hostile
	Log(logger).Found(t.Context(), &f)
	Log(logger).Swept(t.Context(), &finding.Report{Errors: []string{hostile}})

	const spelled = `\x1b[2J\u009b31m\u202egnp\x7f\U000e0041 größe`
	assert.Equal(t, spelled, entries(t, out)[0]["evidence"])
	assert.Equal(t, []any{spelled}, entries(t, out)[1]["errors"])
}

func TestALongReportStillFitsOneContainerLogLine(t *testing.T) {
	logger, out := newLogger(t, "")
	many := slices.Repeat([]string{strings.Repeat("x", 5000)}, 100)
	Log(logger).Swept(t.Context(), &finding.Report{Namespaces: many, Errors: many, Warnings: many})
	assert.Less(t, out.Len(), 16<<10)
	assert.Equal(t, 100.0, entries(t, out)[0]["errorCount"])
	assert.Len(t, many[0], 5000, "the report is the caller's")
}

func TestLibrariesLogJSONToo(t *testing.T) {
	logger, out := newLogger(t, "")
	RouteLibraryLogs(logger)
	t.Cleanup(func() { RouteLibraryLogs(zap.NewNop().Sugar()) })

	klog.Background().Info("Waited before sending request")
	klog.V(4).Info("chatter")
	otel.Handle(errors.New("connection refused"))

	got := entries(t, out)
	require.Len(t, got, 2)
	assert.Subset(t, got[0], map[string]any{"logger": "unstick.client-go", "message": "Waited before sending request"})
	assert.Subset(t, got[1], map[string]any{"logger": "unstick.metrics", "error": "connection refused"})
}
