package incident_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// teams puts one scene in each of n enforced namespaces, team-0 and so on.
func teams(n int, scene func(i int) ct.Scene) (all ct.Scene, pods []kube.Object) {
	for i := range n {
		name := fmt.Sprint("team-", i)
		moved := scene(i).But(func(obj kube.Object) {
			obj.SetNamespace(name)
			obj.SetUID(types.UID(name) + obj.GetUID())
			refs := obj.GetOwnerReferences()
			for i := range refs {
				refs[i].UID = types.UID(name) + refs[i].UID
			}
		}, ct.Each(func(e *corev1.Event) { e.InvolvedObject.UID = types.UID(name) + e.InvolvedObject.UID }))
		all, pods = append(append(all, moved...), ct.Namespace(name, policy.Enforce)), append(pods, moved[0])
	}
	return all, pods
}

func oneImage(age time.Duration) func(int) ct.Scene {
	return func(int) ct.Scene { return rt.InJob(ct.MissingImage(rt.ETL(age), "main", rt.Image)) }
}

func TestPodsBeyondACursorCountTowardsAnOutageElsewhere(t *testing.T) {
	for beyond, want := range map[int]int{4: 0, 3: 1} {
		t.Run(fmt.Sprint(beyond), func(t *testing.T) {
			given, _ := teams(1, oneImage(20*time.Minute))
			for i := range beyond {
				name := fmt.Sprint("z-", i)
				given = append(given, ct.MissingImage(ct.Pod(name, 20*time.Minute), "main", rt.Image).Under(ct.Job(name, 20*time.Minute))...)
			}
			env := rt.NewEnv(t, "", given.With(rt.Many(20, rt.Working)...))
			env.SetPageSize(5)
			env.Before(func(c ct.Call) error {
				if c.Kind == kube.Pods && c.Continue != "" {
					env.AdvanceRepeating(rt.PingTime/2, given)
				}
				return nil
			})
			require.True(t, env.Ping().Unfinished)
			env.Pipeline().Sweep(env.Context(), "team-0")
			assert.Len(t, env.Actions(), want)
		})
	}
}

// eachWay runs a test with each way of getting round all the namespaces.
func eachWay(t *testing.T, given ct.Scene, pods []kube.Object, test func(*testing.T, *rt.Env, func())) {
	for name, round := range map[string]func(*rt.Env){
		"one sweep": func(env *rt.Env) { env.Pipeline().Sweep(env.Context(), "") },
		"a sweep each": func(env *rt.Env) {
			for _, pod := range pods {
				env.Pipeline().Sweep(env.Context(), pod.GetNamespace())
			}
		},
		"events": func(env *rt.Env) {
			for _, pod := range pods {
				env.Reconcile(pod)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", given)
			// The Job controller removes the pods of a Job that has ended.
			env.After(func(c ct.Call) error {
				if c.IsAction() && c.Kind == kube.Jobs {
					env.Remove(pods[slices.IndexFunc(pods, func(pod kube.Object) bool { return pod.GetNamespace() == c.Namespace })])
				}
				return nil
			})
			test(t, env, func() { round(env) })
		})
	}
}

func TestWorkloadsAreCountedAcrossNamespaces(t *testing.T) {
	const young = time.Minute
	secretEach := func(int) ct.Scene { return rt.StuckJob("etl", young) }
	cronJobs := func(lastSuccess time.Duration) func(int) ct.Scene {
		return func(int) ct.Scene {
			return rt.InCronJob(ct.MissingImage(rt.ETL(young), "main", rt.Image), batchv1.AllowConcurrent).
				But(ct.Each(func(c *batchv1.CronJob) { c.Status.LastSuccessfulTime = new(ct.Ago(lastSuccess)) }))
		}
	}
	for name, test := range map[string]struct {
		teams int
		scene func(int) ct.Scene
		acted int32
	}{
		"one image":    {teams: 6, scene: oneImage(young)},
		"sixty on it":  {teams: 60, scene: oneImage(young)},
		"four are not": {teams: 4, scene: oneImage(young), acted: 4},
		"one registry": {teams: 6, scene: func(i int) ct.Scene {
			return rt.InJob(ct.MissingImage(rt.ETL(young), "main", fmt.Sprint(rt.Image, i)))
		}},
		"one cause at once":         {teams: 6, scene: secretEach},
		"CronJobs that were well":   {teams: 6, scene: cronJobs(5 * time.Minute)},
		"CronJobs broken for days":  {teams: 6, scene: cronJobs(72 * time.Hour), acted: 6},
		"work that is done at once": {teams: 6, scene: func(int) ct.Scene { return rt.InJob(rt.Outlived(0, young, "istio-proxy")) }, acted: 6},
		"one cause, minutes apart": {teams: 6, acted: 6, scene: func(i int) ct.Scene {
			return rt.StuckJob("etl", young+time.Duration(i)*2*time.Minute)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			given, pods := teams(test.teams, test.scene)
			eachWay(t, given, pods, func(t *testing.T, env *rt.Env, round func()) {
				round()
				env.AdvanceRepeating(5*time.Minute, given)
				round()
				round()
				assert.Equal(t, test.acted, env.Listener.Actions.Load())
				assert.Equal(t, 1-min(test.acted, 1), env.Listener.Incidents.Load(), "an outage is announced once")
				assert.LessOrEqual(t, env.ClusterLeaseWrites(), 21, "however many namespaces there are")
				for _, call := range env.Calls() {
					assert.False(t, call.Verb == ct.List && call.Namespace == "" && call.Kind == kube.Pods, "the cluster is never listed")
				}
			})
		})
	}
}

