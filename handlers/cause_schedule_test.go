package handlers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestScheduleBlocked(t *testing.T) {
	// The CronJob runs every ten minutes, so its third missed run is 20 minutes after the first.
	behind := func(pod ct.Scene, concurrency batchv1.ConcurrencyPolicy) ct.Scene {
		s := inCronJob(pod, concurrency)
		return ct.Scene{ct.First[*batchv1.Job](s)}.With(s...)
	}
	working := func(age time.Duration) ct.Scene { return ct.Scene{etl(age, ct.Running("main", age))} }
	blocked := behind(working(time.Hour), batchv1.ForbidConcurrent)
	run(t, []row{
		{name: "six runs are missed", given: blocked, want: "schedule-blocked: explained", says: "6 runs"},
		{name: "three are, the last of them just now", given: behind(working(30*time.Minute), batchv1.ForbidConcurrent), want: "schedule-blocked: waiting"},
		{name: "two are", given: behind(working(20*time.Minute), batchv1.ForbidConcurrent)},
		{name: "runs may overlap", given: behind(working(time.Hour), batchv1.AllowConcurrent)},
		{name: "the CronJob is suspended", given: blocked.But(ct.Each(func(c *batchv1.CronJob) { c.Spec.Suspend = new(true) }))},
		{name: "the Job was made by hand", given: blocked.But(ct.Each(func(c *batchv1.CronJob) { c.Status.Active = nil }))},
		{name: "the schedule cannot be read", given: blocked.But(ct.Each(func(c *batchv1.CronJob) { c.Spec.Schedule = "TZ=UTC" }))},
		{name: "no policy fails a Job that runs work", policy: remedying("schedule-blocked"), given: blocked, want: "schedule-blocked: explained", says: "running work"},
		{name: "a pod's own cause comes first, and counts the runs", given: behind(noSecret(), batchv1.ForbidConcurrent),
			want: "volume-source-missing: fail-job", writes: failsJob("etl"), says: "4 runs"},
	})
	t.Run("the grace counts from the third missed run", func(t *testing.T) {
		w := newWorld(t, "", behind(working(30*time.Minute), batchv1.ForbidConcurrent))
		w.Advance(15*time.Minute - time.Second)
		assert.Equal(t, "schedule-blocked: waiting", verdicts(w.sweep().Findings))
		w.Advance(time.Second)
		assert.Equal(t, "schedule-blocked: explained", verdicts(w.sweep().Findings))
	})
}
