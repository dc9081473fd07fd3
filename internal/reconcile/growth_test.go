package reconcile_test

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/episode/tracker"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/reconcile"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/remediate"
	"github.com/unstick/unstick/internal/report"
	"github.com/unstick/unstick/internal/wellknown"
)

// indexed returns an Indexed Job "etl" with n pods that have the same trouble.
func indexed(n int, trouble func(*corev1.Pod) ct.Scene, edit func(*batchv1.Job)) (all ct.Scene) {
	job, size := ct.Job("etl", rt.Long), int32(n)
	job.Spec.CompletionMode = new(batchv1.IndexedCompletion)
	job.Spec.Parallelism, job.Spec.Completions, job.Status.Active = &size, &size, size
	edit(job)
	for i := range n {
		index := ct.Annotation(batchv1.JobCompletionIndexAnnotation, fmt.Sprint(i))
		all = append(all, trouble(ct.Pod(fmt.Sprint("etl-", i), rt.Long, index)).Under(job)...)
	}
	return all
}

func noSecret(pod *corev1.Pod) ct.Scene { return ct.MissingSecret(pod, "db-login") }

// largeWorkloads each have n findings. Each asks something else about all of the pods, for each of them.
var largeWorkloads = []struct {
	name  string
	scene func(n int) ct.Scene
}{
	{"image", indexedJob},
	{"taint", func(n int) ct.Scene {
		const why = "0/9 nodes are available: 9 node(s) had untolerated taint {gpu: true}."
		return indexed(n, func(pod *corev1.Pod) ct.Scene { return ct.Unschedulable(pod, why) }, func(*batchv1.Job) {})
	}},
	{"last-retry", func(n int) ct.Scene {
		return indexed(n, noSecret, func(job *batchv1.Job) { job.Spec.BackoffLimit, job.Status.Succeeded = new(int32(0)), 1 })
	}},
	{"retries", func(n int) ct.Scene {
		withPredecessor := func(pod *corev1.Pod) ct.Scene {
			failed := ct.Pod(pod.Name+"-first", time.Hour, ct.Exited("main", 137, rt.Long),
				ct.Annotation(batchv1.JobCompletionIndexAnnotation, pod.Annotations[batchv1.JobCompletionIndexAnnotation]),
				ct.Annotation(wellknown.ActedAt, ct.Ago(rt.Long).Format(time.RFC3339)), ct.Annotation(wellknown.Cause, "volume-source-missing"))
			failed.OwnerReferences = rt.InJob(ct.Scene{pod})[0].GetOwnerReferences()
			return append(noSecret(pod), failed)
		}
		return indexed(n, withPredecessor, func(job *batchv1.Job) {
			job.Spec.BackoffLimit, job.Spec.BackoffLimitPerIndex, job.Status.Failed = new(int32(1<<30)), new(int32(3)), int32(n)
		})
	}},
	{"jobset", func(n int) (all ct.Scene) {
		set := ct.Custom("jobset.x-k8s.io/v1alpha2", "JobSet", "train")
		for i := range n {
			all = append(all, noSecret(ct.Pod(fmt.Sprint("etl-", i), rt.Long)).Under(ct.Job(fmt.Sprint("etl-", i), rt.Long), set)...)
		}
		return all
	}},
	{"failed-workers", func(n int) ct.Scene {
		return rt.Many(n, func(name string) ct.Scene {
			return ct.Scene{ct.Pod(name, time.Hour, ct.Worker("sales", "run-1", name), ct.Exited("base", 137, rt.Long),
				ct.Annotation(wellknown.ActedAt, ct.Ago(rt.Long).Format(time.RFC3339)), ct.Annotation(wellknown.Cause, "volume-source-missing"))}
		})
	}},
	{"claims", func(n int) ct.Scene {
		return rt.Many(n, func(name string) ct.Scene {
			claim := &corev1.PersistentVolumeClaim{ObjectMeta: ct.Meta(kube.Claims.Name, name, rt.Long)}
			claim.Status.Phase = corev1.ClaimPending
			return rt.Working(name).With(claim)
		})
	}},
}