func TestAnOutageThatIsFirstSeenPastTheGrace(t *testing.T) {
	given, pods := teams(8, oneImage(rt.Long))
	t.Run("by one sweep of all", func(t *testing.T) {
		env := rt.NewEnv(t, "", given)
		report := env.Pipeline().Sweep(env.Context(), "")
		assert.Empty(t, env.Changes())
		require.Len(t, report.Incidents, 1)
		assert.Len(t, report.Incidents[0].Namespaces, 8)
	})
	for _, write := range []time.Duration{0, 5 * time.Second} {
		t.Run("by pings that tick together, and a first write of "+write.String(), func(t *testing.T) {
			env, next := rt.NewEnv(t, "", given), 0
			env.JustBefore("put Lease/"+lease.ClusterName, func() { env.Advance(write) })
			// While one sweep waits, the next begins.
			sweepNext := func() {
				if next < len(pods) {
					next++
					env.Pipeline().Sweep(env.Context(), pods[next-1].GetNamespace())
				}
			}
			env.Options.Cluster = sleeping{env.Fake, sweepNext}
			for range pods {
				sweepNext()
			}
			assert.Empty(t, env.Changes())
			assert.EqualValues(t, 1, env.Listener.Incidents.Load())
		})
	}
	t.Run("one namespace after another, it costs at most four", func(t *testing.T) {
		env := rt.NewEnv(t, "", given)
		for _, pod := range pods {
			env.Reconcile(pod)
			env.Remove(pod)
		}
		assert.Len(t, env.Actions(), 4)
	})
}

type sleeping struct {
	*ct.Fake
	meanwhile func()
}

func (s sleeping) Sleep(context.Context, time.Duration) { s.meanwhile() }

func TestWhoCountsOnTheClustersLease(t *testing.T) {
	given, pods := teams(5, oneImage(time.Minute))
	for name, test := range map[string]struct {
		before, after func(*rt.Env)
		actions       int
	}{
		"all five": {},
		"not one that has started": {actions: 1, after: func(env *rt.Env) {
			ct.Change(env.Fake, pods[4].(*corev1.Pod), func(p *corev1.Pod) { ct.Update(p, ct.Running("main", 0)) })
		}},
		"nor one that has gone": {actions: 1, after: func(env *rt.Env) { env.Remove(pods[4]) }},
		"one that cannot be read": {after: func(env *rt.Env) {
			env.Before(func(c ct.Call) error {
				if c.Namespace == "team-4" {
					return rt.ErrForbidden
				}
				return nil
			})
		}},
		"one that is only observed": {before: func(env *rt.Env) { env.Set(ct.Namespace("team-4", policy.Observe)) }},
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", given)
			if test.before != nil {
				test.before(env)
			}
			for _, pod := range pods {
				env.Reconcile(pod)
			}
			env.AdvanceRepeating(5*time.Minute, given)
			if test.after != nil {
				test.after(env)
			}
			env.Reconcile(pods[0])
			assert.Len(t, env.Actions(), test.actions)
		})
	}
}

func TestWithoutTheClustersLeaseEachNamespaceIsStillGuarded(t *testing.T) {
	for n, want := range map[int]int{4: 4, 5: 0} {
		env := rt.NewEnv(t, "", rt.OnOneImage(n))
		env.Refuse("get Lease/"+lease.ClusterName, rt.ErrForbidden)
		report := env.Sweep()
		assert.Len(t, env.Actions(), want)
		assert.Contains(t, env.Changes(), rt.Reserve, "the budget or the incident is on the namespace's Lease")
		assert.Empty(t, report.Errors)
		require.Len(t, report.Warnings, 1)
		assert.Contains(t, report.Warnings[0], "Lease default/unstick-cluster")
	}
}

func TestTheClusterHasABudget(t *testing.T) {
	given, pods := teams(4, oneImage(rt.Long))
	eachWay(t, given, pods, func(t *testing.T, env *rt.Env, round func()) {
		env.SetPolicy("guards: {clusterBudget: {actions: 3}}")
		round()
		assert.Len(t, env.Actions(), 3)
		env.AdvanceRepeating(10*time.Minute, given)
		round()
		assert.Len(t, env.Actions(), 4)
	})
}
