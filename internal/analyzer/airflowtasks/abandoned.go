package airflowtasks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var taskAbandoned = analyzer.CauseSpec{
	Name: "task-abandoned", Grace: 2 * time.Minute, Action: policy.Remedy,
	Remedies: []finding.Action{finding.DeletePod},
}

// inactiveStates are those in which Airflow expects nothing of any pod. A cleared task has the
// empty state. One that is not listed, such as a future Airflow's, proves nothing.
var inactiveStates = []string{"", "scheduled", "success", "failed", "skipped", "upstream_failed", "up_for_retry", "up_for_reschedule", "removed"}

// evaluateWorker asks Airflow, which has until the deadline, about a Pending worker's task.
func evaluateWorker(ctx context.Context, scope *analyzer.Scope, pod *corev1.Pod, deadline time.Time) *analyzer.Verdict {
	id := taskOf(pod)
	pending := pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil && !facts.Failing(pod)
	ours := owners.IsAirflowWorker(pod) && scope.Airflow.Settings().Selector.Matches(pod.Labels)
	if !pending || !ours || id.DAG == "" || id.Run == "" || id.Task == "" {
		return nil
	}
	asking, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	task, ok := readTask(asking, scope, id)
	if !ok || !slices.Contains(inactiveStates, task.State) {
		return nil
	}
	s := owners.NewPodSubject(ctx, scope, pod)
	if s == nil {
		return nil
	}
	d := &analyzer.Diagnosis{
		Cause: &taskAbandoned, Class: analyzer.Abandoned, Since: facts.Latest(pod.CreationTimestamp.Time, task.EndedAt),
		Summary:  fmt.Sprintf("the worker is still Pending, but its task %s is now %s", id, cmp.Or(task.State, "cleared")),
		Fix:      "delete the pod; if it ever started, it would run a task that nobody is waiting for",
		Commands: []string{text.Kubectl(pod.Namespace, "delete pod %s", pod.Name)},
	}
	plan := analyzer.NewPlan(finding.DeletePod, pod)
	plan.Delete = []kube.Object{pod}
	return analyzer.NewVerdict(s, d, plan)
}
