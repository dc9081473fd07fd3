package functions

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/finding"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// keepalives stands in for Serving, and counts the requests that it sees.
// It also counts the seconds for which Events are watched.
type keepalives struct {
	atomic.Int32
	watched atomic.Int32
}

func (k *keepalives) watch(ctx context.Context, namespace string) {
	began := time.Now()
	<-ctx.Done()
	if namespace == fake.Home {
		k.watched.Add(int32(time.Since(began).Seconds()))
	}
}

func (k *keepalives) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Path == "/health/liveness" {
		k.Add(1)
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
}

func countKeepalives(f *Function) *keepalives {
	seen := &keepalives{}
	f.live.underServing = true
	go f.live.keepAlive(&http.Client{Transport: seen}, "http://unstick.invalid", seen.watch)
	return seen
}

func TestOnlyAKnativeServiceCallsItself(t *testing.T) {
	underServing := map[string]string{"K_SERVICE": "unstick"}
	assert.Equal(t, "http://unstick.platform.svc", serviceURL(underServing, "platform"))
	assert.Empty(t, serviceURL(nil, "platform"), "the plain Deployment")
	assert.Empty(t, serviceURL(underServing, ""), "outside a pod")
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
				assert.InDelta(t, row.awake.Seconds(), seen.watched.Load(), 4)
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
	// The attempt comes after four minutes and a half, and the timer that follows it ends the wait.
	for mode, awake := range map[policy.Mode]time.Duration{policy.Enforce: 5 * (time.Minute + clockSlack), policy.Observe: 0} {
		synctest.Test(t, func(t *testing.T) {
			scene := stuckJob("etl")
			f, api := liveFunction(t, scene...)
			api.Set(fake.Namespace(fake.Home, mode))
			api.Advance(time.Hour) // The last attempt is now too old to act on.
			seen := countKeepalives(f)
			answerTo(f, binary(t, changeTo(t, scene[0])))
			elapse(api, 270*time.Second)
			fake.Change(api, fake.First[*corev1.Event](scene), func(e *corev1.Event) { e.LastTimestamp = metav1.NewTime(api.Now()) })
			elapse(api, 10*time.Minute)
			assert.Equal(t, mode == policy.Enforce, remedied(api, "etl"), mode)
			assert.InDelta(t, int(awake/keepaliveInterval), seen.Load(), 2, mode)
			assert.InDelta(t, awake.Seconds(), seen.watched.Load(), 4, mode)
		})
	}
}

func TestItStaysAwakeWhileTheBudgetHoldsARemedy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const scarce = "guards: {budget: {actions: 1, window: 8m}, complaintWithin: 1h}"
		var scene fake.Scene
		for _, name := range []string{"first", "second"} {
			scene = append(scene, fake.MissingClaim(fake.Pod(name+"-1", time.Hour), name).Under(fake.Job(name, time.Hour))...)
		}
		f, api := liveFunctionUnder(t, scarce, scene...)
		seen := countKeepalives(f)
		answerTo(f, binary(t, apiserversource.NewPing(fake.Home, fake.Start)))
		assert.Len(t, api.Actions(), 1)
		elapse(api, 20*time.Minute)
		assert.Len(t, api.Actions(), 2)
		assert.InDelta(t, int(10*time.Minute/keepaliveInterval), seen.Load(), 2)
	})
}

func TestItWatchesForTheRemediesThatGotNoTimer(t *testing.T) {
	for name, row := range map[string]struct {
		pods     int
		enforced bool
		later    time.Duration
		awake    time.Duration
	}{
		"each has a timer":            {timersPerWorkload, true, 0, time.Minute},
		"one has none":                {timersPerWorkload + 1, true, 0, time.Minute + warningRepeatInterval},
		"it is only observed":         {timersPerWorkload + 1, false, 0, 0},
		"a later ping will find them": {timersPerWorkload + 1, true, time.Hour, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, api := liveFunction(t)
				seen := countKeepalives(f)
				report := waitingPods(row.pods, 1)
				for i := range report.Findings {
					waiting := &report.Findings[i]
					waiting.Remedy.Next, waiting.Due = finding.FailJob, waiting.Due.Add(row.later)
				}
				if row.enforced {
					finding.SetEnforced(report, fake.Home)
				}
				f.live.requeueFindings(events.Hint{Sweep: true}, report)
				elapse(api, 20*time.Minute)
				assert.InDelta(t, int(row.awake/keepaliveInterval), seen.Load(), 2)
				assert.InDelta(t, row.awake.Seconds(), seen.watched.Load(), 4)
			})
		})
	}
}
