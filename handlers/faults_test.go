package handlers_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

// remedies has a scene for each way of writing that needs no opt-in.
func remedies() map[string]ct.Scene {
	return map[string]ct.Scene{
		"fail-job":              inCronJob(ct.MissingImage(etl(long), "main", image), batchv1.ForbidConcurrent),
		"fail-job, for a claim": inCronJob(ct.MissingClaim(etl(long), "data"), batchv1.ForbidConcurrent),
		"fail-job, with no pod": ct.MissingAccount(ct.Job("etl", long), "loader").Under(ct.CronJob("nightly", batchv1.ForbidConcurrent)),
		"fail-pod":              noSecret(worker),
		"fail-pod, in Argo":     noSecret().Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl")),
		"fail-pod, beside work": parallel(noSecret(), atWork("etl-2")),
		"fail-pod, unscheduled": ct.MissingClaim(etl(long, worker), "data"),
		"complete-job":          inJob(outlived(0, long, "istio-proxy")),
		"delete-pod":            blockedRollout(ct.CrashLoop(ct.Pod("db-0", long, always), "main", 1)),
		"delete-pod, of a pile": failures("etl", 4, time.Hour, ct.Job("etl", 5*time.Hour), ct.CronJob("nightly", batchv1.AllowConcurrent)),
	}
}

// eachCall makes an undisturbed pass, by a sweep and by a hint, and then runs a test in a new world
// for each of that pass's calls that matches.
func eachCall(t *testing.T, given ct.Scene, match func(ct.Call) bool, test func(t *testing.T, w, alone *world, at int, pass func())) {
	for way, pass := range map[string]func(*world){"sweep": func(w *world) { w.sweep() }, "hint": func(w *world) { w.look(given[0]) }} {
		alone := newWorld(t, "", given)
		if way == "hint" && kube.KindOf(given[0]) == kube.Pods && kube.Finished(ct.First[*corev1.Pod](given)) {
			continue // Only a sweep sees a pile.
		}
		pass(alone)
		require.NotEmpty(t, alone.Actions())
		for at, call := range alone.Calls() {
			if match(call) {
				t.Run(fmt.Sprintf("%s, call %d, %s", way, at, call), func(t *testing.T) {
					w := newWorld(t, "", given)
					test(t, w, alone, at, func() { pass(w) })
				})
			}
		}
	}
}

// lasting drops the writes that only prepare a remedy, and may be repeated without harm.
func lasting(writes []string) []string {
	return slices.DeleteFunc(writes, func(write string) bool {
		return strings.HasSuffix(write, "/status ConfigIssue") || strings.HasSuffix(write, "/status evidence")
	})
}

func TestAReadThatFailsLeadsToNoAction(t *testing.T) {
	for name, given := range remedies() {
		t.Run(name, func(t *testing.T) {
			needed := func(c ct.Call) bool {
				pile := strings.Contains(name, "pile")
				return !c.IsWrite() && c.Kind != kube.FoundationDBClusters && (!pile || c.Kind != kube.Events) &&
					(c.Kind != kube.Jobs || slices.ContainsFunc(given, func(obj kube.Object) bool { return kube.KindOf(obj) == kube.Jobs }))
			}
			eachCall(t, given, needed, func(t *testing.T, w, alone *world, at int, pass func()) {
				w.Before(func(ct.Call) error {
					if len(w.Calls()) == at+1 {
						return errServer
					}
					return nil
				})
				pass()
				assert.Empty(t, w.Actions())

				pass()
				assert.Equal(t, alone.Actions(), w.Actions(), "the next pass makes up for it")
			})
		})
	}
}

func TestAReadThatFailsIsReportedAndTheNamespaceIsNotCalledHealthy(t *testing.T) {
	for _, kind := range []string{"Pod", "Job", "CronJob", "Event"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t, "", inCronJob(noSecret(), batchv1.ForbidConcurrent))
			w.refuse("list "+kind, errForbidden)
			report := w.sweep()
			assert.Contains(t, strings.Join(report.Errors, "\n"), "no role allows it")
			assert.Empty(t, report.Namespaces)
		})
	}
}

func TestKilledAfterAnyWriteTheNextPassReachesTheSameEnd(t *testing.T) {
	for name, given := range remedies() {
		t.Run(name, func(t *testing.T) {
			eachCall(t, given, ct.Call.IsWrite, func(t *testing.T, w, alone *world, at int, pass func()) {
				// The write takes effect, its answer is lost, and no further call gets through.
				dead := func(ct.Call) error { return errServer }
				w.After(func(ct.Call) error {
					if len(w.Calls()) == at+1 {
						w.Before(dead)
						return errServer
					}
					return nil
				})
				pass()
				w.Before(nil)
				w.After(nil)
				pass()
				assert.Equal(t, lasting(alone.changes()), lasting(w.changes()))
			})
		})
	}
}

func TestOneObjectThatPanicsDoesNotStopASweep(t *testing.T) {
	for name, sabotage := range map[string]func(*world){
		"while it is judged":  func(w *world) { delete(w.inForce.Load().Causes, "crash-loop") },
		"while it is written": func(w *world) { w.justBefore("patch Job/etl", func() { panic("a fault in the code") }) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", crashingJob(long).With(stuckJobs(3)...))
			sabotage(w)
			report := w.sweep()
			assert.Len(t, w.Actions(), 3)
			require.Len(t, report.Errors, 1)
			assert.Contains(t, report.Errors[0], "Pod/etl-1: internal error")
		})
	}
}