// waysToJudge each prepare a cluster, and return the work that is measured.
var waysToJudge = []struct {
	name    string
	prepare func(testing.TB, *rt.Env, ct.Scene) func() []finding.Finding
}{
	{"observe", func(_ testing.TB, env *rt.Env, _ ct.Scene) func() []finding.Finding {
		env.Set(ct.Namespace(ct.Home, policy.Observe))
		return sweepWithEpisodes(env)
	}},
	{"enforce", func(_ testing.TB, env *rt.Env, _ ct.Scene) func() []finding.Finding { return sweepWithEpisodes(env) }},
	{"file", func(t testing.TB, env *rt.Env, given ct.Scene) func() []finding.Finding {
		snapshot := registry.Kinds().NewFileSnapshot()
		snapshot.SetNow(ct.Start)
		snapshot.Add(ct.Scene{}.With(given...)...)
		env.Options.Cluster, env.Options.DryRun, env.Options.Consent = snapshot, true, true
		return func() []finding.Finding {
			scanned := env.Sweep()
			require.NoError(t, report.Write(io.Discard, scanned, report.Options{}))
			return scanned.Findings
		}
	}},
	{"explain", func(t testing.TB, env *rt.Env, _ ct.Scene) func() []finding.Finding {
		return func() []finding.Finding {
			explanation, err := env.Pipeline().Explain(env.Context(), kube.Jobs, ct.Home, "etl")
			require.NoError(t, err)
			require.NoError(t, report.WriteExplanation(io.Discard, explanation, report.Options{}))
			return explanation.Findings
		}
	}},
}

func sweepWithEpisodes(env *rt.Env) func() []finding.Finding {
	store := episode.NewStore(env.Fake, remediate.New(env.Fake, env.Policy.Load))
	env.Options.Listener = reconcile.TrackingListener{Listener: &env.Listener, Tracker: tracker.New(env.Fake, store, tracker.Hooks{})}
	return func() []finding.Finding { return env.Sweep().Findings }
}

// eachLargeWorkload leaves out what there is no Job "etl" to explain of.
func eachLargeWorkload(run func(name string, prepare func(t testing.TB, n int) func())) {
	for _, workload := range largeWorkloads {
		hasJob := slices.ContainsFunc(workload.scene(1), func(obj kube.Object) bool { return obj.GetName() == "etl" })
		for _, way := range waysToJudge {
			if way.name == "explain" && !hasJob {
				continue
			}
			run(workload.name+"/"+way.name, func(t testing.TB, n int) func() {
				given := workload.scene(n)
				// Each remedy reads the pods again, so it is the budget that bounds those reads.
				judge := way.prepare(t, rt.NewEnv(t, rt.BudgetOf(3), given), given)
				return func() { require.GreaterOrEqual(t, len(judge()), n) }
			})
		}
	}
}

func bytesAllocated(work func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return float64(after.TotalAlloc - before.TotalAlloc)
}

func TestWorkGrowsNoFasterThanThePods(t *testing.T) {
	const few, many = 40, 400
	eachLargeWorkload(func(name string, prepare func(testing.TB, int) func()) {
		t.Run(name, func(t *testing.T) {
			prepare(t, 1)() // Some tables are built on first use.
			small, large := bytesAllocated(prepare(t, few))/few, bytesAllocated(prepare(t, many))/many
			// A few pods fit in the caches of a compressed snapshot, and so cost a little less.
			assert.Less(t, large, 1.25*small, "bytes allocated for each pod")
		})
	})
}

// The time and the bytes for each pod should be level from 2,000 pods on. Up to 1,000, each is evaluated only once.
func BenchmarkLargeWorkload(b *testing.B) {
	eachLargeWorkload(func(name string, prepare func(testing.TB, int) func()) {
		for _, pods := range []int{1000, 2000, 10000} {
			b.Run(fmt.Sprintf("%s/pods=%d", name, pods), func(b *testing.B) {
				var allocated float64
				for b.Loop() {
					b.StopTimer()
					work := prepare(b, pods)
					b.StartTimer()
					allocated += bytesAllocated(work)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*pods), "ns/pod")
				b.ReportMetric(allocated/float64(b.N*pods), "B/pod")
			})
		}
	})
}
