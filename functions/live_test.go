package functions

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/telemetry"
)

type reachable struct{ *fake.Fake }

func (reachable) Ping(context.Context) error { return nil }

// liveFunction returns a started function whose cluster is a fake, in which the namespace is enforced.
func liveFunction(t *testing.T, objects ...kube.Object) (*Function, *fake.Fake) {
	return liveFunctionUnder(t, "", objects...)
}

func liveFunctionUnder(t *testing.T, yaml string, objects ...kube.Object) (*Function, *fake.Fake) {
	p, err := config.Parse("policy.yaml", []byte(yaml))
	require.NoError(t, err)
	api := fake.New(append(objects, fake.Namespace(fake.Home, policy.Enforce))...)
	f := New(Options{})
	f.log = zap.NewNop().Sugar()
	f.live = newLive(reachable{api}, handlers.New(handlers.Options{Cluster: api, Policy: func() *config.Policy { return p }}), f.log)
	close(f.started)
	t.Cleanup(func() { assert.NoError(t, f.Stop(context.Background())) })
	return f, api
}

// elapse moves the cluster's clock and that of a synctest bubble together, and lets what is then due run.
func elapse(api *fake.Fake, d time.Duration) {
	for ; d > 0; d -= time.Second {
		api.Advance(min(d, time.Second))
		time.Sleep(min(d, time.Second))
		synctest.Wait()
	}
}

func stuckJob(name string) fake.Scene {
	return fake.MissingSecret(fake.Pod(name+"-1", time.Hour), name).Under(fake.Job(name, time.Hour))
}

// hang makes every call wait until the returned function is called.
func hang(api *fake.Fake) (release func()) {
	released := make(chan struct{})
	api.Before(func(fake.Call) error { <-released; return nil })
	return func() { close(released) }
}

func TestConcurrentHintsShareAReconcile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		twice, reference := liveFunction(t, stuckJob("etl")...)
		for range 2 {
			answerTo(twice, binary(t, changeTo(t, stuckJob("etl")[0])))
		}

		f, api := liveFunction(t, stuckJob("etl")...)
		release := hang(api)
		var (
			clients  sync.WaitGroup
			answered atomic.Int32
		)
		for range 64 {
			request := binary(t, changeTo(t, stuckJob("etl")[0]))
			clients.Go(func() {
				assert.Equal(t, http.StatusNoContent, answerTo(f, request).Code)
				answered.Add(1)
			})
			synctest.Wait()
		}
		assert.Zero(t, answered.Load(), "each waits for its reconcile")
		release()
		clients.Wait()
		synctest.Wait()
		assert.Len(t, api.Calls(), len(reference.Calls()), "the 63 that came during the first share a second")
		assert.Equal(t, []string{"patch Job/etl/status FailureTarget"}, api.Actions())
	})
}

func TestAChangeDuringAReconcileIsNotLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, api := liveFunction(t, stuckJob("etl")...)
		warning, failed := changeTo(t, stuckJob("etl")[0]), false
		api.Before(func(fake.Call) error {
			if failed {
				return nil
			}
			failed = true
			go func() {
				outcome, err := f.receive(t.Context(), warning)
				assert.NoError(t, err)
				assert.Equal(t, telemetry.Delayed, outcome)
			}()
			time.Sleep(time.Millisecond)
			return errors.New("the first reconcile sees nothing")
		})
		answerTo(f, binary(t, warning))
		synctest.Wait()
		assert.Equal(t, []string{"patch Job/etl/status FailureTarget"}, api.Actions())
	})
}

func TestAStormAboutOneObjectIsRateLimited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, api := liveFunction(t)
		storm := func(name string) map[string]int {
			outcomes := map[string]int{}
			for range 100 {
				outcome, err := f.receive(t.Context(), changeTo(t, stuckJob(name)[0]))
				assert.NoError(t, err)
				outcomes[outcome]++
			}
			return outcomes
		}
		assert.Equal(t, map[string]int{telemetry.Looked: reconcileBurst, telemetry.Delayed: 1, telemetry.Shared: 97}, storm("etl"))
		// The pod does not exist, so a reconcile is one read.
		elapse(api, reconcileInterval-time.Second)
		assert.Equal(t, reconcileBurst, api.Reads())
		elapse(api, time.Second)
		assert.Equal(t, reconcileBurst+1, api.Reads(), "the last hints are delayed, and not dropped")
		storm("etl")
		assert.Equal(t, reconcileBurst+1, api.Reads())
		storm("other")
		assert.Equal(t, 2*reconcileBurst+1, api.Reads(), "another object has a limiter of its own")
		elapse(api, time.Hour)
		assert.Equal(t, 2*reconcileBurst+3, api.Reads())
	})
}

func TestAStormIsRateLimitedInABacklogToo(t *testing.T) {
	const objects, senders, repeats = 100, 64, 30
	synctest.Test(t, func(t *testing.T) {
		f, api := liveFunction(t)
		// No pod exists, so a reconcile is one read. It takes the workers over half a minute to get round.
		api.Before(func(fake.Call) error { time.Sleep(3 * time.Second); return nil })
		var sending errgroup.Group
		sending.SetLimit(senders)
		for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(objects * repeats) {
			change := changeTo(t, stuckJob(fmt.Sprint("etl-", i%objects))[0])
			change.SetID(fmt.Sprint(i))
			sending.Go(func() error {
				for {
					if _, err := f.receive(t.Context(), change); err == nil {
						return nil
					}
					time.Sleep(time.Second)
				}
			})
		}
		require.NoError(t, sending.Wait())
		time.Sleep(time.Hour)
		assert.GreaterOrEqual(t, api.Reads(), objects)
		assert.Less(t, api.Reads(), 5*objects)
	})
}

