package airflowtasks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

var taskQueued = causes.Cause{
	Name: "task-queued", Grace: 45 * time.Minute, Action: policy.Explain, Quiet: 5 * time.Minute,
	Symptom:  "an Airflow task stays `queued`",
	Evidence: "a task of a Kubernetes executor is queued and has no unfinished pod; needs [a connection](airflow.md)",
	Remedy:   "`fail-task`, which forfeits the task's retries",
}

// airflowNotices is ample time for the executor to hear that a pod has failed.
const airflowNotices = 2 * time.Minute

// judgeQueued judges a task by the pods that may be its own.
func (c *connection) judgeQueued(in *judge.Scope, task airflow.Task, pods []*corev1.Pod) *judge.Case {
	if task.State != "queued" || task.QueuedAt.IsZero() || !c.runsInPods(task) ||
		slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !kube.Finished(pod) }) {
		return nil
	}
	s := &facts.Subject{Now: in.Reader.Now(), Policy: in.Policy, Object: standIn(in.Namespace, task)}
	d := &causes.Diagnosis{
		Cause: &taskQueued, Since: task.QueuedAt,
		Summary: fmt.Sprintf("task %s is queued, but has no pod that could run it", task.TaskID),
		Fix:     "clear the task to run it again, or mark it failed, which forfeits its retries",
	}
	for _, pod := range pods {
		// Until Airflow has had time to see a pod end, the task still has its retries coming.
		d.Since = facts.Latest(d.Since, facts.EndedAt(pod))
		if facts.ActedAt(pod).After(task.QueuedAt) && s.Now.Sub(facts.EndedAt(pod)) >= airflowNotices {
			d.Overdue = true
			d.Summary = fmt.Sprintf("task %s is still queued, although unstick failed its Pod %q: Airflow has not noticed", task.TaskID, pod.Name)
		}
	}
	plan := owners.Plan{
		Action: finding.FailTask, Target: s.Ref(), Object: s.Object,
		Outside: func(ctx context.Context, note string) error { return c.fail(ctx, task.TaskID, note) },
	}
	if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return facts.OptedOut(pod) }); i >= 0 {
		plan.Hold, plan.Reason = finding.GuardOptOut, fmt.Sprintf("its Pod %q has opted out", pods[i].Name)
	}
	found := judge.Decide(s, d, plan)
	if found != nil {
		// Airflow's API has no preconditions, so the task is read once more just before the write.
		found.Finding.Workload, found.Again, found.LastLook = owners.AirflowWorkload, c.again(task), c.again(task)
	}
	return found
}

func (c *connection) again(old airflow.Task) func(context.Context, *judge.Scope) *judge.Case {
	return func(ctx context.Context, in *judge.Scope) *judge.Case {
		workers, err := readWorkers(ctx, in)
		if err != nil {
			return nil
		}
		task, ok := c.task(ctx, in, old.TaskID)
		if !ok || task.Try != old.Try || !task.QueuedAt.Equal(old.QueuedAt) {
			return nil
		}
		return c.judgeQueued(in, task, workers.of(task.TaskID))
	}
}

func (c *connection) fail(ctx context.Context, id airflow.TaskID, note string) error {
	err := c.Fail(ctx, id, note)
	if errors.Is(err, airflow.ErrChanged) {
		return apierrors.NewConflict(schema.GroupResource{Resource: "taskinstances"}, id.String(), err)
	}
	return err
}

// runsInPods reports whether a task is known to be a Kubernetes executor's. Any other never has a pod.
func (c *connection) runsInPods(task airflow.Task) bool {
	executor := c.settings.Executor
	switch class := task.Executor[strings.LastIndexByte(task.Executor, '.')+1:]; class {
	case "":
	case "KubernetesExecutor":
		executor = policy.KubernetesExecutor
	case "CeleryKubernetesExecutor", "LocalKubernetesExecutor":
		executor = policy.HybridExecutor
	default:
		executor = policy.OtherExecutor
	}
	return executor == policy.KubernetesExecutor || executor == policy.HybridExecutor && task.Queue == cmp.Or(c.settings.KubernetesQueue, "kubernetes")
}

// standIn lets a task be judged like an object. Its labels are there for a policy's selectors.
func standIn(namespace string, task airflow.Task) kube.Object {
	name := task.DAG + "." + task.Task
	if task.MapIndex != airflow.Unmapped {
		name += "." + strconv.Itoa(task.MapIndex)
	}
	return &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "airflow.apache.org/v1", Kind: "TaskInstance"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name,
			UID:    types.UID(finding.Digest(name, task.Run, strconv.Itoa(task.Try), task.QueuedAt.UTC().String())),
			Labels: map[string]string{"dag_id": task.DAG, "task_id": task.Task},
		},
	}
}
