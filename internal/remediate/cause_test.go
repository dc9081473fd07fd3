package remediate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestTheCauseStaysOnTheCronJob(t *testing.T) {
	cron := ct.CronJob("nightly", batchv1.AllowConcurrent)
	env := rt.NewEnv(t, "", rt.InCronJob(rt.NoSecret(), batchv1.AllowConcurrent))
	saved := func() string { return ct.Stored(env.Fake, cron).Annotations[wellknown.Evidence] }
	env.Sweep()
	assert.Contains(t, saved(), `"job":"etl","action":"fail-job","cause":"volume-source-missing"`)
	assert.Contains(t, saved(), "db-login")

	env.Set(rt.FailedPods("old", 5, time.Hour, ct.Job("old", 5*time.Hour), cron).Without(kube.CronJobs)...)
	env.Sweep()
	assert.Contains(t, saved(), `"cause":"failed-pile"`)
	assert.Contains(t, saved(), "db-login", "deleting Failed pods does not erase it")
}

func TestTheNewestPodOfEachIndexStays(t *testing.T) {
	given := rt.FailedPods("etl", 6, time.Hour, ct.Job("etl", 5*time.Hour)).But(ct.Each(func(p *corev1.Pod) {
		p.Annotations[batchv1.JobCompletionIndexAnnotation] = min(strings.TrimPrefix(p.Name, "etl-"), "4")
	}))
	rt.Run(t, []rt.Row{{Name: "index 4 has failed twice", Given: given, Want: "failed-pile: delete-pod", Writes: rt.DeletesFailedPods("Job/etl", "etl-5"), SweepOnly: true}})
}
