//go:build e2e

package bench

import (
	"net/http"
	"os"
	"path/filepath"
	"runtime/pprof"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/recording"
	"github.com/unstick/unstick/test/lab"
)

// sweptKinds are those that a sweep lists in a namespace that has no custom ones.
const sweptKinds = "pods,jobs,cronjobs,events,deployments,replicasets,statefulsets,daemonsets,pvc,pdb"

// BenchmarkSweep judges a namespace of 768 CronJobs and 10,000 pods.
func BenchmarkSweep(b *testing.B) {
	s := newStage(b, policy.Observe)
	workloads := crowd(size(10_000))
	warnings := s.fill(b, workloads...)
	s.repeat(b, warnings...)
	s.sweeps(b, workloads)
	b.Run("enforcing-ping", func(b *testing.B) {
		s.SetMode(s.namespace, policy.Enforce)
		s.repeat(b, warnings...)
		for b.Loop() {
			require.NotZero(b, s.ping(b).count("update", kube.Leases))
		}
	})
}

// sweeps measures all that changes no workload.
func (s *stage) sweeps(b *testing.B, workloads []workload) {
	pods, jobs, events := s.count(b, kube.Pods), s.count(b, kube.Jobs), s.count(b, kube.Events)
	require.Equal(b, podsOf(workloads), pods)
	b.Logf("%d CronJobs, %d Jobs, %d Events and %d pods, of which %d are stuck and %d have failed",
		s.count(b, kube.CronJobs), jobs, events, pods, podsOf(workloads, stuck), podsOf(workloads, failed))

	b.Run("kubectl", func(b *testing.B) {
		get := s.kubectl(b)("get", sweptKinds, "-o", "json")
		for b.Loop() {
			var list struct{ Items []struct{} }
			s.command(b, get).decode(b, &list)
			require.GreaterOrEqual(b, len(list.Items), pods+jobs+events)
		}
	})
	s.eachBuild(b, "scan", func(b *testing.B) {
		asShipped(b)
		requireFound(b, workloads, s.command(b, s.scan(b)).findings(b))
	})
	s.profile(b)
	// The first sweep leaves Events about what it finds. The next has nothing to add.
	for _, name := range []string{"first-ping", "next-ping"} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				require.NotZero(b, s.ping(b).count("list", kube.Pods))
			}
		})
	}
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
	all, made := s.pingOnce(b, f, false)
	require.Equal(b, []string{s.namespace}, f.Lines("Sweep ended")[0].Namespaces, "the sweep did not judge the whole namespace")
	all["remedies"] = float64(len(f.Lines("Remedy applied")))
	time.Sleep(atRest)
	all["idle-MiB"] = memory(f.Process, "VmRSS")
	all.report(b)
	return made
}

// pingOnce pings a new function, and waits for the sweep, which may go on after the answer. It may then stop the function.
func (s *stage) pingOnce(b *testing.B, f *lab.Function, stop bool) (figures, calls) {
	all := figures{}
	made := s.audit(b, func() {
		ping, err := recording.Of(apiserversource.NewPing(s.namespace, time.Now()))
		require.NoError(b, err)
		began := time.Now()
		status, err := post(b.Context(), f.URL, ping)
		require.NoError(b, err)
		require.Contains(b, []int{http.StatusNoContent, http.StatusServiceUnavailable}, status)
		all["answer-s"] = time.Since(began).Seconds()
		s.For(b).Eventually(patience, "the sweep's end", func() bool { return len(f.Lines("Sweep ended")) == 1 })
		all["s"] = time.Since(began).Seconds()
	})
	all["cpu-s"], all["peak-MiB"] = cpuTime(b, f.Process.Pid).Seconds(), memory(f.Process, "VmHWM")
	all["calls"], all["lists"] = float64(len(made)), float64(len(made.where(func(c call) bool { return c.Verb == "list" })))
	if stop {
		require.Zero(b, f.Stop())
	}
	return all, made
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

// profile writes a CPU profile of a scan to the folder of the flag -profiles. That of the test binary would include the setting up.
func (s *stage) profile(b *testing.B) {
	if *profiles == "" {
		return
	}
	api, err := kube.NewAPI(s.account, registry.Kinds())
	require.NoError(b, err)
	inForce, err := config.Parse("policy.yaml", []byte(s.guards+noGrace))
	require.NoError(b, err)
	file, err := os.Create(filepath.Join(*profiles, b.Name()+".pprof"))
	require.NoError(b, err)
	defer file.Close()
	require.NoError(b, pprof.StartCPUProfile(file))
	defer pprof.StopCPUProfile()
	options := handlers.Options{Cluster: api, Policy: func() *policy.Policy { return inForce }, DryRun: true}
	require.Empty(b, handlers.New(options).Sweep(b.Context(), s.namespace).Errors)
}
