package causes_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

const quotaInUse = "exceeded quota: team, requested: limits.cpu=2, used: limits.cpu=7, limited: limits.cpu=8"

func TestPodsRefused(t *testing.T) {
	const fails = "pods-refused: fail-job"
	scene := func(age time.Duration) ct.Scene { return ct.MissingAccount(ct.Job("etl", age), "loader") }
	rt.AroundGrace(t, 5*time.Minute, scene, rt.Row{Want: fails, Writes: rt.FailsJob("etl"), Says: `"loader"`})

	job := ct.Job("etl", rt.Long)
	denied := ct.Refused(job, `violates PodSecurity "restricted:latest": allowPrivilegeEscalation != false (container "main" must set securityContext.allowPrivilegeEscalation=false)`)
	rt.Run(t, []rt.Row{
		{Name: "Pod Security", Given: denied, Want: fails, Writes: rt.FailsJob("etl")},
		{Name: "more than the whole quota", Given: ct.Refused(job, "exceeded quota: team, requested: limits.cpu=9, used: limits.cpu=0, limited: limits.cpu=8"), Want: fails, Writes: rt.FailsJob("etl")},

		{Name: "the account now exists", Given: scene(rt.Long).With(&corev1.ServiceAccount{ObjectMeta: ct.Meta("ServiceAccount", "loader", 0)})},
		{Name: "the controller has stopped complaining", Given: denied.But(rt.SilentFor(11 * time.Minute)), Want: fails + " held by unconfirmed"},
		{Name: "a pod was created since", Given: denied.But(rt.SilentFor(time.Minute)).With(ct.Normal(job, "SuccessfulCreate", "Created pod: etl-1", 0))},
		{Name: "the Job has a pod that its status does not count yet", Given: denied.With(rt.InJob(rt.Working("etl-1"))[0])},
		{Name: "the Event is about an earlier Job of the same name", Want: "replicas-unavailable: explained", Given: denied.But(ct.Each(func(e *corev1.Event) { e.InvolvedObject.UID = "earlier" }))},
		{Name: "the Job was resumed a minute ago", Given: denied.But(ct.Each(func(j *batchv1.Job) { j.Status.StartTime = new(ct.Ago(time.Minute)) })), Want: "pods-refused: waiting"},
	})
}

func TestPodsDelayed(t *testing.T) {
	rt.AroundGrace(t, 15*time.Minute, func(age time.Duration) ct.Scene { return ct.Refused(ct.Job("etl", age), quotaInUse) }, rt.Row{Want: "pods-delayed: explained", Says: "quota"})

	job := ct.Job("etl", rt.Long)
	rt.Run(t, []rt.Row{
		{Name: "a quota of nothing holds a namespace on purpose", Given: ct.Refused(job, "exceeded quota: pods, requested: pods=1, used: pods=0, limited: pods=0"), Want: "pods-delayed: explained"},
		{Name: "a webhook is down", Want: "pods-delayed: explained", Given: ct.Scene{job, ct.Complaint(job, "FailedCreate",
			`Error creating: Internal error occurred: failed calling webhook "check.example.com": failed to call webhook: Post "https://check.policy.svc:443/validate?timeout=10s": no endpoints available for service "check"`)}},
		{Name: "a message that is not known", Given: ct.Refused(job, "the moon is in the wrong phase"), Want: "pods-delayed: explained"},
		{Name: "a refusal was mended, and now the quota is in use", Want: "pods-delayed: waiting",
			Given: ct.MissingAccount(job, "loader").But(rt.SilentFor(2 * time.Minute)).With(ct.Warning(job, "FailedCreate", ct.First[*corev1.Event](ct.Refused(job, quotaInUse)).Message, time.Minute, 0))},
	})
}
