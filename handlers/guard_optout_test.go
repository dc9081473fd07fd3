package handlers_test

import (
	"testing"

	batchv1 "k8s.io/api/batch/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestAnOptOutAtAnyLevelForbidsEveryAction(t *testing.T) {
	const held = "volume-source-missing: fail-job held by opt-out"
	stuck := inCronJob(noSecret(), batchv1.ForbidConcurrent)
	var rows []row
	for _, kind := range []string{"Pod", "Job", "CronJob"} {
		rows = append(rows,
			row{name: "an annotation on the " + kind, given: stuck.But(annotated(kind, wellknown.Ignore, "true")), want: held, says: kind},
			row{name: "a label on the " + kind, given: stuck.But(labelled(kind, wellknown.Ignore, "true")), want: held, says: kind})
	}
	inArgo := noSecret().Under(ct.Custom("argoproj.io/v1alpha1", "Workflow", "etl"), ct.Custom("argoproj.io/v1alpha1", "CronWorkflow", "nightly"))
	run(t, append(rows, []row{
		{name: "however true is spelt", given: stuck.But(labelled("Job", wellknown.Ignore, "Yes")), want: held},
		{name: "false is no opt-out", given: stuck.But(labelled("Job", wellknown.Ignore, "false")), want: "volume-source-missing: fail-job", writes: failsJob("etl")},
		{name: "false on the pod does not undo its owner's", given: stuck.But(labelled("Pod", wellknown.Ignore, "false"), labelled("CronJob", wellknown.Ignore, "true")), want: held},
		{name: "on a custom owner's owner", given: inArgo.But(annotated("CronWorkflow", wellknown.Ignore, "true")), want: "volume-source-missing: fail-pod held by opt-out"},
		{name: "on a StatefulSet", given: blockedRollout(brokenMember("db-0", long)).But(labelled("StatefulSet", wellknown.Ignore, "true")), want: "rollout-blocked: delete-pod held by opt-out"},
		{name: "on another pod that the Job's failure would remove", want: times(2, held),
			given: parallel(noSecret(), ct.MissingSecret(ct.Pod("etl-2", long, ct.Label(wellknown.Ignore, "true")), "db-login"))},
		{name: "on the template of a Job that has no pod", want: "pods-refused: fail-job held by opt-out",
			given: ct.MissingAccount(ct.Job("etl", long), "loader").But(ct.Each(func(j *batchv1.Job) { j.Spec.Template.Annotations = map[string]string{wellknown.Ignore: "true"} }))},
	}...))
}
