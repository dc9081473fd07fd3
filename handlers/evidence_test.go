package handlers_test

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
	"github.com/unstick/unstick/internal/wellknown"
)

var lastWords = ct.Each(func(p *corev1.Pod) {
	status := p.Status.ContainerStatuses[0]
	cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated).Message = "no such table"
})

func TestEvidenceIsSavedOnTheOwner(t *testing.T) {
	for name, given := range map[string]ct.Scene{"a Job that is failed": crashingJob(long), "a pile": failures("etl", 4, time.Hour, ct.Job("etl", 5*time.Hour))} {
		for lines, log := range map[int]assert.ComparisonAssertionFunc{0: assert.NotContains, 20: assert.Contains} {
			t.Run(fmt.Sprintf("%s, with %d log lines", name, lines), func(t *testing.T) {
				w := newWorld(t, fmt.Sprintf("evidence: {logLines: %d}", lines), given.But(lastWords))
				w.SetLog("etl-1", "main", "password=hunter2")
				w.SetLog("etl-3", "main", "password=hunter2")
				w.sweep()

				saved := ct.Stored(w.Fake, ct.Job("etl", 0)).Annotations[wellknown.Evidence]
				assert.True(t, json.Valid([]byte(saved)), saved)
				assert.Regexp(t, `"exitCode":[13],.*no such table`, saved)
				log(t, saved, "hunter2")
			})
		}
	}
}

func TestNothingIsDeletedUntilItsEvidenceIsSaved(t *testing.T) {
	for name, given := range map[string]ct.Scene{"a pile": failures("etl", 6, time.Hour, ct.Job("etl", 5*time.Hour)), "a rollout": blockedRollout(ct.CrashLoop(ct.Pod("db-0", long, always), "main", 1))} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", given)
			w.refuse("patch", errForbidden)
			assert.Contains(t, verdicts(w.sweep().Findings), "delete-pod failed")
			assert.Empty(t, w.Actions())
		})
	}
}

func TestALogThatCannotBeReadHoldsNothingBack(t *testing.T) {
	w := newWorld(t, "evidence: {logLines: 20}", crashingJob(long))
	w.refuse("get Pod/etl-1/log", errForbidden)
	w.sweep()
	assert.Equal(t, endsJob(batchv1.JobFailureTarget), w.changes())
}
