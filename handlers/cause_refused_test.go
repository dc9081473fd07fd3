package handlers_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

const quotaInUse = "exceeded quota: team, requested: limits.cpu=2, used: limits.cpu=7, limited: limits.cpu=8"

func TestPodsRefused(t *testing.T) {
	const fails = "pods-refused: fail-job"
	scene := func(age time.Duration) ct.Scene { return ct.MissingAccount(ct.Job("etl", age), "loader") }
	aroundGrace(t, 5*time.Minute, scene, row{want: fails, writes: failsJob("etl"), says: `"loader"`})

	job := ct.Job("etl", long)
	denied := ct.Refused(job, `violates PodSecurity "restricted:latest": allowPrivilegeEscalation != false (container "main" must set securityContext.allowPrivilegeEscalation=false)`)
	run(t, []row{
		{name: "Pod Security", given: denied, want: fails, writes: failsJob("etl")},
		{name: "more than the whole quota", given: ct.Refused(job, "exceeded quota: team, requested: limits.cpu=9, used: limits.cpu=0, limited: limits.cpu=8"), want: fails, writes: failsJob("etl")},

		{name: "the account now exists", given: scene(long).With(&corev1.ServiceAccount{ObjectMeta: ct.Meta("ServiceAccount", "loader", 0)})},
		{name: "the controller has stopped complaining", given: denied.But(silentFor(11 * time.Minute)), want: fails + " held by unconfirmed"},
		{name: "a pod was created since", given: denied.But(silentFor(time.Minute)).With(ct.Normal(job, "SuccessfulCreate", "Created pod: etl-1", 0))},
		{name: "the Job has a pod that its status does not count yet", given: denied.With(inJob(atWork("etl-1"))[0])},
		{name: "the Event is about an earlier Job of the same name", given: denied.But(ct.Each(func(e *corev1.Event) { e.InvolvedObject.UID = "earlier" }))},
		{name: "the Job was resumed a minute ago", given: denied.But(ct.Each(func(j *batchv1.Job) { j.Status.StartTime = new(ct.Ago(time.Minute)) })), want: "pods-refused: waiting"},
	})
}

func TestPodsDelayed(t *testing.T) {
	aroundGrace(t, 15*time.Minute, func(age time.Duration) ct.Scene { return ct.Refused(ct.Job("etl", age), quotaInUse) }, row{want: "pods-delayed: explained", says: "quota"})

	job := ct.Job("etl", long)
	run(t, []row{
		{name: "a quota of nothing holds a namespace on purpose", given: ct.Refused(job, "exceeded quota: pods, requested: pods=1, used: pods=0, limited: pods=0"), want: "pods-delayed: explained"},
		{name: "a webhook is down", want: "pods-delayed: explained", given: ct.Scene{job, ct.Complaint(job, "FailedCreate",
			`Error creating: Internal error occurred: failed calling webhook "check.example.com": failed to call webhook: Post "https://check.policy.svc:443/validate?timeout=10s": no endpoints available for service "check"`)}},
		{name: "a message that is not known", given: ct.Refused(job, "the moon is in the wrong phase"), want: "pods-delayed: explained"},
		{name: "a refusal was mended, and now the quota is in use", want: "pods-delayed: waiting",
			given: ct.MissingAccount(job, "loader").But(silentFor(2 * time.Minute)).With(ct.Warning(job, "FailedCreate", ct.First[*corev1.Event](ct.Refused(job, quotaInUse)).Message, time.Minute, 0))},
	})
}
