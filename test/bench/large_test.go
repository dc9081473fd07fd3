//go:build e2e

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

// BenchmarkHealthyPods pings a namespace of 40,000 and then 100,000 healthy pods until its one stuck Job is failed.
func BenchmarkHealthyPods(b *testing.B) {
	s, made, jobs := newStage(b, policy.Enforce), 0, 0
	for _, pods := range []int{size(40_000), size(100_000)} {
		healthy := barePod(fmt.Sprintf("web-%d", pods), running)
		healthy.old = true
		s.multiply(b, healthy, pods-made)
		made = pods
		s.eachBuild(b, fmt.Sprintf("pods=%d", pods), func(b *testing.B) {
			// Its pod is on the first page, so a sweep that does not get to the last has to come back to it.
			jobs++
			job := stuckJob(fmt.Sprintf("load-%d", jobs))
			s.pingUntilFailed(b, job.name, s.fill(b, job)[0])
		})
	}
	s.profile(b)
}

// pingUntilFailed gives each ping to a new replica. It reports the sum of their calls and CPU, and the worst of the rest.
func (s *stage) pingUntilFailed(b *testing.B, job string, warning *corev1.Event) (pings int) {
	mostPings := 20
	if s.isBaseline {
		mostPings = 2 // Each does the same.
	}
	all := figures{"resolved": 0}
	for all["resolved"] == 0 && int(all["pings"]) < mostPings {
		s.repeat(b, warning)
		if s.beforePing != nil {
			s.beforePing(b)
		}
		one, _ := s.pingOnce(b, s.serve(b), true)
		all["pings"]++
		all["calls"], all["cpu-s"] = all["calls"]+one["calls"], all["cpu-s"]+one["cpu-s"]
		for _, unit := range []string{"s", "answer-s", "peak-MiB"} {
			all[unit] = max(all[unit], one[unit])
		}
		if len(lab.Get[*batchv1.Job](s.For(b), kube.Jobs, s.namespace, job).Status.Conditions) > 0 {
			all["resolved"] = 1
		}
	}
	require.True(b, all["resolved"] == 1 || s.isBaseline, "the Job was not failed")
	all.report(b)
	s.Kubectl("delete", "job", job, "-n", s.namespace, "--cascade=orphan", "--wait=false")
	s.Kubectl("patch", "pod", warning.InvolvedObject.Name, "-n", s.namespace, "--subresource=status", "-p", `{"status":{"phase":"Succeeded"}}`)
	return int(all["pings"])
}

// BenchmarkStuckPods judges 20,000 pods, each a workload of its own that waits for a Secret of its own.
func BenchmarkStuckPods(b *testing.B) {
	s, pods := newStage(b, policy.Observe), size(20_000)
	s.guards = "" // With the default threshold they are one outage, which takes the most memory.
	s.multiply(b, barePod("load", stuck), pods)
	time.Sleep(atRest)
	s.eachBuild(b, "scan", func(b *testing.B) {
		asShipped(b)
		require.Len(b, s.command(b, s.scan(b)).findings(b), pods)
	})
	s.profile(b)
	s.eachBuild(b, "ping", func(b *testing.B) {
		f := s.serve(b)
		all, _ := s.pingOnce(b, f, true)
		all["findings"] = float64(f.Lines("Sweep ended")[0].Stuck)
		require.True(b, all["findings"] > 0 || s.isBaseline)
		all.report(b)
	})
}
