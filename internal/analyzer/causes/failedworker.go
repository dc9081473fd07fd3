package causes

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/wellknown"
)

// failedWorker finds an Airflow pod that unstick has failed, so that it can be deleted once Airflow has
// had time to see the failure. Airflow itself would keep it for ever. The finding keeps the original cause.
func failedWorker(s *facts.Subject) *analyzer.Diagnosis {
	// KubernetesPodOperator waits for ever on a Failed pod whose main container never ended, but not on one that is gone.
	operatorWaits := s.OwnerProfile.AwaitsMain && (s.Main() == nil || s.Main().Status.State.Terminated == nil)
	if !s.OwnerProfile.Worker && !operatorWaits {
		return nil
	}
	if s.Pod.Status.Phase != corev1.PodFailed || s.Pod.DeletionTimestamp != nil {
		return nil
	}
	actedAt := facts.ActedAt(s.Pod)
	i := slices.IndexFunc(table, func(r row) bool { return string(r.cause.Name) == s.Pod.Annotations[wellknown.Cause] })
	if actedAt.IsZero() || i < 0 {
		return nil
	}
	d := &analyzer.Diagnosis{
		Cause: table[i].cause, Class: analyzer.Terminated, FinishedPods: []*corev1.Pod{s.Pod},
		Since:         facts.Latest(actedAt, facts.ChangedAt(s.Pod, "status")),
		GraceOverride: new(time.Duration(s.Policy.Workers.DeleteAfter)),
		Summary:       "unstick failed this worker, and Airflow does not delete failed workers",
		Fix:           "mend the cause, which the pod's Events name, and clear the task in Airflow",
	}
	if operatorWaits {
		d.Summary = "unstick failed this pod, and KubernetesPodOperator may still be waiting for its container to end"
	}
	return d
}
