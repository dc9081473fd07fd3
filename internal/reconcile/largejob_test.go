package reconcile_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// indexedJob is one Job of n pods, none of which can pull its image.
func indexedJob(n int) (all ct.Scene) {
	job, size := ct.Job("etl", rt.Long), int32(n)
	job.Spec.CompletionMode = new(batchv1.IndexedCompletion)
	job.Spec.Parallelism, job.Spec.Completions, job.Status.Active = &size, &size, size
	for i := range n {
		index := ct.Annotation(batchv1.JobCompletionIndexAnnotation, fmt.Sprint(i))
		all = append(all, ct.MissingImage(ct.Pod(fmt.Sprint("etl-", i), rt.Long, index), "main", rt.Image).Under(job)...)
	}
	return all
}

// afterEvents calls a function when a list of Events has been served. A sweep of one Job
// has then read all that it needs, so no failing request would stop it.
type afterEvents struct {
	*ct.Fake
	then func()
}

func (c afterEvents) List(ctx context.Context, kind kube.Kind, query kube.Query) ([]kube.Object, error) {
	if kind == kube.Events {
		defer c.then()
	}
	return c.Fake.List(ctx, kind, query)
}

func TestASweepStopsEvaluatingWhenItsContextEnds(t *testing.T) {
	const pods = 200
	env := rt.NewEnv(t, "", indexedJob(pods))
	env.Options.DryRun = true
	whole := env.Sweep()
	require.Len(t, whole.Findings, pods)
	require.False(t, whole.Unfinished)

	ctx, cancel := context.WithCancel(env.Context())
	defer cancel()
	env.Options.Cluster = afterEvents{env.Fake, cancel}
	cut := env.Pipeline().Sweep(ctx, ct.Home)
	assert.True(t, cut.Unfinished)
	assert.LessOrEqual(t, len(cut.Findings), 1, "only the pod that was being evaluated")
}

// The time for each pod should be the same at both sizes.
func BenchmarkSweepOfOneIndexedJob(b *testing.B) {
	for _, pods := range []int{1000, 10000} {
		b.Run(fmt.Sprintf("pods=%d", pods), func(b *testing.B) {
			env := rt.NewEnv(b, "", indexedJob(pods))
			env.Options.DryRun = true
			for b.Loop() {
				require.Len(b, env.Sweep().Findings, pods)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*pods), "ns/pod")
		})
	}
}
