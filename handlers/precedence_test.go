package handlers_test

import (
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestTheFirstCauseThatHoldsWins(t *testing.T) {
	crashingInit := ct.CrashLoop(ct.First[*corev1.Pod](waitsForProxy(long, always)), "wait-for-db", 1)
	twoTroubles := ct.BadConfig(etl(long), "loader", `secret "api-token" not found`)
	twoTroubles = twoTroubles.With(ct.MissingImage(ct.First[*corev1.Pod](twoTroubles), "main", image)...)
	run(t, []row{
		{name: "terminating over a missing Secret", given: noSecret().But(deleted("Pod", 20*time.Minute)), want: "terminating: explained"},
		{name: "a pod on its way out has no other cause", given: inJob(noSecret()).But(deleted("Pod", 0))},
		{name: "init-order over crash-loop", given: crashingInit.Under(ct.Deployment("web")...), want: "init-order: explained"},
		{name: "rollout-blocked over init-order", given: blockedRollout(ct.Scene{ct.Pod("db-0", long, always, ct.Init("wait-for-db"), ct.Native("cloud-sql-proxy"), ct.Running("wait-for-db", long))}),
			want: "rollout-blocked: delete-pod", writes: deletesPod("db-0")},
		{name: "sidecar-outlives over the sidecar's crash loop, so work that is done does not fail",
			given: inJob(ct.CrashLoop(etl(long, onFailure, ct.Exited("main", 0, 20*time.Minute)), "istio-proxy", 1), backoffLimit(100)),
			want:  "sidecar-outlives: complete-job", writes: endsJob(batchv1.JobSuccessCriteriaMet)},
		{name: "container-config over image-unavailable", given: inJob(twoTroubles), want: "container-config: fail-job", writes: failsJob("etl")},
		{name: "a missing Secret over a volume that fails to attach", given: inJob(noSecret()).With(ct.Complaint(etl(long), "FailedAttachVolume", multiAttach)),
			want: "volume-source-missing: fail-job", writes: failsJob("etl")},
	})
}

func TestThePolicyAndTheWorkloadTuneACause(t *testing.T) {
	const fails, waits = "volume-source-missing: fail-job", "volume-source-missing: waiting"
	stuck := inJob(noSecret())
	const patientWithData = "overrides: [{namespaces: [sh*], selector: team=data, causes: {volume-source-missing: {grace: 1h}}}]"
	run(t, []row{
		{name: "a shorter grace", policy: "causes: {volume-source-missing: {grace: 30s}}", given: inJob(ct.MissingSecret(etl(30*time.Second), "db-login")), want: fails, writes: failsJob("etl")},
		{name: "explain", policy: "causes: {volume-source-missing: {action: explain}}", given: stuck, want: "volume-source-missing: explained"},
		{name: "ignore, which no later cause undoes", policy: "causes: {volume-source-missing: {action: ignore}, not-starting: {action: remedy}}", given: stuck},
		{name: "an override that selects the owner", policy: patientWithData, given: stuck.But(labelled("Job", "team", "data")), want: waits},
		{name: "an override that selects others", policy: patientWithData, given: stuck.But(labelled("Job", "team", "web")), want: fails, writes: failsJob("etl")},
		{name: "the owner's own grace", given: stuck.But(annotated("Job", wellknown.Grace, "1h")), want: waits},
		{name: "a grace that cannot be read may have meant longer", given: stuck.But(annotated("Job", wellknown.Grace, "1 day")), want: fails + " held by unknown", says: wellknown.Grace},
		{name: "a message pattern", policy: "messages: [{cause: volume-refused, match: wrong phase}]", want: "volume-refused: fail-job", writes: failsJob("etl"),
			given: inJob(ct.FailingMount(etl(long), corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{}}, "the moon is in the wrong phase"))},
	})
}
