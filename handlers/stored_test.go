package handlers_test

import (
	"fmt"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

// Marks on objects outlive the release that they were written for, so they are spelled out here.
func TestStoredMarksAreHonoured(t *testing.T) {
	const plans = "volume-source-missing: fail-job"
	stuck := inJob(ct.MissingSecret(etl(long), "db-login"))
	ledger := func(mark, value string) ct.Scene {
		lease := &coordinationv1.Lease{ObjectMeta: ct.Meta("Lease", "unstick-budget", time.Hour)}
		lease.Annotations[mark] = fmt.Sprintf(value, ct.Start.Format(time.RFC3339))
		return stuck.With(lease)
	}
	failedWorker := etl(time.Hour, worker, ct.Annotation("unstick/cause", "claim-missing"), ct.Annotation("unstick/acted-at", ct.Ago(long).Format(time.RFC3339)))
	failedWorker.Status.Phase = corev1.PodFailed
	observed := ct.Namespace(ct.Home, "")
	observed.Labels = map[string]string{"unstick/mode": "observe"}

	run(t, []row{
		{name: "a mode", policy: "mode: enforce", given: stuck.With(observed), want: plans + " held by mode"},
		{name: "an opt-out", given: stuck.But(labelled("Job", "unstick/ignore", "true")), want: plans + " held by opt-out"},
		{name: "a grace", given: stuck.But(annotated("Job", "unstick/grace", "2h")), want: "volume-source-missing: waiting"},
		{name: "a sidecar", want: "sidecar-outlives: explained",
			given: ct.Scene{etl(long, ct.Annotation("unstick/sidecars", "pgbouncer"), ct.Exited("main", 0, long), ct.Running("pgbouncer", long))}},
		{name: "a failed worker", given: ct.Scene{failedWorker}, want: "claim-missing: delete-pod", writes: thins("", "etl-1")},
		{name: "an action", policy: budgetOf(1), given: ledger("unstick/reservations", `[{"uid":"another","at":%q}]`), want: plans + " held by budget"},
		{name: "an incident", given: ledger("unstick/incidents", `[{"on":"bb849da39e16bb383b68","seen":%q}]`), want: plans + " held by incident"},
		{name: "another incident", given: ledger("unstick/incidents", `[{"on":"00000000000000000000","seen":%q}]`), want: plans, writes: failsJob("etl")},
	})
}
