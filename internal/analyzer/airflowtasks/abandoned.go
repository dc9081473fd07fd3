package airflowtasks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var taskAbandoned = causes.Cause{
	Name: "task-abandoned", Grace: 2 * time.Minute, Action: policy.Remedy,
	Symptom:  "a Pending Airflow worker that nobody waits for",
	Evidence: "its task has left queued, running and deferred; needs [a connection](airflow.md)",
	Remedy:   "`delete-pod`",
}

// overStates are those in which Airflow expects nothing of any pod. A cleared task has the
// empty state. One that is not listed, such as a future Airflow's, proves nothing.
var overStates = []string{"", "scheduled", "success", "failed", "skipped", "upstream_failed", "up_for_retry", "up_for_reschedule", "removed"}

// judgeWorker asks Airflow, under the second context, about a Pending worker's task.
func (c *connection) judgeWorker(ctx, asking context.Context, in *judge.Scope, pod *corev1.Pod) *judge.Case {
	id := taskOf(pod)
	if pod.Status.Phase != corev1.PodPending || pod.DeletionTimestamp != nil || facts.Failing(pod) ||
		!owners.IsAirflowWorker(pod) || !c.settings.Selector.Matches(pod.Labels) || id.DAG == "" || id.Run == "" || id.Task == "" {
		return nil
	}
	task, ok := c.task(asking, in, id)
	if !ok || !slices.Contains(overStates, task.State) {
		return nil
	}
	s := in.PodSubject(ctx, pod)
	if s == nil {
		return nil
	}
	d := &causes.Diagnosis{
		Cause: &taskAbandoned, Since: facts.Latest(pod.CreationTimestamp.Time, task.EndedAt),
		Summary:  fmt.Sprintf("the worker is still Pending, but its task %s is now %s", id, cmp.Or(task.State, "cleared")),
		Fix:      "delete the pod; if it ever started, it would run a task that nobody is waiting for",
		Commands: []string{text.Kubectl(pod.Namespace, "delete pod %s", pod.Name)},
	}
	found := judge.Decide(s, d, owners.Plan{Action: finding.DeletePod, Target: s.Ref(), Object: pod, Delete: []kube.Object{pod}})
	if found != nil {
		found.Again = func(ctx context.Context, in *judge.Scope) *judge.Case {
			if pod, ok := judge.Reread(ctx, in, kube.Pods, pod); ok {
				return c.judgeWorker(ctx, ctx, in, pod)
			}
			return nil
		}
	}
	return found
}
