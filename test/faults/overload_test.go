//go:build e2e

package faults

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/test/lab"
)

// The API server is silent throughout, so a 429 cannot have waited for any work to end.
func TestMoreRequestsThanItCanServeGet429AndBoundedMemory(t *testing.T) {
	t.Parallel()
	s := newStage(t, jobWithoutClaim("stuck"), podWithoutClaim("bare"))
	s.awaitDue()
	f := s.start()
	s.spoil(everything, hang)

	// Together the first requests of the clients are three times the memory limit.
	const clients, rounds, largeEvery = 512, 4, 2
	padding := bytes.Repeat([]byte(" "), 3<<20)
	client := &http.Client{Timeout: patience, Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
	defer client.CloseIdleConnections()
	var (
		flood    sync.WaitGroup
		mu       sync.Mutex
		accepted int
		refusals []time.Duration
	)
	for c := range clients {
		flood.Go(func() {
			for round := range rounds {
				size := 100 << 10
				if round == 0 && c%largeEvery == 0 {
					size = len(padding)
				}
				sent := time.Now()
				response, err := client.Do(paddedHint(f.URL, s.namespace, fmt.Sprintf("pod-%d-%d", c, round), padding[:size]))
				if err != nil {
					// A refusal does not wait for a long body, which cuts the sender off.
					assert.False(t, os.IsTimeout(err), "a request hangs")
					continue
				}
				response.Body.Close()
				mu.Lock()
				if response.StatusCode == http.StatusTooManyRequests {
					refusals = append(refusals, time.Since(sent))
					assert.NotEmpty(t, response.Header.Get("Retry-After"))
				} else if assert.Equal(t, http.StatusServiceUnavailable, response.StatusCode, "no work can have ended") {
					accepted++
				}
				mu.Unlock()
			}
		})
	}
	flood.Wait()

	require.Greater(t, len(refusals), clients)
	assert.Positive(t, accepted)
	slices.Sort(refusals)
	peak := peakMemory(t, f.Process.Pid)
	t.Logf("of %d: %d accepted, %d refused (median %s), %d API requests, at most %d MiB resident",
		clients*rounds, accepted, len(refusals), refusals[len(refusals)/2], len(s.proxy.Requests()), peak>>20)
	assert.Less(t, peak, shippedMemoryLimit(t))
	assert.Empty(t, s.proxy.Writes())

	s.proxy.Intercept(nil)
	s.proxy.Disconnect()
	s.finish(f)
}

// paddedHint is an ApiServerSource's reference to a pod, with spaces to make it as long as wanted.
func paddedHint(url, namespace, pod string, padding []byte) *http.Request {
	reference := fmt.Sprintf(`{"apiVersion":"v1","kind":"Pod","namespace":%q,"name":%q}`, namespace, pod)
	// The URL is the function's own.
	request, _ := http.NewRequest(http.MethodPost, url, io.MultiReader(strings.NewReader(reference), bytes.NewReader(padding)))
	request.ContentLength = int64(len(reference) + len(padding))
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Ce-Specversion": {"1.0"},
		"Ce-Id": {pod}, "Ce-Source": {"/flood"}, "Ce-Type": {"dev.knative.apiserver.ref.update"},
	}
	return request
}

// peakMemory returns the most bytes that a process has had resident.
func peakMemory(t *testing.T, pid int) int64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if os.IsNotExist(err) {
		t.Skip("resident memory is read from Linux's /proc")
	}
	require.NoError(t, err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kib int64
	_, err = fmt.Sscan(line, &kib)
	require.NoError(t, err)
	return kib << 10
}

func shippedMemoryLimit(t *testing.T) int64 {
	manifest, err := os.ReadFile(lab.Path("config", "standalone", "deployment.yaml"))
	require.NoError(t, err)
	var deployment appsv1.Deployment
	require.NoError(t, yaml.Unmarshal(manifest, &deployment))
	return deployment.Spec.Template.Spec.Containers[0].Resources.Limits.Memory().Value()
}
