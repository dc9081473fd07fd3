package sink

import (
	"context"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/episode/episodetest"
	"github.com/unstick/unstick/internal/finding"
)

var sinkNoon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func sinkFinding() *finding.Finding {
	return &finding.Finding{
		Namespace: "batch", Kind: "Pod", Name: "nightly-x7k2p", Cause: "crash-loop", State: finding.Stuck,
		Due: sinkNoon.Add(-time.Minute), Summary: "it crashes",
		Remedy: finding.Remedy{Action: finding.FailJob, Status: finding.Applied},
	}
}

// sinkReceiver records every attempt, and answers with its statuses in turn and then with 202.
type sinkReceiver struct {
	t        *testing.T
	statuses []int
	// gate, if set, holds every answer back until it is closed.
	gate chan struct{}

	mu     sync.Mutex
	events []*event.Event
}

func (r *sinkReceiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	e, err := cehttp.NewEventFromHTTPRequest(req)
	if !assert.NoError(r.t, err) || !assert.NoError(r.t, e.Validate()) {
		return
	}
	if r.gate != nil {
		select {
		case <-r.gate:
		case <-req.Context().Done():
			return
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	status := http.StatusAccepted
	if len(r.events) < len(r.statuses) {
		status = r.statuses[len(r.events)]
	}
	r.events = append(r.events, e)
	w.Header().Set("Location", "/elsewhere")
	w.WriteHeader(status)
}

func (r *sinkReceiver) received() []*event.Event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

// sink returns a sink to r that retries without a pause, and its log.
func (r *sinkReceiver) sink(overrides string) (*Sink, *observer.ObservedLogs) {
	server := httptest.NewServer(r)
	r.t.Cleanup(server.Close)
	return quickSink(r.t, map[string]string{"K_SINK": server.URL, "K_CE_OVERRIDES": overrides})
}

func quickSink(t *testing.T, env map[string]string) (*Sink, *observer.ObservedLogs) {
	t.Helper()
	core, logs := observer.New(zap.InfoLevel)
	sink, err := New(env, zap.New(core).Sugar())
	require.NoError(t, err)
	sink.backoff = time.Nanosecond
	return sink, logs
}

func TestSinkSendsEachKindInOrder(t *testing.T) {
	receiver := &sinkReceiver{t: t}
	sink, logs := receiver.sink("")
	f, held, waiting, explained := sinkFinding(), sinkFinding(), sinkFinding(), sinkFinding()
	held.Remedy.Hold(finding.GuardMode, "observe")
	waiting.State, explained.Remedy = finding.Waiting, finding.Remedy{Action: finding.None}
	incident := &finding.Incident{Namespace: "batch", Shared: "image app:1", Workloads: []string{"Job/a"}, Since: sinkNoon.Add(-time.Hour)}

	sink.Found(t.Context(), f)
	sink.Acted(t.Context(), f, sinkNoon)
	sink.Incident(t.Context(), incident)
	sink.Swept(t.Context(), &finding.Report{
		Time: sinkNoon, Namespaces: []string{"batch"}, Judged: 40, Errors: []string{"forbidden"},
		Findings: []finding.Finding{*held, *waiting, *explained},
	})
	f.Summary = "changed by the caller afterwards"
	require.NoError(t, sink.Close(t.Context()))

	got := receiver.received()
	require.Len(t, got, 4)
	about := map[string]any{"namespace": "batch", "kind": "Pod", "name": "nightly-x7k2p", "cause": "crash-loop", "action": "fail-job", "status": "applied"}
	for i, want := range []struct {
		eventType, id string
		at            time.Time
		extensions    map[string]any
	}{
		{"dev.unstick.finding.v1", f.ID(), f.Due, about},
		{"dev.unstick.action.v1", f.ID() + "-action", sinkNoon, about},
		{"dev.unstick.incident.v1", incident.ID(), incident.Since, map[string]any{"namespace": "batch"}},
		{"dev.unstick.sweep.v1", finding.Digest("batch", "2026-03-01T12:00:00Z"), sinkNoon, map[string]any{"namespace": "batch"}},
	} {
		assert.Equal(t, "/unstick", got[i].Source())
		assert.Equal(t, want.eventType, got[i].Type())
		assert.Equal(t, want.id, got[i].ID())
		assert.Equal(t, want.at, got[i].Time())
		assert.Equal(t, want.extensions, got[i].Extensions())
	}
	var data finding.Finding
	require.NoError(t, got[1].DataAs(&data))
	assert.Equal(t, sinkFinding(), &data)
	assert.Equal(t, "Pod/nightly-x7k2p", got[1].Subject())
	assert.JSONEq(t, `{"time": "2026-03-01T12:00:00Z", "namespaces": 1, "skipped": 0, "judged": 40, "waiting": 1, "stuck": 2,
		"causes": {"crash-loop": 2}, "remedies": {"held": 1}, "incidents": 0, "errors": 1, "warnings": 0, "unfinished": false}`, string(got[3].Data()))
	assert.Zero(t, logs.Len())
}

func TestSinkNamesASweepByItsNamespacesAndTime(t *testing.T) {
	receiver := &sinkReceiver{t: t}
	sink, _ := receiver.sink("")
	sink.Swept(t.Context(), &finding.Report{Time: sinkNoon, Namespaces: []string{"a", "b"}})
	sink.Swept(t.Context(), &finding.Report{Time: sinkNoon.In(time.FixedZone("", 3600)), Namespaces: []string{"b", "a"}})
	sink.Swept(t.Context(), &finding.Report{Time: sinkNoon, Namespaces: []string{"a", "c"}})
	sink.Swept(t.Context(), &finding.Report{Time: sinkNoon.Add(time.Millisecond), Namespaces: []string{"a", "b"}})
	require.NoError(t, sink.Close(t.Context()))

	got := receiver.received()
	assert.Equal(t, got[0].ID(), got[1].ID())
	assert.NotEqual(t, got[0].ID(), got[2].ID())
	assert.NotEqual(t, got[0].ID(), got[3].ID())
	assert.Empty(t, got[0].Extensions())
}

func TestSinkAppliesOverridesAndKeepsANameFromBreakingAHeader(t *testing.T) {
	receiver := &sinkReceiver{t: t}
	sink, _ := receiver.sink(`{"extensions": {"Cluster": "prod eu", "cause": "overridden"}}`)
	f := sinkFinding()
	f.Name = "a\r\nCe-Type: b"
	sink.Found(t.Context(), f)
	require.NoError(t, sink.Close(t.Context()))
	assert.Subset(t, receiver.received()[0].Extensions(),
		map[string]any{"cluster": "prod eu", "cause": "overridden", "name": "a%0D%0ACe-Type:%20b"})
}

func TestSinkRetriesOnlyWhatMayPass(t *testing.T) {
	for name, c := range map[string]struct {
		statuses        []int
		attempts, drops int
	}{
		"recovers":   {[]int{503, 429, 404}, 4, 0},
		"stays down": {[]int{500, 500, 500, 500, 500}, 4, 1},
		"refuses":    {[]int{400}, 1, 1},
		"redirects":  {[]int{307}, 1, 1},
	} {
		t.Run(name, func(t *testing.T) {
			receiver := &sinkReceiver{t: t, statuses: c.statuses}
			sink, logs := receiver.sink("")
			sink.Found(t.Context(), sinkFinding())
			_ = sink.Close(t.Context())
			require.Len(t, receiver.received(), c.attempts)
			assert.Equal(t, receiver.received()[0], receiver.received()[c.attempts-1])
			assert.Equal(t, c.drops, logs.FilterField(zap.String("id", sinkFinding().ID())).Len())
		})
	}
}

func TestSinkNeverWaitsForAHungReceiverAndKeepsRoomForActions(t *testing.T) {
	for name, c := range map[string]struct{ findings, size, atMost int }{
		"many":  {1000, 0, maxQueuedEvents*3/4 + 1},
		"large": {10, maxQueuedBytes / 5, 3},
	} {
		t.Run(name, func(t *testing.T) {
			receiver := &sinkReceiver{t: t, gate: make(chan struct{})}
			sink, logs := receiver.sink("")
			f := sinkFinding()
			f.Evidence = strings.Repeat("x", c.size)
			for range c.findings {
				sink.Found(t.Context(), f)
			}
			sink.Acted(t.Context(), f, sinkNoon)
			close(receiver.gate)
			require.NoError(t, sink.Close(t.Context()))

			got := receiver.received()
			assert.LessOrEqual(t, len(got)-1, c.atMost)
			assert.Equal(t, actionType, got[len(got)-1].Type())
			assert.Equal(t, c.findings+1, len(got)+logs.Len(), "each event is sent or logged")
			assert.Zero(t, sink.bytes)
		})
	}
}

func TestSinkCloseEndsWithItsContext(t *testing.T) {
	sink, logs := (&sinkReceiver{t: t, gate: make(chan struct{})}).sink("")
	sink.Found(t.Context(), sinkFinding())
	sink.Found(t.Context(), sinkFinding())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorContains(t, sink.Close(ctx), "2 CloudEvents not sent")

	sink.Found(t.Context(), sinkFinding())
	assert.Equal(t, 3, logs.Len(), "an event after the close is dropped like the others")
}

func TestSinkCloseGivesUpOnAReceiverThatIsDown(t *testing.T) {
	receiver := &sinkReceiver{t: t, statuses: slices.Repeat([]int{503}, 100), gate: make(chan struct{})}
	sink, _ := receiver.sink("")
	for range 20 {
		sink.Found(t.Context(), sinkFinding())
	}
	// Close asks for Done once it has closed the queue, which is the moment to let answers through.
	assert.ErrorContains(t, sink.Close(onDone{t.Context(), sync.OnceFunc(func() { close(receiver.gate) })}), "20 CloudEvents not sent")
	assert.Len(t, receiver.received(), 4)
}

type onDone struct {
	context.Context
	call func()
}

func (c onDone) Done() <-chan struct{} {
	c.call()
	return c.Context.Done()
}

func TestSinkTrustsTheGivenCAAndKeepsItsURLOutOfTheLog(t *testing.T) {
	receiver := &sinkReceiver{t: t}
	server := httptest.NewUnstartedServer(receiver)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	env := map[string]string{"K_SINK": server.URL + "/hooks/s3cret"}

	sink, logs := quickSink(t, env)
	sink.Found(t.Context(), sinkFinding())
	_ = sink.Close(t.Context())
	require.Equal(t, 1, logs.Len())
	assert.Contains(t, logs.All()[0].ContextMap()["error"], "certificate")
	assert.NotContains(t, logs.All()[0].ContextMap()["error"], "s3cret")

	env["K_CA_CERTS"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	sink, _ = quickSink(t, env)
	sink.Found(t.Context(), sinkFinding())
	require.NoError(t, sink.Close(t.Context()))
	assert.Len(t, receiver.received(), 1)
}

func TestSinkIsNilAndHarmlessWithoutKSink(t *testing.T) {
	sink, err := New(map[string]string{"K_CE_OVERRIDES": "unread"}, nil)
	require.NoError(t, err)
	require.Nil(t, sink)
	sink.Found(t.Context(), sinkFinding())
	sink.Acted(t.Context(), sinkFinding(), sinkNoon)
	sink.Incident(t.Context(), &finding.Incident{})
	sink.Swept(t.Context(), &finding.Report{})
	assert.NoError(t, sink.Close(t.Context()))
}

func TestSinkRefusesBadSettings(t *testing.T) {
	for _, c := range []struct{ name, value string }{
		{"K_SINK", "broker.default.svc"},
		{"K_SINK", "ftp://broker"},
		{"K_CE_OVERRIDES", "cluster=prod"},
		{"K_CE_OVERRIDES", `{"extensions": {"my-cluster": "prod"}}`},
		{"K_CE_OVERRIDES", `{"extensions": {"Type": "dev.knative.sources.ping"}}`},
		{"K_CE_OVERRIDES", `{"extensions": {"cluster": "a\nb"}}`},
		{"K_CA_CERTS", "/etc/ca.crt"},
	} {
		env := map[string]string{"K_SINK": "http://127.0.0.1"}
		env[c.name] = c.value
		_, err := New(env, nil)
		assert.ErrorContains(t, err, c.name, c.value)
	}
}

func TestSinkSendsTheEndOfAnEpisode(t *testing.T) {
	receiver := &sinkReceiver{t: t}
	sink, _ := receiver.sink("")
	ended := episodetest.Hostile(sinkNoon)
	sink.Ended(ended)
	require.NoError(t, sink.Close(t.Context()))

	require.Len(t, receiver.received(), 1)
	e := receiver.received()[0]
	assert.Equal(t, "dev.unstick.episode.ended.v1", e.Type())
	assert.Equal(t, sinkNoon, e.Time())
	assert.Equal(t, map[string]any{"namespace": "shop", "name": ended.Name, "cause": "volume-source-missing", "outcome": "healed"}, e.Extensions())
	var record episode.Record
	require.NoError(t, e.DataAs(&record))
	assert.Equal(t, ended.Record(), record)
}
