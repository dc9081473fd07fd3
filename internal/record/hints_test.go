package record_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// hintEachPod has one pipeline reconcile every pod of a scene, three times over.
func hintEachPod(env *rt.Env, given ct.Scene) {
	pipeline := env.Pipeline()
	for _, obj := range slices.Repeat(given, 3) {
		if _, ok := obj.(*corev1.Pod); ok {
			pipeline.Look(env.Context(), rt.HintOf(obj))
		}
	}
}

func replicaOf(deployment, name string) ct.Scene {
	return ct.MissingSecret(ct.Pod(name, rt.Long, rt.Always), "db-login").Under(ct.Deployment(deployment)...)
}

func runOfNightly(name string) ct.Scene {
	pod := ct.MissingSecret(ct.Pod(name+"-1", rt.Long), "db-login")
	return pod.Under(ct.Job(name, rt.Long), ct.CronJob("nightly", batchv1.AllowConcurrent))
}

func TestHintsAboutManyStuckPodsOfOneWorkloadLeaveFewEvents(t *testing.T) {
	observed := ct.Namespace(ct.Home, policy.Observe)
	replicas := rt.Many(50, func(name string) ct.Scene { return replicaOf("web", name) })
	for name, given := range map[string]ct.Scene{
		"the replicas of a Deployment": replicas,
		"the runs of a CronJob":        rt.Many(50, runOfNightly).With(observed),
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", given)
			hintEachPod(env, given)
			assert.Empty(t, env.Changes())
			assert.NotEmpty(t, env.Events())
			assert.LessOrEqual(t, len(env.Events()), 6, "a sweep leaves six")
			assert.Positive(t, env.Listener.Findings.Load())
			assert.LessOrEqual(t, env.Listener.Findings.Load(), int32(3), "a sweep reports three")
		})
	}
	t.Run("but each workload has its own", func(t *testing.T) {
		given := rt.Many(50, func(name string) ct.Scene { return replicaOf(name, name+"-1") })
		env := rt.NewEnv(t, "", given)
		hintEachPod(env, given)
		assert.Len(t, env.Events(), 100)
		assert.EqualValues(t, 50, env.Listener.Findings.Load())
	})
	t.Run("and so has another cause in that workload", func(t *testing.T) {
		odd := ct.MissingImage(ct.Pod("odd", rt.Long, rt.Always), "main", rt.Image).Under(ct.Deployment("web")...)
		given := replicas.With(odd...)
		env := rt.NewEnv(t, "", given)
		hintEachPod(env, given)
		assert.Contains(t, env.Events(), "create Event Stuck on Pod/odd")
	})
	t.Run("and every action is recorded", func(t *testing.T) {
		given := rt.Many(10, runOfNightly)
		env := rt.NewEnv(t, "", given)
		hintEachPod(env, given)
		assert.Len(t, rt.Lasting(env.Actions()), 10)
		assert.Len(t, env.Events(), 20)
		assert.EqualValues(t, 10, env.Listener.Actions.Load())
	})
}

func TestTheEventsOfAJobAreCountedOnlyIfItHasHadOtherPods(t *testing.T) {
	for name, test := range map[string]struct {
		status batchv1.JobStatus
		lists  int
	}{
		"its only pod":   {batchv1.JobStatus{Active: 1}, 1},
		"one of several": {batchv1.JobStatus{Active: 2}, 2},
		"a retry":        {batchv1.JobStatus{Active: 1, Failed: 1}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", rt.InJob(rt.NoSecret()).With(ct.Namespace(ct.Home, policy.Observe)))
			ct.Change(env.Fake, ct.Job("etl", 0), func(job *batchv1.Job) { job.Status = test.status })
			lists := 0
			env.Before(func(c ct.Call) error {
				if c.Kind == kube.Events && strings.HasPrefix(c.String(), "list") {
					lists++
				}
				return nil
			})
			env.Reconcile(rt.ETL(0))
			assert.Equal(t, test.lists, lists)
			assert.Len(t, env.Events(), 2)
		})
	}
}
