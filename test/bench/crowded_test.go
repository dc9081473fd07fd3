//go:build e2e

package bench

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
)

// BenchmarkCrowded has the worst cases of a remedy and of a storm: in the namespace of BenchmarkSweep,
// where ruling out an outage means reading all that is unfinished.
func BenchmarkCrowded(b *testing.B) {
	s := newStage(b, policy.Enforce)
	s.crowded(b, s.fill(b, crowd(size(10_000))...))
}

func (s *stage) crowded(b *testing.B, others []*corev1.Event) {
	// Several runs wait for one Secret. Only their Jobs show that they are one workload.
	runs := slices.Repeat([]run{{stuck, 1}}, 2*policy.Defaults().Guards.SharedCause.Workloads)
	warnings := s.fill(b, cronJob("piling-up", runs...))

	// One workload short of an outage, which only reading the owners of all of them shows.
	prepare := func(b *testing.B, warnings ...*corev1.Event) {
		workloads := map[string]bool{}
		for _, f := range measure(b, s.scan(b)).findings(b) {
			if f.Cause == "volume-source-missing" {
				workloads[f.Workload] = true
			}
		}
		s.guards = fmt.Sprintf("guards: {sharedCause: {workloads: %d}}", len(workloads)+1)
		s.Kubectl("delete", "lease", lease.NamespaceName, "-n", s.namespace, "--ignore-not-found")
		s.Kubectl("delete", "lease", lease.ClusterName, "-n", lease.ClusterNamespace, "--ignore-not-found")
		s.repeat(b, warnings...)
	}
	s.eachBuild(b, "remedy", func(b *testing.B) {
		prepare(b, warnings[0])
		s.remedy(b, warnings[0])
		warnings = warnings[1:]
	})

	// Each build gets every other pod, and so as many Jobs and workers as the other.
	slices.SortFunc(others, func(a, b *corev1.Event) int { return cmp.Compare(b.Name, a.Name) })
	var halves [2][]*corev1.Event
	for i, warning := range others[:min(len(others), 2*stormPods)/2*2] {
		halves[i%2] = append(halves[i%2], warning)
	}
	s.eachBuild(b, "storm", func(b *testing.B) {
		prepare(b, halves[0]...)
		s.stormFunction(b, halves[0])
		halves[0] = halves[1]
	})
}

// repeat is the kubelet's next attempt. Without a recent one, no remedy is due.
func (s *stage) repeat(b *testing.B, warnings ...*corev1.Event) {
	for _, warning := range warnings {
		warning.Count, warning.LastTimestamp = warning.Count+1, inAMoment()
		require.NoError(b, s.put(warning, ""))
	}
}
