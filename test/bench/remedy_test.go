//go:build e2e

package bench

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

// BenchmarkRemedy counts the calls from one warning to the remedy, in a namespace that has nothing else.
// BenchmarkCrowded has the worst case.
func BenchmarkRemedy(b *testing.B) {
	// What a person types to the same end, with no guard and no trace.
	b.Run("kubectl", func(b *testing.B) {
		for b.Loop() {
			s := newStage(b, policy.Enforce)
			pod, kubectl := s.fill(b, stuckJob("load"))[0].InvolvedObject.Name, s.kubectl(b)
			made := s.audit(b, func() {
				measure(b, kubectl("describe", "pod", pod))
				measure(b, kubectl("describe", "job", "load"))
				measure(b, kubectl("patch", "job", "load", "-p", `{"spec":{"activeDeadlineSeconds":1}}`))
			})
			callsToWrite(b, made).report(b)
		}
	})
	for _, w := range []workload{stuckJob("job"), cronJob("cronjob", run{stuck, 1}), worker("worker", stuck)} {
		b.Run(w.name, func(b *testing.B) {
			for b.Loop() {
				s := newStage(b, policy.Enforce)
				s.remedy(b, s.fill(b, w)[0])
			}
		})
	}
}

// remedy sends one warning to a new function, checks that the workload is ended, and reports what that took.
func (s *stage) remedy(b *testing.B, warning *corev1.Event) {
	name := warning.InvolvedObject.Name
	owner := kube.OwnerOf(lab.Get[*corev1.Pod](s.For(b), kube.Pods, s.namespace, name))
	f := s.serve(b)
	var (
		sent time.Time
		peak float64
	)
	made := s.audit(b, func() {
		sent = time.Now()
		deliver(b, f.URL, hintOf(b, warning))
		peak = peakUntil(f.Process, func() { require.Zero(b, f.Stop()) })
	})
	if owner == nil {
		require.Equal(b, new(int64(1)), lab.Get[*corev1.Pod](s.For(b), kube.Pods, s.namespace, name).Spec.ActiveDeadlineSeconds)
	} else {
		conditions := lab.Get[*batchv1.Job](s.For(b), kube.Jobs, s.namespace, owner.Name).Status.Conditions
		require.NotEmpty(b, conditions)
		require.Equal(b, batchv1.JobFailureTarget, conditions[0].Type)
	}
	var asked []string
	for _, c := range made {
		asked = append(asked, c.Verb+" "+c.Object.Resource)
	}
	b.Log(strings.Join(asked, ", "))
	all := callsToWrite(b, made)
	all["ms-to-write"], all["peak-MiB"] = millis(made[int(all["calls-to-write"])-1].Received.Sub(sent)), peak
	all.report(b)
}

// callsToWrite counts the calls up to and including the last write to a workload, and all of them.
func callsToWrite(b *testing.B, made calls) figures {
	for i, c := range slices.Backward(made) {
		if c.Verb == "patch" {
			return figures{"calls-to-write": float64(i + 1), "calls": float64(len(made))}
		}
	}
	require.FailNow(b, "nothing was written", "%v", made)
	return nil
}
