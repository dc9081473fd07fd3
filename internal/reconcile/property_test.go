package reconcile_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

// trouble is a way for a pod to be, and the default grace before which nothing may be done about it.
type trouble struct {
	name  string
	grace time.Duration
	scene func(pod *corev1.Pod, age time.Duration) ct.Scene
}

// never is the grace of what must not be acted on at all.
const never = 1000 * time.Hour

func inState(changes func(age time.Duration) []ct.PodChange) func(*corev1.Pod, time.Duration) ct.Scene {
	return func(pod *corev1.Pod, age time.Duration) ct.Scene {
		return ct.Scene{pod}.But(rt.OnPods(changes(age)...))
	}
}

var troubles = []trouble{
	{"a missing Secret", 5 * time.Minute, func(p *corev1.Pod, _ time.Duration) ct.Scene { return ct.MissingSecret(p, p.Name) }},
	{"a missing image", 5 * time.Minute, func(p *corev1.Pod, _ time.Duration) ct.Scene {
		return ct.MissingImage(p, p.Spec.Containers[0].Name, rt.Image)
	}},
	{"a missing claim", 5 * time.Minute, func(p *corev1.Pod, _ time.Duration) ct.Scene { return ct.MissingClaim(p, p.Name) }},
	{"a bad config", 5 * time.Minute, func(p *corev1.Pod, _ time.Duration) ct.Scene {
		return ct.BadConfig(p, p.Spec.Containers[0].Name, `secret "api-token" not found`)
	}},
	{"a crash loop", 15 * time.Minute, func(p *corev1.Pod, _ time.Duration) ct.Scene {
		ct.Update(p, ct.Native("proxy"))
		return ct.CrashLoop(p, "proxy", 1)
	}},
	{"an init order", 10 * time.Minute, inState(func(age time.Duration) []ct.PodChange {
		return []ct.PodChange{ct.Init("wait-for-db"), ct.Native("cloud-sql-proxy"), ct.Running("wait-for-db", age)}
	})},
	{"a sidecar after success", 2 * time.Minute, inState(func(age time.Duration) []ct.PodChange {
		return []ct.PodChange{ct.Main("main"), ct.Exited("main", 0, age), ct.Running("istio-proxy", age)}
	})},
	{"an uploader after failure", 30 * time.Minute, inState(func(age time.Duration) []ct.PodChange {
		return []ct.PodChange{ct.Main("main"), ct.Exited("main", 1, age), ct.Running("fluent-bit", age)}
	})},
	{"a failed container", 15 * time.Minute, inState(func(age time.Duration) []ct.PodChange {
		return []ct.PodChange{ct.Main("main"), ct.Exited("main", 1, age), ct.Running("loader", age)}
	})},

	{"at work", never, inState(func(age time.Duration) []ct.PodChange {
		return []ct.PodChange{ct.Main("main"), ct.Running("main", age)}
	})},
	{"one worker done", never, inState(func(age time.Duration) []ct.PodChange {
		return []ct.PodChange{ct.Main("main"), ct.Exited("main", 0, age), ct.Running("loader", age)}
	})},
	{"a long init", never, inState(func(age time.Duration) []ct.PodChange {
		return []ct.PodChange{ct.Init("download"), ct.Native("cloud-sql-proxy"), ct.Running("download", age)}
	})},
	{"healed", never, func(p *corev1.Pod, _ time.Duration) ct.Scene {
		return ct.MissingSecret(p, p.Name).But(rt.OnPods(ct.Running(p.Spec.Containers[0].Name, 0)))
	}},
	{"a slow pull", never, func(p *corev1.Pod, age time.Duration) ct.Scene {
		return ct.Scene{p, ct.Normal(p, "Pulling", "Pulling image", age)}
	}},
	{"a rate limit", never, func(p *corev1.Pod, _ time.Duration) ct.Scene {
		return ct.FailingPull(p, p.Spec.Containers[0].Name, rt.Image, rt.RateLimited)
	}},
	{"no node yet", never, func(p *corev1.Pod, _ time.Duration) ct.Scene { return ct.Unschedulable(p, ct.NoNodeMatches) }},
}

// workload is a generated one, and what the design says of it.
type workload struct {
	objects ct.Scene
	// due has the pods that are past their grace, and working those whose containers do work.
	due, working map[string]bool
	optedOut     map[string]bool
}

