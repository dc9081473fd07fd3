package reconcile_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// indexedJob is one Job of n pods, none of which can pull its image.
func indexedJob(n int) ct.Scene {
	return indexed(n, func(pod *corev1.Pod) ct.Scene { return ct.MissingImage(pod, "main", rt.Image) }, func(*batchv1.Job) {})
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
