package functions

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/apiserversource"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
)

// nextReplica stands in for Serving, which sends the requests of a replica that stops to another.
type nextReplica struct {
	*Function
	pinged []string
}

func (n *nextReplica) RoundTrip(request *http.Request) (*http.Response, error) {
	n.pinged = append(n.pinged, request.Header.Get("Ce-Namespace"))
	if request.Body == nil {
		request.Body = http.NoBody
	}
	return answerTo(n.Function, request).Result(), nil
}

func stopAndHandOver(t *testing.T, f *Function, api *fake.Fake) *nextReplica {
	require.NoError(t, f.Stop(t.Context()))
	defaults, err := config.Load("")
	require.NoError(t, err)
	next := &nextReplica{Function: New(Options{})}
	next.log = f.log
	next.live = newLive(reachable{api}, handlers.New(handlers.Options{Cluster: api, Policy: func() *config.Policy { return defaults }}), f.log)
	close(next.started)
	t.Cleanup(func() { next.live.beginStop(); next.live.cancelWork() })
	api.Before(func(fake.Call) error { return nil })
	f.live.handOver(t.Context(), &http.Client{Transport: next}, "http://unstick.invalid")
	return next
}

func TestAReplicaThatStopsDuringAGraceDoesNotDelayTheRemedy(t *testing.T) {
	const age, grace = 90 * time.Second, 5 * time.Minute
	for mode, pinged := range map[policy.Mode][]string{policy.Enforce: {fake.Home}, policy.Observe: nil} {
		synctest.Test(t, func(t *testing.T) {
			f, api := liveFunction(t, fake.MissingClaim(fake.Pod("etl-1", age), "data").Under(fake.Job("etl", age))...)
			api.Set(fake.Namespace(fake.Home, mode))
			answerTo(f, binary(t, apiserversource.NewPing(fake.Home, fake.Start)))
			assert.Equal(t, pinged, stopAndHandOver(t, f, api).pinged)
			elapse(api, grace-age+clockSlack)
			assert.Equal(t, mode == policy.Enforce, remedied(api, "etl"), mode)
		})
	}
}

func TestWorkThatAStopCutsShortGoesToAnotherReplica(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, api := liveFunction(t, stuckJob("etl")...)
		api.Before(func(fake.Call) error { time.Sleep(10 * time.Second); return nil })
		assert.Equal(t, http.StatusServiceUnavailable, answerTo(f, binary(t, changeTo(t, stuckJob("etl")[0]))).Code)
		assert.Equal(t, []string{fake.Home}, stopAndHandOver(t, f, api).pinged)
		assert.Equal(t, []string{"patch Job/etl/status FailureTarget"}, api.Actions())
	})
}
