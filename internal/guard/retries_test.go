package guard_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

// failedByUnstick is a pod of some age that unstick failed for a bad node.
func failedByUnstick(name string, age, ago time.Duration) ct.Scene {
	return ct.Scene{ct.Pod(name, age, ct.Exited("main", 137, ago),
		ct.Annotation(wellknown.Cause, "volume-refused"), ct.Annotation(wellknown.ActedAt, ct.Ago(ago).Format(time.RFC3339)))}
}

func TestWhatCountsAsARetry(t *testing.T) {
	const failsPod, failsJob = "volume-refused: fail-pod", "volume-refused: fail-job"
	const age = 10 * time.Minute
	after := func(gap time.Duration) ct.Scene {
		return rt.InJob(onBadNode(rt.ETL(age))).With(rt.InJob(failedByUnstick("etl-0", time.Hour, age+gap))[0]).
			But(job(func(j *batchv1.Job) { j.Status.Failed = 1 }))
	}
	succeeded := func(began time.Duration) ct.Scene {
		return after(5 * time.Minute).With(rt.InJob(ct.Scene{ct.Pod("etl-2", began, ct.Exited("main", 0, age))})[0]).
			But(job(func(j *batchv1.Job) { j.Spec.Completions, j.Status.Succeeded = new(int32(200)), 25 }))
	}
	indexed := rt.Annotated("Pod", batchv1.JobCompletionIndexAnnotation, "3")
	otherIndex := ct.Each(func(p *corev1.Pod) {
		if p.Name == "etl-2" {
			p.Annotations[batchv1.JobCompletionIndexAnnotation] = "4"
		}
	})
	rt.Run(t, []rt.Row{
		{Name: "it came after the controller's longest back-off", Given: after(12 * time.Minute), Want: failsJob, Writes: rt.FailsJob("etl")},
		{Name: "it came much later", Given: after(20 * time.Minute), Want: failsPod, Writes: rt.FailsPodForARetry},
		{Name: "a pod in between has succeeded", Given: succeeded(age + time.Minute), Want: failsPod, Writes: rt.FailsPodForARetry},
		{Name: "that was another index", Given: succeeded(age+time.Minute).But(indexed, otherIndex), Want: failsJob, Writes: rt.FailsJob("etl")},
		{Name: "only an earlier pod has", Given: succeeded(rt.Long), Want: failsJob, Writes: rt.FailsJob("etl")},
	})
}

func TestRetriesMakeNoNewOutage(t *testing.T) {
	retries := func(stuckFor time.Duration) ct.Scene {
		return rt.Many(6, func(name string) ct.Scene {
			owner := ct.Job(name, stuckFor)
			owner.Status.Failed = 1
			return onBadNode(ct.Pod(name+"-1", time.Minute)).Under(owner).With(failedByUnstick(name+"-0", stuckFor, 2*time.Minute).Under(owner)[0])
		})
	}
	for stuckFor, actions := range map[time.Duration]int{2 * time.Hour: 1, 10 * time.Minute: 0} {
		t.Run("a hint after "+stuckFor.String(), func(t *testing.T) {
			env := rt.NewEnv(t, "", retries(stuckFor))
			env.Reconcile(ct.Pod("job-00-1", 0))
			assert.Len(t, env.Actions(), actions)
		})
		t.Run("a sweep after "+stuckFor.String(), func(t *testing.T) {
			env := rt.NewEnv(t, "", retries(stuckFor))
			assert.Len(t, env.Sweep().Incidents, 1-actions)
			assert.Len(t, env.Actions(), 6*actions)
		})
	}
}

func TestTheLastRetryIsNotSpentBesideRunningWork(t *testing.T) {
	t.Run("by two replicas at once", func(t *testing.T) {
		for limit, failed := range map[int32][]string{1: {"etl-1"}, 2: {"etl-2", "etl-1"}} {
			second := onBadNode(ct.Pod("etl-2", rt.Long))
			env := rt.NewEnv(t, "", rt.Parallel(onBadNode(rt.ETL(rt.Long)), second, rt.Working("etl-3")).But(job(rt.BackoffLimit(limit))))
			env.JustBefore("patch Pod/etl-1/status", func() { env.Reconcile(second[0]) })
			env.Reconcile(rt.ETL(0))

			var want []string
			for _, name := range failed {
				want = append(want, "patch Pod/"+name+" deadline")
			}
			assert.Equal(t, want, rt.Lasting(env.Actions()), "with a backoffLimit of %d", limit)
		}
	})
	uncounted := func(limit int32) ct.Scene {
		return rt.Parallel(onBadNode(rt.ETL(rt.Long)), failedByUnstick("etl-2", rt.Long, time.Second), rt.Working("etl-3")).But(job(rt.BackoffLimit(limit)))
	}
	rt.Run(t, []rt.Row{
		{Name: "while the Job still counts a failed pod as active", Given: uncounted(1), Want: "volume-refused: fail-pod held by work"},
		{Name: "one more is left", Given: uncounted(2), Want: "volume-refused: fail-pod", Writes: rt.FailsPodForARetry},
	})
}

