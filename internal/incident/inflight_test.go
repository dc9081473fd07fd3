package incident_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// slowPods holds back the answer to the first list of pods until release is closed.
type slowPods struct {
	*ct.Fake
	release chan struct{}
	lists   atomic.Int32
}

func (c *slowPods) Page(ctx context.Context, kind kube.Kind, query kube.Query, token string, each func(kube.Object)) (string, error) {
	next, err := c.Fake.Page(ctx, kind, query, token, each)
	if kind != kube.Pods || c.lists.Add(1) > 1 {
		return next, err
	}
	select {
	case <-c.release:
		return next, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// concurrentHints has two bare pods, "first" and "second", so that only a count of incidents lists pods.
type concurrentHints struct {
	*rt.Env
	cluster *slowPods
	second  ct.Scene
	// start reconciles a pod in the background, and returns when that has ended or is blocked.
	start func(ctx context.Context, pod string) (verdict <-chan string)
}

func newConcurrentHints(t *testing.T, ageOfSecond time.Duration) concurrentHints {
	first, second := ct.MissingSecret(ct.Pod("first", rt.Long), "one"), ct.MissingSecret(ct.Pod("second", ageOfSecond), "other")
	env := rt.NewEnv(t, "", first.With(second...))
	cluster := &slowPods{Fake: env.Fake, release: make(chan struct{})}
	env.Options.Cluster = cluster
	pipeline := env.Pipeline()
	return concurrentHints{env, cluster, second, func(ctx context.Context, pod string) <-chan string {
		verdict := make(chan string, 1)
		go func() { verdict <- rt.Verdicts(pipeline.Look(ctx, rt.HintOf(ct.Pod(pod, 0))).Findings) }()
		synctest.Wait()
		return verdict
	}}
}

const failsPod = "volume-source-missing: fail-pod"

func TestACountInFlightServesOnlyWhatWasDueWhenItBegan(t *testing.T) {
	t.Run("an action that fell due later gets a new count", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			env := newConcurrentHints(t, 5*time.Minute-time.Second)
			first := env.start(env.Context(), "first")
			env.AdvanceRepeating(time.Second, env.second)
			env.Set(rt.Many(4, func(name string) ct.Scene {
				return ct.MissingSecret(ct.Pod(name+"-1", 0), "other").Under(ct.Job(name, 0))
			})...)
			second := env.start(env.Context(), "second")
			close(env.cluster.release)

			assert.Equal(t, failsPod, <-first)
			assert.Equal(t, failsPod+" held by incident", <-second)
			assert.Equal(t, rt.FailsMisconfiguredPod("first")[1:], env.Actions())
		})
	})
	t.Run("one that was due shares it", func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			env := newConcurrentHints(t, 5*time.Minute)
			first := env.start(env.Context(), "first")
			env.AdvanceRepeating(time.Second, env.second)
			second := env.start(env.Context(), "second")
			close(env.cluster.release)

			assert.Equal(t, failsPod, <-first)
			assert.Equal(t, failsPod, <-second)
			assert.EqualValues(t, 1, env.cluster.lists.Load())
		})
	})
}

func TestCallersThatShareACountKeepTheirOwnDeadlines(t *testing.T) {
	for hurried, patient := range map[string]string{"first": "second", "second": "first"} {
		t.Run("the "+hurried+" runs out of time", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				env := newConcurrentHints(t, rt.Long)
				short, cancel := context.WithTimeout(env.Context(), time.Second)
				defer cancel()
				contexts := map[string]context.Context{hurried: short, patient: env.Context()}
				verdicts := map[string]<-chan string{}
				for _, pod := range []string{"first", "second"} {
					verdicts[pod] = env.start(contexts[pod], pod)
				}
				<-short.Done()
				synctest.Wait()
				assert.Len(t, verdicts[hurried], 1, "a caller returns at its deadline")
				assert.Empty(t, env.Actions(), "nothing is done without a count")
				close(env.cluster.release)

				assert.Equal(t, failsPod, <-verdicts[patient])
				synctest.Wait()
				assert.Equal(t, rt.FailsMisconfiguredPod(patient)[1:], env.Actions())
			})
		})
	}
}
