//go:build e2e

package bench

import (
	"fmt"
	"slices"
	"testing"

	"github.com/unstick/unstick/internal/policy"
)

// BenchmarkCrowded has the worst cases of a remedy and of a storm: in the namespace of BenchmarkSweep,
// where ruling out an outage means reading all that is unfinished.
func BenchmarkCrowded(b *testing.B) {
	s := newStage(b, policy.Enforce)
	others := s.fill(b, crowd(size(10_000))...)
	// Several runs wait for one Secret. Only their Jobs show that they are one workload.
	runs := slices.Repeat([]run{{stuck, 1}}, policy.Defaults().Guards.SharedCause.Workloads)
	warnings := s.fill(b, cronJob("piling-up", runs...))

	// One workload short of an outage, which only reading the owners of all of them shows.
	workloads := map[string]bool{}
	for _, f := range measure(b, s.scan(b)).findings(b) {
		if f.Cause == "volume-source-missing" {
			workloads[f.Workload] = true
		}
	}
	s.guards = fmt.Sprintf("guards: {sharedCause: {workloads: %d}}", len(workloads)+1)

	b.Run("remedy", func(b *testing.B) {
		for b.Loop() {
			s.remedy(b, warnings[0])
		}
	})
	b.Run("storm", func(b *testing.B) {
		for b.Loop() {
			s.stormFunction(b, others[:min(len(others), stormPods)])
		}
	})
}
