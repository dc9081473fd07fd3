package remediate_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

var lastWords = ct.Each(func(p *corev1.Pod) {
	status := p.Status.ContainerStatuses[0]
	cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated).Message = "no such table"
})

func TestEvidenceIsSavedOnTheOwner(t *testing.T) {
	for name, given := range map[string]ct.Scene{"a Job that is failed": rt.CrashingJob(rt.Long), "a pile": rt.FailedPods("etl", 4, time.Hour, ct.Job("etl", 5*time.Hour))} {
		for lines, log := range map[int]assert.ComparisonAssertionFunc{0: assert.NotContains, 20: assert.Contains} {
			t.Run(fmt.Sprintf("%s, with %d log lines", name, lines), func(t *testing.T) {
				env := rt.NewEnv(t, fmt.Sprintf("evidence: {logLines: %d}", lines), given.But(lastWords))
				env.SetLog("etl-1", "main", "password=hunter2")
				env.SetLog("etl-3", "main", "password=hunter2")
				env.Sweep()

				saved := ct.Stored(env.Fake, ct.Job("etl", 0)).Annotations[wellknown.Evidence]
				assert.True(t, json.Valid([]byte(saved)), saved)
				assert.Regexp(t, `"exitCode":[13],.*no such table`, saved)
				log(t, saved, "hunter2")
			})
		}
	}
}

func TestNothingIsDeletedUntilItsEvidenceIsSaved(t *testing.T) {
	for name, given := range map[string]ct.Scene{"a pile": rt.FailedPods("etl", 6, time.Hour, ct.Job("etl", 5*time.Hour)), "a rollout": rt.BlockedRollout(ct.CrashLoop(ct.Pod("db-0", rt.Long, rt.Always), "main", 1))} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", given)
			env.Refuse("patch", rt.ErrForbidden)
			assert.Contains(t, rt.Verdicts(env.Sweep().Findings), "delete-pod failed")
			assert.Empty(t, env.Actions())
		})
	}
}

func TestALogThatCannotBeReadHoldsNothingBack(t *testing.T) {
	env := rt.NewEnv(t, "evidence: {logLines: 20}", rt.CrashingJob(rt.Long))
	env.Refuse("get Pod/etl-1/log", rt.ErrForbidden)
	env.Sweep()
	assert.Equal(t, rt.EndsJob(batchv1.JobFailureTarget), env.Changes())
}
