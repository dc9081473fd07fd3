//go:build e2e

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// pile is a namespace's Error pods, and how many of them unstick must keep.
type pile struct {
	workloads []workload
	kept      int
}

// onePile is 8,000 pods of one CronJob. The newest pod of each of its 16 Jobs stays, and its newest 3.
func onePile() pile {
	const jobs = 16
	w := cronJob("sync", slices.Repeat([]run{{failed, size(8_000) / jobs}}, jobs)...)
	w.old = true
	return pile{[]workload{w}, jobs + policy.Defaults().Piles.Keep - 1}
}

// manyPiles is 8,000 pods of 800 CronJobs. Each pile needs its own reads, evidence and Events.
func manyPiles() pile {
	var p pile
	for i := range size(800) {
		w := cronJob(fmt.Sprintf("sync-%d", i), run{failed, 10})
		w.old = true
		p.workloads, p.kept = append(p.workloads, w), p.kept+policy.Defaults().Piles.Keep
	}
	return p
}

// BenchmarkThin deletes 8,000 Error pods, which are made anew for each contender.
func BenchmarkThin(b *testing.B) {
	b.Run("kubectl", func(b *testing.B) {
		thin(b, pile{workloads: onePile().workloads}, func(s *stage) figures {
			return measure(b, s.kubectl(b)("delete", "pods", "--field-selector", "status.phase=Failed", "--wait=false")).figures()
		})
	})
	for _, shape := range []struct {
		name string
		pile pile
	}{{"one-pile", onePile()}, {"many-piles", manyPiles()}} {
		b.Run(shape.name+"-scan", func(b *testing.B) {
			thin(b, shape.pile, func(s *stage) figures { return measure(b, s.scan(b, "--apply")).figures() })
		})
		b.Run(shape.name+"-pings", func(b *testing.B) {
			thin(b, shape.pile, func(s *stage) figures { return s.pingUntilDone(b) })
		})
	}
}

func thin(b *testing.B, p pile, contender func(*stage) figures) {
	for b.Loop() {
		s := newStage(b, policy.Enforce)
		s.fill(b, p.workloads...)
		before := s.count(b, kube.Pods)
		require.Equal(b, podsOf(p.workloads), before)
		var all figures
		made := s.audit(b, func() { all = contender(s) })
		require.Equal(b, p.kept, s.count(b, kube.Pods))
		all["calls"], all["deleted"] = float64(len(made)), float64(before-p.kept)
		all["pods/s"] = all["deleted"] / all["s"]
		all.report(b)
	}
}

// pingUntilDone pings, with no pause, until a sweep has had the time to finish.
func (s *stage) pingUntilDone(b *testing.B) figures {
	const most = 30
	f := s.serve(b)
	all := figures{}
	for ping := range most {
		began := time.Now()
		f.Ping(s.namespace)
		took := time.Since(began).Seconds()
		all["pings"], all["s"], all["slowest-s"] = float64(ping+1), all["s"]+took, max(all["slowest-s"], took)
		if ended := f.Lines("Sweep ended"); len(ended) > 0 && !ended[len(ended)-1].Unfinished {
			break
		}
	}
	all["cpu-s"], all["peak-MiB"] = cpuTime(b, f.Process.Pid).Seconds(), memory(f.Process, "VmHWM")
	return all
}
