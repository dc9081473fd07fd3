//go:build e2e

package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/test/proxy"
)

// These are the faults that matter most under Knative Serving, which removes a pod that is not ready or not called.

func everything(*proxy.Request) bool { return true }

func delay(by time.Duration) proxy.Interceptor {
	return func(_ *proxy.Request, forward proxy.Forward) (*http.Response, error) {
		time.Sleep(by)
		return forward()
	}
}

func TestImpatientProbesSeeItBecomeReadyBehindASlowAPIServer(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.spoil(everything, delay(300*time.Millisecond))
	f := s.start()
	prober := &http.Client{Timeout: 100 * time.Millisecond}
	s.Eventually(time.Minute, "a probe to succeed", func() bool {
		response, err := prober.Get(f.URL + "/health/readiness")
		if err != nil {
			return false
		}
		defer response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
}

func TestItStartsWithATypoInThePolicyAndActsOnceThatIsMended(t *testing.T) {
	t.Parallel()
	stuck := jobWithoutClaim("stuck")
	s := newStage(t, stuck)
	// So that it is due under the defaults too.
	s.kubectl("annotate", "job", "stuck", "unstick/grace=2s")
	s.awaitDue()
	s.policy.Set(shortGraces + "maxMod: observe\n")
	f := s.start()
	f.Ping(s.namespace)
	require.Empty(t, s.actions())
	assert.Contains(t, s.Kubectl("get", "events", "-n", s.namespace, "--field-selector", "reason=RemedyHeld"), "maxMode is observe")
	complaints := f.Lines("The policy is broken, and nothing is acted on until it is mended")
	require.Len(t, complaints, 1)
	assert.Contains(t, complaints[0].Error, "maxMod")

	s.policy.Set(shortGraces)
	s.sweepUntil(f, "the remedy", func() bool { return stuck.resolved(s) })
}

// Serving removes a pod once its requests have been answered.
func TestNoWorkIsLeftWhenEveryEventHasItsSuccess(t *testing.T) {
	t.Parallel()
	var jobs []workload
	for n := range 3 {
		jobs = append(jobs, jobWithoutClaim(fmt.Sprint("job", n)))
	}
	s := newStage(t, jobs...)
	s.awaitDue()
	f := s.start()
	s.spoil(everything, delay(500*time.Millisecond))
	var senders sync.WaitGroup
	for _, job := range jobs {
		pod := s.podsOf(job.name)[0].Name
		senders.Go(func() {
			status := http.StatusServiceUnavailable
			for end := time.Now().Add(patience); status == http.StatusServiceUnavailable && time.Now().Before(end); {
				response, err := http.DefaultClient.Do(paddedHint(f.URL, s.namespace, pod, nil))
				if !assert.NoError(t, err) {
					return
				}
				response.Body.Close()
				status = response.StatusCode
				time.Sleep(100 * time.Millisecond)
			}
			assert.Equal(t, http.StatusNoContent, status)
		})
	}
	senders.Wait()
	f.Kill()

	remedies := slices.DeleteFunc(s.actions(), func(action string) bool { return !strings.HasPrefix(action, "PATCH jobs/") })
	assert.Len(t, remedies, len(jobs))
}
