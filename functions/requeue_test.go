package functions

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/finding"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestAWaitingFindingIsReconciledWhenItsGraceEnds(t *testing.T) {
	const age, grace = 90 * time.Second, 5 * time.Minute
	scene := func() fake.Scene {
		return fake.MissingClaim(fake.Pod("etl-1", age), "data").Under(fake.Job("etl", age))
	}
	for name, row := range map[string]struct {
		heals bool
		want  []string
	}{
		"it lasts": {false, []string{"patch Job/etl/status FailureTarget"}},
		"it heals": {true, nil},
	} {
		for _, cause := range []string{"a pod", "a Job", "a ping"} {
			t.Run(name+" after "+cause, func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					f, api := liveFunction(t, scene()...)
					switch cause {
					case "a pod":
						answerTo(f, binary(t, changeTo(t, scene()[0])))
					case "a Job":
						answerTo(f, binary(t, changeTo(t, fake.First[*batchv1.Job](scene()))))
					default:
						answerTo(f, binary(t, apiserversource.NewPing(fake.Home, fake.Start)))
					}
					api.Forget()
					elapse(api, grace-age-time.Second)
					assert.Empty(t, api.Calls())
					if row.heals {
						api.Set(fake.Scene{fake.Pod("etl-1", age, fake.Running("main", 0))}.Under(fake.Job("etl", age))...)
					}
					elapse(api, time.Second+clockSlack)
					assert.NotEmpty(t, api.Calls())
					assert.ElementsMatch(t, row.want, api.Actions())

					api.Forget()
					elapse(api, time.Hour)
					assert.Empty(t, api.Calls(), "only what waits is requeued")
				})
			})
		}
	}
}

// waitingPods returns a report of pods that do not exist, so that each reconcile is one read. The last is due first.
func waitingPods(pods, workloads int) *finding.Report {
	report := &finding.Report{}
	for i := range pods {
		report.Findings = append(report.Findings, finding.Finding{
			Namespace: fake.Home, Kind: "Pod", Name: fmt.Sprint("run-", i), Workload: fmt.Sprint("cronjob/", i%workloads),
			State: finding.Waiting, Due: fake.Start.Add(time.Minute - time.Duration(i)*time.Millisecond),
		})
	}
	return report
}

func TestTimersAreBounded(t *testing.T) {
	for workloads, want := range map[int]int{1: timersPerWorkload, 10: 10 * timersPerWorkload, 8000: maxTimers} {
		synctest.Test(t, func(t *testing.T) {
			f, api := liveFunction(t)
			for range 2 {
				f.live.requeueFindings(events.Hint{Sweep: true}, waitingPods(8000, workloads))
			}
			elapse(api, 2*time.Minute)
			assert.Equal(t, want, api.Reads())
			assert.True(t, slices.ContainsFunc(api.Calls(), func(c fake.Call) bool { return c.Name == "run-7999" }), "the earliest has one")

			f.live.requeueFindings(events.Hint{Sweep: true}, waitingPods(8000, workloads))
			elapse(api, time.Minute)
			assert.Equal(t, 2*want, api.Reads(), "a timer that has fired frees its place")
		})
	}
}

func TestAGraceWhoseEndKeepsMovingMakesNoBusyLoop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, api := liveFunction(t)
		report := waitingPods(1, 1)
		requeue := func(fake.Call) error {
			report.Findings[0].Due = api.Now()
			f.live.requeueFindings(events.Hint{Sweep: true}, report)
			return nil
		}
		api.Before(requeue)
		_ = requeue(fake.Call{})
		elapse(api, time.Minute)
		assert.Equal(t, int(time.Minute/reconcileInterval), api.Reads())
	})
}
