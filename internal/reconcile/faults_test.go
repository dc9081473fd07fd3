package reconcile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestAReadThatFailsLeadsToNoAction(t *testing.T) {
	for name, given := range rt.Remedies() {
		t.Run(name, func(t *testing.T) {
			needed := func(c ct.Call) bool {
				pile := strings.Contains(name, "pile")
				// A sweep lists these kinds for other analyzers too, whose failure holds no remedy.
				forOthers := c.Verb == ct.List && c.Kind != kube.Pods && c.Kind != kube.Events &&
					!slices.ContainsFunc(given, func(obj kube.Object) bool { return kube.KindOf(obj) == c.Kind })
				pod, isPod := given[0].(*corev1.Pod)
				claimed := c.Kind == kube.Claims && isPod && facts.MountsClaim(pod, "data")
				return !c.IsWrite() && (!forOthers || claimed) && (!pile || c.Kind != kube.Events)
			}
			rt.EachCall(t, given, needed, func(t *testing.T, env, alone *rt.Env, at int, reconcile func()) {
				env.Before(func(ct.Call) error {
					if len(env.Calls()) == at+1 {
						return rt.ErrServer
					}
					return nil
				})
				reconcile()
				assert.Empty(t, env.Actions())

				reconcile()
				assert.Equal(t, alone.Actions(), env.Actions(), "the next pass makes up for it")
			})
		})
	}
}

func TestAReadThatFailsIsReportedAndTheNamespaceIsNotCalledHealthy(t *testing.T) {
	for _, kind := range []string{"Pod", "Job", "CronJob", "Event"} {
		t.Run(kind, func(t *testing.T) {
			env := rt.NewEnv(t, "", rt.InCronJob(rt.NoSecret(), batchv1.ForbidConcurrent))
			env.Refuse("list "+kind, rt.ErrForbidden)
			report := env.Sweep()
			assert.Contains(t, strings.Join(report.Errors, "\n"), "no role allows it")
			assert.Empty(t, report.Namespaces)
		})
	}
}

func TestKilledAfterAnyWriteTheNextReconcileReachesTheSameEnd(t *testing.T) {
	for name, given := range rt.Remedies() {
		t.Run(name, func(t *testing.T) {
			rt.EachCall(t, given, ct.Call.IsWrite, func(t *testing.T, env, alone *rt.Env, at int, reconcile func()) {
				// The write takes effect, its answer is lost, and no further call gets through.
				dead := func(ct.Call) error { return rt.ErrServer }
				env.After(func(ct.Call) error {
					if len(env.Calls()) == at+1 {
						env.Before(dead)
						return rt.ErrServer
					}
					return nil
				})
				reconcile()
				env.Before(nil)
				env.After(nil)
				reconcile()
				assert.Equal(t, rt.Lasting(alone.Changes()), rt.Lasting(env.Changes()))
			})
		})
	}
}

func TestOneObjectThatPanicsDoesNotStopASweep(t *testing.T) {
	for name, sabotage := range map[string]func(*rt.Env){
		"while it is judged":  func(env *rt.Env) { delete(env.Policy.Load().Causes, "crash-loop") },
		"while it is written": func(env *rt.Env) { env.JustBefore("patch Job/etl", func() { panic("a fault in the code") }) },
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", rt.CrashingJob(rt.Long).With(rt.StuckJobs(3)...))
			sabotage(env)
			report := env.Sweep()
			assert.Len(t, env.Actions(), 3)
			require.Len(t, report.Errors, 1)
			assert.Contains(t, report.Errors[0], "Pod/etl-1: internal error")
		})
	}
}

func TestAHintAboutAJobWhosePodsCannotBeListedReportsIt(t *testing.T) {
	given := rt.InJob(rt.NoSecret())
	job := ct.First[*batchv1.Job](given)
	env := rt.NewEnv(t, "", given)
	env.Refuse("list Pod", rt.ErrForbidden)
	assert.Contains(t, strings.Join(env.Reconcile(job).Errors, "\n"), "no role allows it")
	assert.Empty(t, rt.Describe(env.Writes()))

	ct.Change(env.Fake, job, func(j *batchv1.Job) { j.Spec.Suspend = new(true) })
	assert.Empty(t, env.Reconcile(job).Errors, "the pods of a suspended Job are not needed")
}