func TestAHintIsHandedBackWhileItsReconcileGoesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, api := liveFunction(t, stuckJob("etl")...)
		release, began := hang(api), time.Now()
		assert.Equal(t, http.StatusServiceUnavailable, answerTo(f, binary(t, changeTo(t, stuckJob("etl")[0]))).Code)
		assert.LessOrEqual(t, time.Since(began), 2*time.Second, "on the bubble's clock")
		assert.Empty(t, api.Actions())

		time.AfterFunc(time.Second, release)
		require.NoError(t, f.Stop(t.Context()))
		assert.Len(t, api.Actions(), 1, "Stop waits for the work in hand")
		assert.Equal(t, http.StatusTooManyRequests, answerTo(f, binary(t, changeTo(t, stuckJob("etl")[0]))).Code, "and takes no more")
	})
}

func TestAHintGetsAnEmptySuccessWhenARetryWouldFailAlike(t *testing.T) {
	for name, fail := range map[string]fake.Hook{
		"a refusal": func(fake.Call) error { return errors.New("forbidden") },
		"a panic":   func(fake.Call) error { panic("a bug") },
	} {
		f, api := liveFunction(t, stuckJob("etl")...)
		api.Before(fail)
		answer := answerTo(f, binary(t, changeTo(t, stuckJob("etl")[0])))
		assert.Equal(t, http.StatusNoContent, answer.Code, name)
		assert.Empty(t, answer.Body.String(), name)
		assert.Empty(t, api.Writes(), name)
	}
}

func TestWhatCannotBeServedIsRefusedAtOnce(t *testing.T) {
	for name, row := range map[string]struct {
		event    func(i int) *event.Event
		admitted int
	}{
		"too many reconciles": {func(i int) *event.Event { return changeTo(t, stuckJob(fmt.Sprint("job", i))[0]) }, maxReconciles},
		"too many requests":   {func(int) *event.Event { return apiserversource.NewPing(fake.Home, fake.Start) }, maxRequests},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, api := liveFunction(t)
				release := hang(api)
				hint := func(i int) *http.Request { return binary(t, row.event(i)) }
				var clients sync.WaitGroup
				for i := range row.admitted {
					clients.Go(func() { assert.Equal(t, http.StatusNoContent, answerTo(f, hint(i)).Code) })
				}
				synctest.Wait()
				began := time.Now()
				refusal := answerTo(f, hint(row.admitted))
				assert.Equal(t, http.StatusTooManyRequests, refusal.Code)
				assert.Equal(t, "1", refusal.Header().Get("Retry-After"))
				assert.Equal(t, began, time.Now(), "the bubble's clock has not moved")

				release()
				clients.Wait()
				assert.Equal(t, http.StatusNoContent, answerTo(f, hint(row.admitted)).Code)
			})
		})
	}
}

func TestReconcilesTakeTurns(t *testing.T) {
	for name, row := range map[string]struct {
		end        func(*testing.T, *Function)
		reconciles int
	}{
		// The first few have run out of time by then, and are tried again.
		"however long each must wait": {
			func(*testing.T, *Function) { time.Sleep(2 * time.Hour) }, maxReconciles + reconcileWorkers,
		},
		"until the function stops": {func(t *testing.T, f *Function) { require.NoError(t, f.Stop(t.Context())) }, reconcileWorkers},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f, api := liveFunction(t)
				time.AfterFunc(time.Hour, hang(api))
				var clients sync.WaitGroup
				for i := range maxReconciles {
					request := binary(t, changeTo(t, stuckJob(fmt.Sprint("job", i))[0]))
					clients.Go(func() { assert.Equal(t, http.StatusServiceUnavailable, answerTo(f, request).Code) })
				}
				clients.Wait()
				// The pods do not exist, so a reconcile is one read.
				assert.Len(t, api.Calls(), reconcileWorkers)
				row.end(t, f)
				assert.Len(t, api.Calls(), row.reconciles)
			})
		})
	}
}

func TestASweepSaysWhenItStarted(t *testing.T) {
	f, api := liveFunction(t)
	api.Before(func(fake.Call) error { api.Advance(time.Second); return nil })
	report := f.live.pipeline.Sweep(t.Context(), fake.Home)
	assert.Equal(t, fake.Start, report.Started, "the gauges order overlapping sweeps by it")
	assert.Equal(t, api.Now(), report.Time)
}

func TestPingsThatTickTogetherTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const namespaces = 50
		f, api := liveFunction(t)
		release := hang(api)
		var sources sync.WaitGroup
		for i := range namespaces {
			ping := binary(t, apiserversource.NewPing(fmt.Sprint("team-", i), fake.Start))
			sources.Go(func() { assert.Equal(t, http.StatusNoContent, answerTo(f, ping).Code) })
		}
		synctest.Wait()
		assert.Len(t, api.Calls(), sweepWorkers)
		release()
		sources.Wait()
		assert.Len(t, api.Calls(), namespaces, "each finds that its namespace does not exist")
	})
}
