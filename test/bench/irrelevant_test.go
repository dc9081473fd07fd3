//go:build e2e

package bench

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/functions"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/recording"
	"github.com/unstick/unstick/test/bench/baseline"
)

// BenchmarkIrrelevant measures the CPU time of an event of no interest: in the handler alone,
// and in a whole process, where Go's HTTP server and the kernel add what an empty server takes.
func BenchmarkIrrelevant(b *testing.B) {
	s := newStage(b, policy.Enforce)
	pod, normal := irrelevant(b)

	b.Run("handler", func(b *testing.B) {
		f := functions.New(functions.Options{Cluster: func() (*rest.Config, error) { return s.account, nil }, Log: io.Discard})
		require.NoError(b, f.Start(b.Context(), nil))
		s.compare(b, size(100_000), map[string]contender{
			"plain": inHandler(b, baseline.Handler(baseline.Running), pod),
			"pod":   inHandler(b, f.Handle, pod),
			"event": inHandler(b, f.Handle, normal),
		})
		require.NoError(b, f.Stop(b.Context()))
	})

	b.Run("process", func(b *testing.B) {
		plain, empty, f := startServer(b, buildBaseline(b, "plain")), startServer(b, buildBaseline(b, "empty")), s.serve(b)
		contenders := map[string]contender{
			"plain": {plain.process.Pid, func() { deliver(b, plain.url, pod) }},
			"empty": {empty.process.Pid, func() { deliver(b, empty.url, pod) }},
			"pod":   {f.Process.Pid, func() { deliver(b, f.URL, pod) }},
			"event": {f.Process.Pid, func() { deliver(b, f.URL, normal) }},
		}
		if *baselineBuild != "" {
			s.binary = *baselineBuild
			earlier := s.serve(b)
			contenders["baseline-pod"] = contender{earlier.Process.Pid, func() { deliver(b, earlier.URL, pod) }}
			contenders["baseline-event"] = contender{earlier.Process.Pid, func() { deliver(b, earlier.URL, normal) }}
		}
		s.compare(b, size(40_000), contenders)
	})
}

// contender has one event handled by a process.
type contender struct {
	pid    int
	handle func()
}

func inHandler(b *testing.B, handler http.HandlerFunc, event recording.Request) contender {
	request, err := event.To(b.Context(), "/")
	require.NoError(b, err)
	return contender{os.Getpid(), func() {
		request.Body = io.NopCloser(bytes.NewReader(event.Body))
		var answer httptest.ResponseRecorder
		if handler(&answer, request); answer.Code != http.StatusNoContent {
			b.Fatalf("the answer is %d", answer.Code)
		}
	}}
}

// compare lets the contenders take turns, so that a busy moment hits them alike, and reports their medians.
func (s *stage) compare(b *testing.B, events int, contenders map[string]contender) {
	const rounds = 20
	batch := max(events/rounds, 1)
	costs := map[string][]time.Duration{}
	made := s.audit(b, func() {
		for b.Loop() {
			for range rounds {
				for name, c := range contenders {
					before := cpuTime(b, c.pid)
					for range batch {
						c.handle()
					}
					costs[name] = append(costs[name], (cpuTime(b, c.pid)-before)/time.Duration(batch))
				}
			}
		}
	})
	require.Empty(b, made)
	all := figures{"calls": float64(len(made))}
	for name, cost := range costs {
		if all[name+"-cpu-µs"] = millis(median(cost)) * 1e3; name != "plain" {
			all[name+"/plain"] = float64(median(cost)) / float64(median(costs["plain"]))
		}
	}
	all.report(b)
}
