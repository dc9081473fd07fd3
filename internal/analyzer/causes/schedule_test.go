package causes_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestScheduleBlocked(t *testing.T) {
	// The CronJob runs every ten minutes, so its third missed run is 20 minutes after the first.
	behind := func(pod ct.Scene, concurrency batchv1.ConcurrencyPolicy) ct.Scene {
		s := rt.InCronJob(pod, concurrency)
		return ct.Scene{ct.First[*batchv1.Job](s)}.With(s...)
	}
	working := func(age time.Duration) ct.Scene { return ct.Scene{rt.ETL(age, ct.Running("main", age))} }
	blocked := behind(working(time.Hour), batchv1.ForbidConcurrent)
	rt.Run(t, []rt.Row{
		{Name: "six runs are missed", Given: blocked, Want: "schedule-blocked: explained", Says: "6 runs"},
		{Name: "three are, the last of them just now", Given: behind(working(30*time.Minute), batchv1.ForbidConcurrent), Want: "schedule-blocked: waiting"},
		{Name: "two are", Given: behind(working(20*time.Minute), batchv1.ForbidConcurrent)},
		{Name: "runs may overlap", Given: behind(working(time.Hour), batchv1.AllowConcurrent)},
		{Name: "the CronJob is suspended", Given: blocked.But(ct.Each(func(c *batchv1.CronJob) { c.Spec.Suspend = new(true) }))},
		{Name: "the Job was made by hand", Given: blocked.But(ct.Each(func(c *batchv1.CronJob) { c.Status.Active = nil }))},
		{Name: "the schedule cannot be read", Given: blocked.But(ct.Each(func(c *batchv1.CronJob) { c.Spec.Schedule = "TZ=UTC" }))},
		{Name: "no policy fails a Job that runs work", Policy: rt.Remedying("schedule-blocked"), Given: blocked, Want: "schedule-blocked: explained", Says: "running work"},
		{Name: "a pod's own cause comes first, and counts the runs", Given: behind(rt.NoSecret(), batchv1.ForbidConcurrent),
			Want: "volume-source-missing: fail-job", Writes: rt.FailsRun, Says: "4 runs"},
	})
	t.Run("the grace counts from the third missed run", func(t *testing.T) {
		env := rt.NewEnv(t, "", behind(working(30*time.Minute), batchv1.ForbidConcurrent))
		env.Advance(15*time.Minute - time.Second)
		assert.Equal(t, "schedule-blocked: waiting", rt.Verdicts(env.Sweep().Findings))
		env.Advance(time.Second)
		assert.Equal(t, "schedule-blocked: explained", rt.Verdicts(env.Sweep().Findings))
	})
}
