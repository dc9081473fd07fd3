//go:build e2e

package bench

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/recording"
	"github.com/unstick/unstick/test/bench/baseline"
	"github.com/unstick/unstick/test/lab"
)

const stormPods, stormClients = 100, 64

// BenchmarkStorm sends 10,000 warnings about the stuck pods of 100 Jobs from 64 clients.
func BenchmarkStorm(b *testing.B) {
	s := newStage(b, policy.Observe)
	var jobs []workload
	for i := range stormPods {
		jobs = append(jobs, stuckJob(fmt.Sprintf("load-%d", i)))
	}
	warnings := s.fill(b, jobs...)

	// It does no more than read the pod, which is the least that a function without a memory could do.
	b.Run("plain", func(b *testing.B) {
		api := newClient(b, s.account, "plain")
		plain := httptest.NewServer(baseline.Handler(func(e *corev1.Event) error {
			return api.Get().AbsPath(pathOf(kube.Pods, e.Namespace), e.InvolvedObject.Name).Do(b.Context()).Error()
		}))
		defer plain.Close()
		for b.Loop() {
			s.storm(b, plain.URL, warnings, func() {}).report(b)
		}
	})
	for _, mode := range []policy.Mode{policy.Observe, policy.Enforce} {
		b.Run(string(mode), func(b *testing.B) {
			s.SetMode(s.namespace, mode)
			s.repeat(b, warnings...)
			for b.Loop() {
				f := s.stormFunction(b, warnings)
				require.Equal(b, mode == policy.Enforce, len(f.Lines("Remedy applied")) > 0)
				require.NotEmpty(b, f.Lines("Workload is stuck"))
			}
		})
	}
}

// stormFunction reports on a storm that hits a new function, and returns that when it has stopped.
func (s *stage) stormFunction(b *testing.B, warnings []*corev1.Event) *lab.Function {
	f := s.serve(b)
	var peak float64
	all := s.storm(b, f.URL, warnings, func() {
		// Looks wait for their turn and go on after their hints are answered.
		for busy := true; busy; {
			busy = len(s.audit(b, func() { time.Sleep(atRest) })) > 0
		}
		peak = peakUntil(f.Process, func() { require.Zero(b, f.Stop()) })
	})
	// What a look has no time for is left to the sweep, so the number of remedies is a figure and not a check.
	remedies := len(f.Lines("Remedy applied"))
	require.LessOrEqual(b, remedies, policy.Defaults().Guards.Budget.Actions)
	all["peak-MiB"], all["remedies"], all["told"] = peak, float64(remedies), float64(len(f.Lines("Workload is stuck")))
	for _, line := range f.Lines("Workload is stuck") {
		if line.Guard != "" {
			all["held-by-"+line.Guard]++
		}
	}
	all.report(b)
	return f
}

// storm sends the warnings in a random order, and checks that each was accepted and each pod was read.
func (s *stage) storm(b *testing.B, url string, warnings []*corev1.Event, finish func()) figures {
	var hints []recording.Request
	for _, warning := range warnings {
		hints = append(hints, hintOf(b, warning))
	}
	hints = slices.Repeat(hints, max(size(10_000)/len(hints), 1))
	rand.Shuffle(len(hints), func(i, j int) { hints[i], hints[j] = hints[j], hints[i] })

	var (
		retries atomic.Int64
		took    time.Duration
		waits   = make([]time.Duration, len(hints))
	)
	made := s.audit(b, func() {
		group, ctx := errgroup.WithContext(b.Context())
		group.SetLimit(stormClients)
		began := time.Now()
		for i, hint := range hints {
			group.Go(func() error {
				for sent := time.Now(); ; retries.Add(1) {
					tried := time.Now()
					status, err := post(ctx, url, hint)
					switch waits[i] = max(waits[i], time.Since(tried)); {
					case err != nil || status == http.StatusNoContent:
						return err
					case status != http.StatusTooManyRequests && status != http.StatusServiceUnavailable || time.Since(sent) > patience:
						return fmt.Errorf("a hint got %d", status)
					}
					time.Sleep(time.Second) // As its Retry-After says.
				}
			})
		}
		require.NoError(b, group.Wait())
		took = time.Since(began)
		finish()
	})

	looks := made.where(func(c call) bool { return c.is("get", kube.Pods) })
	for _, warning := range warnings {
		pod := warning.InvolvedObject.Name
		require.True(b, slices.ContainsFunc(looks, func(c call) bool { return c.Object.Name == pod }), "pod %s was not looked at", pod)
	}
	return figures{
		"s": took.Seconds(), "calls": float64(len(made)), "looks": float64(len(looks)),
		"retries": float64(retries.Load()), "slowest-ms": millis(slices.Max(waits)),
	}
}
