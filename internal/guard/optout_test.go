package guard_test

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestAnOptOutAtAnyLevelForbidsEveryAction(t *testing.T) {
	const held = "volume-source-missing: fail-job held by opt-out"
	stuck := rt.InCronJob(rt.NoSecret(), batchv1.ForbidConcurrent)
	var rows []rt.Row
	for _, kind := range []string{"Pod", "Job", "CronJob"} {
		rows = append(rows,
			rt.Row{Name: "an annotation on the " + kind, Given: stuck.But(rt.Annotated(kind, wellknown.Ignore, "true")), Want: held, Says: kind},
			rt.Row{Name: "a label on the " + kind, Given: stuck.But(rt.Labelled(kind, wellknown.Ignore, "true")), Want: held, Says: kind})
	}
	inArgo := rt.NoSecret().Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl"), ct.Custom("argoproj.io/v1alpha1", "CronWorkflow", "nightly"))
	rt.Run(t, append(rows, []rt.Row{
		{Name: "however true is spelt", Given: stuck.But(rt.Labelled("Job", wellknown.Ignore, "Yes")), Want: held},
		{Name: "false is no opt-out", Given: stuck.But(rt.Labelled("Job", wellknown.Ignore, "false")), Want: "volume-source-missing: fail-job", Writes: rt.FailsRun},
		{Name: "false on the pod does not undo its owner's", Given: stuck.But(rt.Labelled("Pod", wellknown.Ignore, "false"), rt.Labelled("CronJob", wellknown.Ignore, "true")), Want: held},
		{Name: "on a custom owner's owner", Given: inArgo.But(rt.Annotated("CronWorkflow", wellknown.Ignore, "true")), Want: "volume-source-missing: fail-pod held by opt-out"},
		{Name: "on a StatefulSet", Given: rt.BlockedRollout(rt.BrokenReplica("db-0", rt.Long)).But(rt.Labelled("StatefulSet", wellknown.Ignore, "true")), Want: "rollout-blocked: delete-pod held by opt-out"},
		{Name: "on another pod that the Job's failure would remove", Want: rt.Times(2, held),
			Given: rt.Parallel(rt.NoSecret(), ct.MissingSecret(ct.Pod("etl-2", rt.Long, ct.Label(wellknown.Ignore, "true")), "db-login"))},
		{Name: "on the template of a Job that has no pod", Want: "pods-refused: fail-job held by opt-out",
			Given: ct.MissingAccount(ct.Job("etl", rt.Long), "loader").But(ct.Each(func(j *batchv1.Job) { j.Spec.Template.Annotations = map[string]string{wellknown.Ignore: "true"} }))},
	}...))
}
