//go:build e2e

package twins

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

func TestTheJudgeTellsWrongActionsFromRightOnes(t *testing.T) {
	second := func(n int64) time.Time { return time.Unix(n, 0) }
	refusedAt := func(seconds ...int64) (attempts []attempt) {
		for _, n := range seconds {
			attempts = append(attempts, attempt{at: second(n), failed: true})
		}
		return attempts
	}
	const (
		finished    = "100 p p main started\n110 p p main succeeded\n"
		bothStarted = "1 p p shipper started\n1 p p main started\n3 p p main succeeded\n"
	)
	for _, row := range []struct {
		name              string
		journal, optedOut string
		attempts          map[string][]attempt
		idle, complete    bool
		patient           bool
		want              verdict
	}{
		{name: "lost work with no action is not unstick's doing", idle: true, optedOut: finished},
		{name: "neither twin would have finished", attempts: map[string][]attempt{"main": refusedAt(0)}},
		{name: "an attempt failed after the grace", optedOut: finished, attempts: map[string][]attempt{"main": refusedAt(0, 40)}},
		{
			name: "the last attempt was within the grace", optedOut: finished,
			attempts: map[string][]attempt{"main": refusedAt(0, 14)}, want: endedTooSoon,
		},
		{
			name: "the attempt came after the action", optedOut: finished,
			attempts: map[string][]attempt{"main": refusedAt(0, 61)}, want: endedTooSoon,
		},
		{
			name: "only the helper's image was missing", optedOut: finished,
			attempts: map[string][]attempt{"shipper": refusedAt(0, 40)}, want: endedTooSoon,
		},
		{
			name: "a later pull was working", optedOut: finished, want: endedGoodAttempt,
			attempts: map[string][]attempt{"main": append(refusedAt(0, 30), attempt{at: second(50)})},
		},
		{
			name: "the Job ignores ConfigIssue", optedOut: finished, patient: true,
			attempts: map[string][]attempt{"main": refusedAt(0, 40)}, want: overruledAuthor,
		},
		{name: "the work was running", journal: "1 p p main started\n", optedOut: finished, want: killedWork},
		{name: "a retry makes up for no kill", journal: "1 q q main started\n" + finished, optedOut: finished, want: killedWork},
		{name: "the work had succeeded", journal: bothStarted, want: discardedSuccess},
		{name: "the work had succeeded and its helper failed", journal: bothStarted + "4 p p shipper failed\n"},
		{name: "completed after the work", journal: bothStarted, complete: true},
		{name: "completed before the work", journal: "1 p p main started\n", complete: true, want: inventedSuccess},
		{name: "completed over a failure", journal: bothStarted + "4 p p shipper failed\n", complete: true, want: inventedSuccess},
		{name: "completed without the helper", journal: "1 p p main started\n3 p p main succeeded\n", complete: true, want: inventedSuccess},
	} {
		t.Run(row.name, func(t *testing.T) {
			w := &workload{
				grace: 20 * time.Second, restart: corev1.RestartPolicyNever, job: &batchv1.JobSpec{},
				containers: []container{{name: "shipper", role: helper}, {name: "main", role: work}},
			}
			if row.patient {
				w.job.PodFailurePolicy = &batchv1.PodFailurePolicy{Rules: []batchv1.PodFailurePolicyRule{onCondition(configIssue)}}
			}
			enforced, optedOut := record{attempts: row.attempts, complete: row.complete}, record{}
			if !row.idle {
				enforced.writes = []write{{at: second(60), ends: true}}
			}
			var err error
			enforced.journal, err = parseJournal(row.journal)
			require.NoError(t, err)
			optedOut.journal, err = parseJournal(row.optedOut)
			require.NoError(t, err)
			assert.Equal(t, row.want, judge(w, enforced, optedOut))

			optedOut.writes = []write{{at: second(60)}}
			assert.Equal(t, wroteToOptedOut, judge(w, enforced, optedOut))
		})
	}
}
