package reconcile_test

import (
	"fmt"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// Marks on objects outlive the release that they were written for, so they are spelled out here.
func TestStoredMarksAreHonoured(t *testing.T) {
	const plans = "volume-source-missing: fail-job"
	stuck := rt.InJob(ct.MissingSecret(rt.ETL(rt.Long), "db-login"))
	withLease := func(mark, value string) ct.Scene {
		lease := &coordinationv1.Lease{ObjectMeta: ct.Meta("Lease", "unstick-budget", time.Hour)}
		lease.Annotations[mark] = fmt.Sprintf(value, ct.Start.Format(time.RFC3339))
		return stuck.With(lease)
	}
	failedWorker := rt.ETL(time.Hour, rt.Worker, ct.Annotation("unstick/cause", "claim-missing"), ct.Annotation("unstick/acted-at", ct.Ago(rt.Long).Format(time.RFC3339)))
	failedWorker.Status.Phase = corev1.PodFailed
	observed := ct.Namespace(ct.Home, "")
	observed.Labels = map[string]string{"unstick/mode": "observe"}

	rt.Run(t, []rt.Row{
		{Name: "a mode", Policy: "mode: enforce", Given: stuck.With(observed), Want: plans + " held by mode"},
		{Name: "an opt-out", Given: stuck.But(rt.Labelled("Job", "unstick/ignore", "true")), Want: plans + " held by opt-out"},
		{Name: "a grace", Given: stuck.But(rt.Annotated("Job", "unstick/grace", "2h")), Want: "volume-source-missing: waiting"},
		{Name: "a sidecar", Want: "sidecar-outlives: explained",
			Given: ct.Scene{rt.ETL(rt.Long, ct.Annotation("unstick/sidecars", "pgbouncer"), ct.Exited("main", 0, rt.Long), ct.Running("pgbouncer", rt.Long))}},
		{Name: "a failed worker", Given: ct.Scene{failedWorker}, Want: "claim-missing: delete-pod", Writes: rt.DeletesFailedPods("", "etl-1")},
		{Name: "an action", Policy: rt.BudgetOf(1), Given: withLease("unstick/reservations", `[{"uid":"another","at":%q}]`), Want: plans + " held by budget"},
		{Name: "an incident", Given: withLease("unstick/incidents", `[{"on":"bb849da39e16bb383b68","seen":%q}]`), Want: plans + " held by incident"},
		{Name: "another incident", Given: withLease("unstick/incidents", `[{"on":"00000000000000000000","seen":%q}]`), Want: plans, Writes: rt.FailsJob("etl")},
	})
}
