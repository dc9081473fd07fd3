package reconcile_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// indexedJob is one Job of n pods, none of which can pull its image.
func indexedJob(n int) ct.Scene {
	return indexed(n, func(pod *corev1.Pod) ct.Scene { return ct.MissingImage(pod, "main", rt.Image) }, func(*batchv1.Job) {})
}

func TestAJobThatIsHeldOnTheFreshReadIsNotListedForEachOfItsPods(t *testing.T) {
	lists := func(pods int) int {
		given := indexedJob(pods).But(ct.Each(rt.BackoffLimit(0)))
		env := rt.NewEnv(t, "", given)
		started := ct.Pod("etl-started", time.Minute, ct.Running("main", time.Second))
		started.OwnerReferences = given[0].GetOwnerReferences()
		env.JustBefore("get Pod/", func() { env.Set(started) })
		for _, f := range env.Sweep().Findings {
			assert.Equal(t, finding.Held, f.Remedy.Status)
		}
		require.Empty(t, env.Actions())
		return len(slices.DeleteFunc(env.Calls(), func(c ct.Call) bool { return c.Verb != ct.List || c.Kind != kube.Pods }))
	}
	assert.Equal(t, lists(10), lists(40))
}

// afterEvents calls a function when a list of Events has been served. A sweep of one Job
// has then read all that it needs, so no failing request would stop it.
type afterEvents struct {
	*ct.Fake
	then func()
}

func (c afterEvents) Page(ctx context.Context, kind kube.Kind, query kube.Query, token string, each func(kube.Object)) (string, error) {
	if kind == kube.Events {
		defer c.then()
	}
	return c.Fake.Page(ctx, kind, query, token, each)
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
