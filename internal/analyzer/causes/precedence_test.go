package causes_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestTheFirstCauseThatHoldsWins(t *testing.T) {
	crashingInit := ct.CrashLoop(ct.First[*corev1.Pod](rt.WaitsForProxy(rt.Long, rt.Always)), "wait-for-db", 1)
	twoTroubles := ct.BadConfig(rt.ETL(rt.Long), "loader", `secret "api-token" not found`)
	twoTroubles = twoTroubles.With(ct.MissingImage(ct.First[*corev1.Pod](twoTroubles), "main", rt.Image)...)
	rt.Run(t, []rt.Row{
		{Name: "terminating over a missing Secret", Given: rt.NoSecret().But(rt.Deleted("Pod", 20*time.Minute)), Want: "terminating: explained"},
		{Name: "a pod on its way out has no other cause", Given: rt.InJob(rt.NoSecret()).But(rt.Deleted("Pod", 0))},
		{Name: "init-order over crash-loop", Given: crashingInit.Under(ct.Deployment("web")...), Want: "init-order: explained"},
		{Name: "rollout-blocked over init-order", Given: rt.BlockedRollout(ct.Scene{ct.Pod("db-0", rt.Long, rt.Always, ct.Init("wait-for-db"), ct.Native("cloud-sql-proxy"), ct.Running("wait-for-db", rt.Long))}),
			Want: "rollout-blocked: delete-pod", Writes: rt.DeletesPod("db-0")},
		{Name: "sidecar-outlives over the sidecar's crash loop, so work that is done does not fail",
			Given: rt.InJob(ct.CrashLoop(rt.ETL(rt.Long, rt.OnFailure, ct.Exited("main", 0, 20*time.Minute)), "istio-proxy", 1), rt.BackoffLimit(100)),
			Want:  "sidecar-outlives: explained", Says: "has failed"},
		{Name: "container-config over image-unavailable", Given: rt.InJob(twoTroubles), Want: "container-config: fail-job", Writes: rt.FailsJob("etl")},
		{Name: "a missing Secret over a volume that fails to attach", Given: rt.InJob(rt.NoSecret()).With(ct.Complaint(rt.ETL(rt.Long), "FailedAttachVolume", multiAttach)),
			Want: "volume-source-missing: fail-job", Writes: rt.FailsJob("etl")},
	})
}

func TestThePolicyAndTheWorkloadTuneACause(t *testing.T) {
	const fails, waits = "volume-source-missing: fail-job", "volume-source-missing: waiting"
	stuck := rt.InJob(rt.NoSecret())
	const patientWithData = "overrides: [{namespaces: [sh*], selector: team=data, causes: {volume-source-missing: {grace: 1h}}}]"
	rt.Run(t, []rt.Row{
		{Name: "a shorter grace", Policy: "causes: {volume-source-missing: {grace: 30s}}", Given: rt.InJob(ct.MissingSecret(rt.ETL(30*time.Second), "db-login")), Want: fails, Writes: rt.FailsJob("etl")},
		{Name: "explain", Policy: "causes: {volume-source-missing: {action: explain}}", Given: stuck, Want: "volume-source-missing: explained"},
		{Name: "ignore, which no later cause undoes", Policy: "causes: {volume-source-missing: {action: ignore}, not-starting: {action: remedy}}", Given: stuck},
		{Name: "an override that selects the owner", Policy: patientWithData, Given: stuck.But(rt.Labelled("Job", "team", "data")), Want: waits},
		{Name: "an override that selects others", Policy: patientWithData, Given: stuck.But(rt.Labelled("Job", "team", "web")), Want: fails, Writes: rt.FailsJob("etl")},
		{Name: "the owner's own grace", Given: stuck.But(rt.Annotated("Job", wellknown.Grace, "1h")), Want: waits},
		{Name: "a grace that cannot be read may have meant longer", Given: stuck.But(rt.Annotated("Job", wellknown.Grace, "1 day")), Want: fails + " held by unknown", Says: wellknown.Grace},
		{Name: "a message pattern", Policy: "messages: [{cause: volume-refused, match: wrong phase}]", Want: "volume-refused: fail-pod", Writes: rt.FailsPodForARetry,
			Given: rt.InJob(ct.FailingMount(rt.ETL(rt.Long), corev1.VolumeSource{NFS: &corev1.NFSVolumeSource{}}, "the moon is in the wrong phase"))},
	})
}
