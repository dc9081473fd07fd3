package functions

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/wellknown"
)

const (
	manyJobs = 64
	// allowMany lifts the guards that would take so many Jobs for an outage.
	allowMany = "guards: {budget: {actions: 1000}, clusterBudget: {actions: 1000}, sharedCause: {workloads: 1000}, complaintWithin: 1h}"
)

// slowFunction has many stuck Jobs, behind an API server that takes 1.5 s for each request.
func slowFunction(t *testing.T) (*Function, *fake.Fake) {
	var scene fake.Scene
	for i := range manyJobs {
		scene = append(scene, stuckJob(fmt.Sprint("job", i))...)
	}
	f, api := liveFunctionUnder(t, allowMany, scene...)
	api.Before(func(fake.Call) error { time.Sleep(1500 * time.Millisecond); return nil })
	return f, api
}

func remedied(api *fake.Fake, job string) bool {
	return slices.Contains(api.Actions(), "patch Job/"+job+"/status FailureTarget")
}

// sendUntilDone retries for as long as it is asked to.
func sendUntilDone(t *testing.T, f *Function, e *event.Event) {
	for answerTo(f, binary(t, e)).Code != http.StatusNoContent {
		time.Sleep(time.Second)
	}
}

func TestAnEventGetsItsSuccessOnlyWhenItsWorkIsDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, api := slowFunction(t)
		var senders sync.WaitGroup
		for i := range manyJobs {
			job := fmt.Sprint("job", i)
			senders.Go(func() {
				sendUntilDone(t, f, changeTo(t, stuckJob(job)[0]))
				assert.True(t, remedied(api, job), job)
			})
		}
		began := time.Now()
		senders.Wait()
		assert.Len(t, api.Actions(), manyJobs)
		t.Logf("%s on the bubble's clock", time.Since(began))
	})
}

func TestOnePingRemediesMoreThanASweepHasTimeFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, api := slowFunction(t)
		answer := answerTo(f, binary(t, apiserversource.NewPing(fake.Home, fake.Start)))
		assert.Equal(t, http.StatusServiceUnavailable, answer.Code)
		assert.NotEmpty(t, answer.Header().Get("Retry-After"))
		time.Sleep(15 * time.Minute)
		assert.Len(t, api.Actions(), manyJobs)
	})
}

func TestAStopFinishesOrHandsBackAllThatItHolds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, api := slowFunction(t)
		core, logs := observer.New(zap.WarnLevel)
		f.live.log = zap.New(core).Sugar()
		for i := range manyJobs {
			request := binary(t, changeTo(t, stuckJob(fmt.Sprint("job", i))[0]))
			go func() { assert.Equal(t, http.StatusServiceUnavailable, answerTo(f, request).Code) }()
		}
		time.Sleep(time.Minute)
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		require.NoError(t, f.Stop(ctx))
		require.NoError(t, ctx.Err(), "a pod would have been killed by now")

		left := logs.FilterMessageSnippet("was not done at the stop")
		require.NotZero(t, left.Len())
		require.NotEmpty(t, api.Actions())
		for i := range manyJobs {
			job := fmt.Sprint("job", i)
			logged := left.FilterField(zap.String("name", job+"-1")).Len() > 0
			assert.NotEqual(t, remedied(api, job), logged, "%s is either remedied or logged", job)
		}
		assert.Equal(t, len(api.Actions()), reservations(t, api), "no place in the budget went on an action that was not tried")
	})
}

func TestAStopRunsWhatTheRateLimitHasDelayed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, api := liveFunction(t)
		for range reconcileBurst + 1 {
			assert.Equal(t, http.StatusNoContent, answerTo(f, binary(t, changeTo(t, stuckJob("etl")[0]))).Code)
		}
		// The pod does not exist, so a reconcile is one read.
		assert.Equal(t, reconcileBurst, api.Reads())
		require.NoError(t, f.Stop(t.Context()))
		assert.Equal(t, reconcileBurst+1, api.Reads())
	})
}

func reservations(t *testing.T, api *fake.Fake) int {
	lease, err := kube.Get[*coordinationv1.Lease](t.Context(), api, kube.Leases, fake.Home, "unstick-budget")
	require.NoError(t, err)
	var places []json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(lease.Annotations[wellknown.Reservations]), &places))
	return len(places)
}
