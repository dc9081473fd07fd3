//go:build e2e

package bench

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// BenchmarkSweep judges a namespace of 768 CronJobs and 10,000 pods.
func BenchmarkSweep(b *testing.B) {
	s := newStage(b, policy.Observe)
	workloads := crowd(size(10_000))
	s.fill(b, workloads...)
	pods, jobs, events := s.count(b, kube.Pods), s.count(b, kube.Jobs), s.count(b, kube.Events)
	require.Equal(b, podsOf(workloads), pods)
	b.Logf("%d CronJobs, %d Jobs, %d Events and %d pods, of which %d are stuck and %d have failed",
		s.count(b, kube.CronJobs), jobs, events, pods, podsOf(workloads, stuck), podsOf(workloads, failed))

	b.Run("kubectl", func(b *testing.B) {
		get := s.kubectl(b)("get", "pods,jobs,events", "-o", "json")
		for b.Loop() {
			var list struct{ Items []struct{} }
			s.command(b, get).decode(b, &list)
			require.GreaterOrEqual(b, len(list.Items), pods+jobs+events)
		}
	})
	b.Run("scan", func(b *testing.B) {
		asShipped(b)
		for b.Loop() {
			requireFound(b, workloads, s.command(b, s.scan(b)).findings(b))
		}
	})
	// The first sweep leaves Events about what it finds. The next has nothing to add.
	for _, name := range []string{"first-ping", "next-ping"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NotZero(b, s.ping(b).count("list", kube.Pods))
			}
		})
	}
	b.Run("enforcing-ping", func(b *testing.B) {
		s.SetMode(s.namespace, policy.Enforce)
		for b.Loop() {
			require.NotZero(b, s.ping(b).count("update", kube.Leases))
		}
	})
}

// command reports what a command takes, and its calls.
func (s *stage) command(b *testing.B, argv []string) (used usage) {
	made := s.audit(b, func() { used = measure(b, argv) })
	all := used.figures()
	all["calls"] = float64(len(made))
	all.report(b)
	return used
}

// ping reports what a sweep by a new function takes, and returns its calls.
func (s *stage) ping(b *testing.B) calls {
	f := s.serve(b)
	var took time.Duration
	made := s.audit(b, func() {
		began := time.Now()
		f.Ping(s.namespace)
		took = time.Since(began)
	})
	require.Len(b, f.Lines("Sweep ended"), 1)
	require.Equal(b, []string{s.namespace}, f.Lines("Sweep ended")[0].Namespaces, "the sweep did not judge the whole namespace")
	all := figures{
		"s": took.Seconds(), "cpu-s": cpuTime(b, f.Process.Pid).Seconds(), "peak-MiB": memory(f.Process, "VmHWM"),
		"calls": float64(len(made)), "lists": float64(len(made.where(func(c call) bool { return c.Verb == "list" }))),
	}
	all["remedies"] = float64(len(f.Lines("Remedy applied")))
	time.Sleep(atRest)
	all["idle-MiB"] = memory(f.Process, "VmRSS")
	all.report(b)
	return made
}

// requireFound checks that every stuck pod and every pile of a crowd was found, and nothing else.
func requireFound(b *testing.B, workloads []workload, findings []finding.Finding) {
	b.Helper()
	type outcome struct {
		cause  finding.Cause
		status finding.Status
	}
	found := map[outcome]int{}
	for _, f := range findings {
		// A Job controller that lags deletes the odd pod of a finished Job, and there is no kubelet to let it go.
		if f.Cause != "terminating" {
			found[outcome{f.Cause, f.Remedy.Status}] += max(f.Pods, 1)
		}
	}
	require.Equal(b, map[outcome]int{
		{"volume-source-missing", finding.Planned}: podsOf(workloads, stuck),
		{"failed-pile", finding.Planned}:           podsOf(workloads, failed),
	}, found)
}
