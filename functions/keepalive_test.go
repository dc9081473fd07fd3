package functions

import (
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/unstick/unstick/internal/apiserversource"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// keepalives stands in for Serving, and counts the requests that it sees.
type keepalives struct{ atomic.Int32 }

func (k *keepalives) RoundTrip(*http.Request) (*http.Response, error) {
	k.Add(1)
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func countKeepalives(f *Function) *keepalives {
	seen := &keepalives{}
	go f.live.keepAlive(&http.Client{Transport: seen}, "http://unstick.invalid")
	return seen
}

func TestOnlyAKnativeServiceCallsItself(t *testing.T) {
	underServing := map[string]string{"K_SERVICE": "unstick"}
	assert.Equal(t, "http://unstick.platform.svc/health/liveness", keepaliveURL(underServing, "platform"))
	assert.Empty(t, keepaliveURL(nil, "platform"), "the plain Deployment")
	assert.Empty(t, keepaliveURL(underServing, ""), "outside a pod")
}

func TestItStaysAwakeUntilARemedyIsDueAndNoLonger(t *testing.T) {
	const age = 90 * time.Second
	for name, row := range map[string]struct {
		mode        policy.Mode
		annotations map[string]string
		awake       time.Duration
	}{
		"the grace ends before the next ping": {policy.Enforce, nil, 5*time.Minute - age},
		"a later ping will find it":           {policy.Enforce, map[string]string{wellknown.Grace: "1h"}, 0},
		"it has opted out":                    {policy.Enforce, map[string]string{wellknown.Ignore: "true"}, 0},
		"it is only observed":                 {policy.Observe, nil, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				job := fake.Job("etl", age)
				job.Annotations = row.annotations
				f, api := liveFunction(t, fake.MissingClaim(fake.Pod("etl-1", age), "data").Under(job)...)
				api.Set(fake.Namespace(fake.Home, row.mode))
				seen := countKeepalives(f)
				answerTo(f, binary(t, apiserversource.NewPing(fake.Home, fake.Start)))
				elapse(api, 10*time.Minute)
				assert.InDelta(t, int(row.awake/keepaliveInterval), seen.Load(), 2)
			})
		})
	}
}

func TestItStaysAwakeWhileWorkOutlastsItsRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const slow = 41 * time.Second
		f, api := liveFunction(t)
		seen := countKeepalives(f)
		time.AfterFunc(slow, hang(api))
		answerTo(f, binary(t, changeTo(t, stuckJob("etl")[0])))
		time.Sleep(time.Hour)
		assert.EqualValues(t, slow/keepaliveInterval, seen.Load())
	})
}

func TestItStaysAwakeForTheNextAttemptOnlyWhereItMayAct(t *testing.T) {
	for mode, awake := range map[policy.Mode]time.Duration{policy.Enforce: time.Minute, policy.Observe: 0} {
		synctest.Test(t, func(t *testing.T) {
			f, api := liveFunction(t, stuckJob("etl")...)
			api.Set(fake.Namespace(fake.Home, mode))
			api.Advance(time.Hour) // The last attempt is now too old to act on.
			seen := countKeepalives(f)
			answerTo(f, binary(t, apiserversource.NewPing(fake.Home, fake.Start)))
			elapse(api, 4*time.Minute)
			assert.InDelta(t, int(awake/keepaliveInterval), seen.Load(), 2, mode)
		})
	}
}