func TestAJobWaitsOnlyForPodsThatMayCome(t *testing.T) {
	const failsJob, held = "volume-refused: fail-job", "volume-refused: fail-job held by work"
	const full = "0/1 nodes are available: 1 Insufficient cpu."
	stuck := onBadNode(rt.ETL(rt.Long))
	underQuota := func(failed int32, unchanged time.Duration) ct.Scene {
		return rt.InJob(stuck, rt.BackoffLimit(failed), func(j *batchv1.Job) {
			j.Spec.Parallelism, j.Spec.Completions, j.Status.Failed = new(int32(4)), new(int32(4)), failed
			j.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("kube-controller-manager", "status", ct.Ago(unchanged))}
		})
	}
	noRoom := func(age time.Duration) ct.Scene { return ct.Unschedulable(ct.Pod("etl-2", age), full) }
	crashing := ct.CrashLoop(rt.ETL(rt.Long, rt.OnFailure), "main", 1)
	patient := job(rt.BackoffLimit(100))
	set := ct.Custom("jobset.x-k8s.io/v1alpha2", "JobSet", "train")
	inSet := crashing.Under(ct.Job("etl", rt.Long), set).But(patient)
	// namesMain is a pod whose main container has no image, beside a helper that runs.
	namesMain := func(name string, changes ...ct.PodChange) ct.Scene {
		return ct.MissingImage(ct.Pod(name, rt.Long, append(changes, ct.Running("helper", rt.Long))...), "main", rt.Image)
	}
	rt.Run(t, []rt.Row{
		{Name: "a quota admits no further pod", Given: underQuota(0, 2*time.Minute), Want: failsJob, Writes: rt.FailsJob("etl")},
		{Name: "a pod has only just ended", Given: underQuota(0, 10*time.Second), Want: held},
		{Name: "the controller is backing off", Given: underQuota(6, 5*time.Minute), Want: held},

		{Name: "no node has come for the other pod", Given: rt.Parallel(stuck, noRoom(rt.Long)).But(job(rt.BackoffLimit(0))),
			Want: failsJob + " | unschedulable: explained", Writes: rt.FailsJob("etl")},
		{Name: "but that pod alone may complete the Job", Want: held + " | unschedulable: explained",
			Given: rt.Parallel(stuck, noRoom(rt.Long)).But(job(rt.BackoffLimit(0)), job(func(j *batchv1.Job) {
				j.Spec.SuccessPolicy = &batchv1.SuccessPolicy{Rules: []batchv1.SuccessPolicyRule{{SucceededCount: new(int32(1))}}}
			}))},
		{Name: "one may yet", Given: rt.Parallel(stuck, noRoom(5*time.Minute)).But(job(rt.BackoffLimit(0))), Want: held + " | unschedulable: waiting"},

		{Name: "a pod crashes for want of a peer that waits for room", Given: rt.Parallel(crashing, noRoom(rt.Long)).But(patient),
			Want: "crash-loop: fail-job held by work | unschedulable: explained"},
		{Name: "the peer is of another Job of the JobSet", Given: inSet.With(noRoom(rt.Long).Under(ct.Job("leader", rt.Long), set)...),
			Want: "crash-loop: fail-job held by work | unschedulable: explained"},
		{Name: "the peer crashes too", Given: rt.Parallel(crashing, ct.CrashLoop(ct.Pod("etl-2", rt.Long, rt.OnFailure), "main", 1)).But(patient),
			Want: rt.Times(2, "crash-loop: fail-job"), Writes: rt.EndsJob(batchv1.JobFailureTarget)},

		{Name: "only helpers run in every pod", Given: rt.Parallel(namesMain("etl-1", rt.NamesMain), namesMain("etl-2", rt.NamesMain)).But(job(rt.BackoffLimit(0))),
			Want: rt.Times(2, "image-unavailable: fail-job"), Writes: rt.FailsJob("etl")},
		{Name: "the other pod names no main container", Given: rt.Parallel(namesMain("etl-1", rt.NamesMain), namesMain("etl-2")).But(job(rt.BackoffLimit(0))),
			Want: "image-unavailable: fail-pod held by work | image-unavailable: explained"},
	})
}

func TestARuleOnExitCodesDoesNotKeepAPodThatCanStartNowhere(t *testing.T) {
	noRetryIfKilled := func(j *batchv1.Job) {
		on := &batchv1.PodFailurePolicyOnExitCodesRequirement{Operator: "In", Values: []int32{137}}
		j.Spec.BackoffLimitPerIndex = new(int32(3))
		j.Spec.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{{Action: "FailIndex", OnExitCodes: on}}}
	}
	rt.Run(t, []rt.Row{
		{Name: "no retry could differ", Given: rt.InJob(rt.NoSecret(), noRetryIfKilled), Want: "volume-source-missing: fail-pod", Writes: rt.FailsPodForARetry},
		{Name: "one on another node could", Given: rt.InJob(onBadNode(rt.ETL(rt.Long)), noRetryIfKilled), Want: "volume-refused: explained"},
	})
}
