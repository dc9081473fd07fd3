//go:build e2e

package faults

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/wellknown"
	"github.com/unstick/unstick/test/proxy"
)

var remedies = map[string]workload{
	"fail-job":                  jobWithoutClaim("stuck"),
	"fail-pod with ConfigIssue": podWithBadImage("stuck"),
	"delete-pod with evidence":  pile("stuck"),
}

func TestKilledBetweenTwoWritesTheFunctionReachesTheSameEnd(t *testing.T) {
	t.Parallel()
	for name, w := range remedies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var writes int
			require.True(t, t.Run("undisturbed", func(t *testing.T) { writes = rehearse(t, w) }))
			for n := 1; n < writes; n++ {
				t.Run(fmt.Sprintf("after write %d of %d", n, writes), func(t *testing.T) {
					t.Parallel()
					killAfter(t, w, n)
				})
			}
		})
	}
}

// rehearse counts the writes of a remedy, with its reservation and its Events.
// One that loses a race with the kubelet takes a second round, and is rehearsed again.
func rehearse(t *testing.T, w workload) int {
	const tries = 4
	for range tries {
		s := newStage(t, w)
		s.awaitDue()
		s.finish(s.start())
		if slices.Equal(s.actions(), w.remedy) {
			require.Greater(t, len(s.remedyWrites()), len(w.remedy))
			return len(s.remedyWrites())
		}
	}
	require.FailNow(t, "the remedy never took just one round")
	return 0
}

func killAfter(t *testing.T, w workload, n int) {
	s := newStage(t, w)
	s.awaitDue()
	doomed := s.start()
	var (
		// Deletions are sent together, and must pass one by one.
		turn sync.Mutex
		left = n
	)
	s.spoil(isOfRemedy, func(r *proxy.Request, forward proxy.Forward) (*http.Response, error) {
		turn.Lock()
		defer turn.Unlock()
		if left == 0 {
			return cut(r, forward)
		}
		response, err := forward()
		if err == nil && response.StatusCode < http.StatusMultipleChoices {
			if left--; left == 0 {
				doomed.Kill()
			}
		}
		return response, err
	})
	s.Eventually(patience, "the function to die in a sweep", func() bool {
		_, err := doomed.Send(apiserversource.NewPing(s.namespace, time.Now()))
		return err != nil
	})
	writes := describeAll(s.remedyWrites())
	require.Len(t, writes, n, "it died at the intended point")
	if slices.Contains(writes, "DELETE pods/"+w.name+"-*") {
		assert.Contains(t, s.job(w.name).Annotations, wellknown.Evidence, "a pod went before its evidence was saved")
	}

	s.proxy.Intercept(nil)
	s.finish(s.start())
	assert.LessOrEqual(t, count(describeAll(s.remedyWrites()), reserve), 1, "the second look shares the first one's place in the budget")
}

func TestAWriteWhoseAnswerIsLostIsNotDoneTwice(t *testing.T) {
	t.Parallel()
	for name, w := range remedies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, w)
			s.awaitDue()
			f := s.start()
			s.spoil(once((*proxy.Request).IsWrite), loseAnswer)
			s.sweepUntil(f, "the remedy", func() bool { return w.resolved(s) })
			s.finish(f)

			heard := func(r proxy.Record) bool { return r.Status != 0 }
			lost := describeAll(slices.DeleteFunc(s.remedyWrites(), heard))
			assert.Subset(t, lost, append([]string{announce}, w.remedy...), "each write succeeded once without unstick hearing of it")
		})
	}
}

func describeAll(records []proxy.Record) []string {
	var requests []string
	for _, r := range records {
		requests = append(requests, describe(&r.Request))
	}
	return requests
}