func drawWorkload(t *rapid.T, name string) workload {
	var (
		owners  ct.Scene
		changes []ct.PodChange
		pods    = 1
	)
	kind := rapid.SampledFrom([]string{"Job", "CronJob", "worker", "bare", "StatefulSet", "Workflow", "Deployment"}).Draw(t, "owner")
	switch kind {
	case "Job", "CronJob":
		pods = rapid.IntRange(1, 3).Draw(t, "pods")
		job := ct.Job(name, 2*time.Hour)
		job.Spec.Parallelism, job.Spec.Completions, job.Status.Active = new(int32(pods)), new(int32(pods)), int32(pods)
		job.Spec.BackoffLimit = new(rapid.Int32Range(0, 6).Draw(t, "backoffLimit"))
		if owners = (ct.Scene{job}); kind == "CronJob" {
			// A Job that runs on after its stuck pod is failed is rightly news for a Forbid CronJob: schedule-blocked.
			concurrency := batchv1.AllowConcurrent
			if pods == 1 {
				concurrency = batchv1.ForbidConcurrent
			}
			owners = append(owners, ct.CronJob(name, concurrency))
		}
	case "StatefulSet":
		pods = rapid.IntRange(1, 3).Draw(t, "pods")
		set := ct.StatefulSet(name, int32(pods))
		set.Status.UpdateRevision = name + "-new"
		owners, changes = ct.Scene{set}, []ct.PodChange{rt.Always}
	case "Deployment":
		owners, changes = ct.Deployment(name), []ct.PodChange{rt.Always}
	case "Workflow":
		owners = ct.Scene{ct.Custom("argoproj.io/v1alpha1", "Workflow", name)}
	case "worker":
		changes = []ct.PodChange{ct.Worker("sales", "run", name)}
	}
	w := workload{due: map[string]bool{}, working: map[string]bool{}, optedOut: map[string]bool{}}
	for i := range pods {
		trouble := troubles[rapid.IntRange(0, len(troubles)-1).Draw(t, "trouble")]
		age := rapid.SampledFrom([]time.Duration{rt.Long, 90 * time.Minute, 15 * time.Minute, 5 * time.Minute, 30*time.Minute - time.Second, 15*time.Minute - time.Second, 10*time.Minute - time.Second, 5*time.Minute - time.Second, 3*time.Minute - time.Second, 2*time.Minute - time.Second, 0}).Draw(t, "age")
		scene := trouble.scene(ct.Pod(fmt.Sprintf("%s-%d", name, i), age, changes...), age)
		pod, grace := ct.First[*corev1.Pod](scene), trouble.grace
		if grace != never && kind == "worker" && pod.Status.Phase == corev1.PodPending {
			grace = 3 * time.Minute
		}
		if kind == "StatefulSet" && (grace != never || trouble.name == "no node yet") {
			grace = 5 * time.Minute
		}
		w.due[pod.Name] = age >= grace
		w.working[pod.Name] = slices.Contains([]string{"at work", "one worker done", "a long init", "healed"}, trouble.name)
		w.objects = w.objects.With(scene.Under(owners...)...)
	}
	for _, obj := range w.objects {
		if kube.KindOf(obj) != kube.Events && rapid.IntRange(0, 11).Draw(t, "opt-out") == 5 {
			obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{wellknown.Ignore: "true"}))
			_, isPod := obj.(*corev1.Pod)
			for pod := range w.due {
				w.optedOut[pod] = w.optedOut[pod] || !isPod || pod == obj.GetName()
			}
		}
	}
	return w
}

// allows checks an action on the workload against what must never happen.
func (w workload) allows(t *rapid.T, action ct.Call, unreadable kube.Kind) {
	require.False(t, slices.ContainsFunc(w.objects, func(obj kube.Object) bool { return kube.KindOf(obj).Is(unreadable) }), "%s, though no %s can be read", action, unreadable.Name)
	hit, due := slices.Collect(maps.Keys(w.due)), false
	if action.Kind == kube.Pods {
		hit = []string{action.Name}
	}
	for _, pod := range hit {
		due = due || w.due[pod]
		// Evidence on a StatefulSet or a CronJob removes none of its pods.
		if action.Kind != kube.StatefulSets && action.Kind != kube.CronJobs {
			require.False(t, w.optedOut[pod], "%s, though %s has opted out", action, pod)
			require.False(t, w.working[pod], "%s, though %s is at work", action, pod)
		}
	}
	require.True(t, due, "%s, though nothing there is past its grace", action)
}

// seeded makes rapid repeat itself, unless its flags ask for something else.
func seeded(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true", "rapid.shrinktime": "3s"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, f.Value.Set(value))
		}
	}
}

func TestNothingHealthyOptedOutEarlyOrUnreadableIsEverActedOn(t *testing.T) {
	seeded(t)
	actions := map[finding.Action]int{}
	rapid.Check(t, func(draw *rapid.T) {
		env, workloads := rt.NewEnv(t, "", nil), map[string]workload{}
		var all ct.Scene
		for i := range rapid.IntRange(1, 7).Draw(draw, "workloads") {
			name := fmt.Sprint("w", i)
			workloads[name] = drawWorkload(draw, name)
			all = append(all, workloads[name].objects...)
		}
		env.Set(all...)
		var unreadable kube.Kind
		if rapid.IntRange(0, 3).Draw(draw, "fault") == 2 {
			unreadable = rapid.SampledFrom([]kube.Kind{kube.Events, kube.Jobs, kube.CronJobs, kube.StatefulSets, {Group: "argoproj.io", Name: "Workflow"}}).Draw(draw, "unreadable")
			env.Before(func(c ct.Call) error {
				if !c.IsWrite() && c.Kind.Is(unreadable) {
					return rt.ErrForbidden
				}
				return nil
			})
		}
		byHints := rapid.Bool().Draw(draw, "by hints")
		reconcile := func() (findings []finding.Finding) {
			if !byHints {
				return env.Sweep().Findings
			}
			for _, obj := range all {
				findings = append(findings, env.Reconcile(obj).Findings...)
			}
			return findings
		}

		for _, f := range reconcile() {
			if f.Remedy.Status == finding.Applied {
				actions[f.Remedy.Action]++
			}
		}
		for _, write := range env.Writes() {
			if name, _, _ := strings.Cut(write.Name, "-"); write.IsAction() {
				workloads[name].allows(draw, write, unreadable)
			}
		}
		env.Forget()
		reconcile()
		require.Empty(draw, rt.Describe(env.Writes()), "a second pass writes nothing")
	})
	t.Log(actions)
	for _, action := range []finding.Action{finding.FailJob, finding.FailPod, finding.CompleteJob, finding.DeletePod} {
		assert.Positive(t, actions[action], "no generated cluster led to %s", action)
	}
}
