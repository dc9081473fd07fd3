package workloads

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
)

// workersByTask finds the unfinished pods of an Airflow task.
var workersByTask = analyzer.PodIndex{Unfinished: true, Labels: owners.AirflowWorkers, Keys: func(pod *corev1.Pod) []string {
	if !owners.IsAirflowWorker(pod) {
		return nil
	}
	return []string{taskOf(pod)}
}}

func taskOf(pod *corev1.Pod) string {
	var id []string
	for _, key := range []string{"dag_id", "task_id", "run_id", "map_index"} {
		id = append(id, cmp.Or(pod.Annotations[key], pod.Labels[key]))
	}
	return fmt.Sprintf("%q", id)
}

// readRelaunch looks for an unfinished pod of the same Airflow task as a failed one.
func readRelaunch(ctx context.Context, scope *analyzer.Scope, s *facts.Subject) {
	if !s.OwnerProfile.Worker {
		return
	}
	pods, err := scope.PodsBy(ctx, &workersByTask, taskOf(s.Pod))
	if kube.Unreadable(err) {
		s.RecordError(err)
	}
	s.Siblings.Busy = s.Other(pods)
}
