package guard_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestAnyPlausibleOptOutCounts(t *testing.T) {
	const fails = "volume-source-missing: fail-job"
	stuck := rt.InCronJob(rt.NoSecret(), batchv1.AllowConcurrent).With(ct.Namespace(ct.Home, policy.Enforce))
	var rows []rt.Row
	for _, mark := range []struct{ key, value, want string }{
		{"unstick/ignore", "true", fails + " held by opt-out"},
		{"unstick/grace", "2h", "volume-source-missing: waiting"},
		{"unstick/grace", "1-day", fails + " held by unknown"},
		{"unstick/mode", "observe", fails + " held by mode"},
		{"unstick/mode", "off", fails + " held by opt-out"},
		{"unstick/mode", "dry-run", fails + " held by unknown"},
		{"unstick/ignored", "true", fails + " held by unknown"},
		{"unstick.dev/ignore", "true", fails + " held by unknown"},
		{"unstick/mode", "enforce", fails},
		{"example.com/ignore", "true", fails},
	} {
		for _, kind := range []string{"Pod", "Job", "CronJob", "Namespace"} {
			for form, edit := range map[string]func(kind, key, value string) ct.Edit{"label": rt.Labelled, "annotation": rt.Annotated} {
				if kind == "Namespace" && form == "label" && mark.key == wellknown.Mode {
					continue // That is the mode itself.
				}
				row := rt.Row{Name: fmt.Sprintf("%s %s=%s on the %s", form, mark.key, mark.value, kind), Given: stuck.But(edit(kind, mark.key, mark.value)), Want: mark.want}
				if mark.want == fails {
					row.Writes = rt.FailsRun
				}
				rows = append(rows, row)
			}
		}
	}
	rt.Run(t, append(rows,
		rt.Row{Name: "a workload cannot raise its mode", Want: fails + " held by mode",
			Given: stuck.With(ct.Namespace(ct.Home, policy.Observe)).But(rt.Labelled("Job", wellknown.Mode, "enforce"))},
		rt.Row{Name: "nor undercut its Namespace's grace", Want: "volume-source-missing: waiting",
			Given: stuck.But(rt.Annotated("Namespace", wellknown.Grace, "2h"), rt.Annotated("Job", wellknown.Grace, "1s"))},
		rt.Row{Name: "a readable grace does not hide one that is not", Want: fails + " held by unknown", Says: "1 day",
			Given: stuck.But(rt.Annotated("CronJob", wellknown.Grace, "1 day"), rt.Annotated("Pod", wellknown.Grace, "1s"))},
	))
}

func TestAnOwnerThatIsNotFoundMayHaveOptedOut(t *testing.T) {
	step := rt.NoSecret().Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl"))
	rt.Run(t, []rt.Row{
		{Name: "it is read", Given: step, Want: "volume-source-missing: fail-pod", Writes: rt.FailsPodForARetry},
		{Name: "the answer is 404", Given: step[:len(step)-1], Want: "volume-source-missing: explained", Says: "another version"},
	})
}

func TestMaxModeIsReadBeforeEachWrite(t *testing.T) {
	for before, want := range map[string][]string{
		"list Pod":               nil,
		rt.Reserve:               nil,
		"patch Pod/etl-1/status": {"patch Pod/etl-1/status ConfigIssue"},
	} {
		env := rt.NewEnv(t, "", rt.NoSecret())
		env.JustBefore(before, func() { env.SetPolicy("maxMode: observe") })
		assert.Equal(t, "volume-source-missing: fail-pod held by mode", rt.Verdicts(env.Reconcile(rt.ETL(0)).Findings), before)
		assert.Equal(t, want, env.Actions(), before)
	}

	const deleters = 16
	env := rt.NewEnv(t, "", rt.FailedPods("etl", 200, time.Hour, ct.Job("etl", 5*time.Hour)))
	env.JustBefore("delete Pod", func() { env.SetPolicy("maxMode: observe") })
	remedy := env.Sweep().Findings[0].Remedy
	assert.LessOrEqual(t, remedy.Deleted, deleters, "only those that were under way")
	assert.Len(t, rt.Lasting(env.Actions()), remedy.Deleted)
}

func TestOneFailedReadOfTheModeHoldsOneActionAndIsReported(t *testing.T) {
	env, reads := rt.NewEnv(t, "", rt.StuckJobs(3)), 0
	env.Before(func(c ct.Call) error {
		if c.Kind == kube.Namespaces {
			reads++
			if reads == 2 {
				return rt.ErrServer
			}
		}
		return nil
	})
	assert.Len(t, env.Sweep().Errors, 1)
	assert.Len(t, env.Actions(), 2)
}
