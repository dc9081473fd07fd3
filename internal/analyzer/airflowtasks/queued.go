package airflowtasks

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

var taskQueued = analyzer.CauseSpec{
	Name: "task-queued", Grace: 45 * time.Minute, Action: policy.Explain, ReportAfter: 5 * time.Minute,
	Remedies: []finding.Action{finding.FailTask},
}

// airflowNotices is ample time for the executor to notice that a pod has failed.
const airflowNotices = 2 * time.Minute

// evaluateTask evaluates a task by the pods that may be its own.
func evaluateTask(scope *analyzer.Scope, task airflow.Task, pods []*corev1.Pod) *analyzer.Verdict {
	if task.State != "queued" || task.QueuedAt.IsZero() || !runsInPods(scope.Airflow.Settings(), task) ||
		slices.ContainsFunc(pods, func(pod *corev1.Pod) bool { return !kube.Finished(pod) }) {
		return nil
	}
	s := scope.NewSubject(asObject(scope.Namespace, task))
	s.Group = owners.AirflowWorkload
	d := &analyzer.Diagnosis{
		Cause: &taskQueued, Since: task.QueuedAt,
		Summary: fmt.Sprintf("task %s is queued, but has no pod that could run it", task.TaskID),
		Fix:     "clear the task to run it again, or mark it failed, which forfeits its retries",
	}
	for _, pod := range pods {
		s.Related = append(s.Related, pod)
		// Until Airflow has had time to see a pod end, the task still has its retries coming.
		d.Since = facts.Latest(d.Since, facts.EndedAt(pod))
		if facts.ActedAt(pod).After(task.QueuedAt) && s.Now.Sub(facts.EndedAt(pod)) >= airflowNotices {
			d.Overdue = true
			d.Summary = fmt.Sprintf("task %s is still queued, although unstick failed its Pod %q: Airflow has not noticed", task.TaskID, pod.Name)
		}
	}
	plan := analyzer.NewPlan(finding.FailTask, s.Object)
	plan.Task = task.TaskID
	return analyzer.NewVerdict(s, d, plan)
}

// skipUnsafeMapped withholds the remedy of a mapped task if this Airflow may fail its other instances too.
// It asks Airflow once at most.
func skipUnsafeMapped(ctx context.Context, scope *analyzer.Scope, verdicts []*analyzer.Verdict) []*analyzer.Verdict {
	canFail := sync.OnceValue(func() error { return scope.Airflow.CanFailMapped(ctx) })
	for _, v := range verdicts {
		if v.Plan.Task.MapIndex != airflow.Unmapped && canFail() != nil {
			v.Diagnosis.SkipReason = canFail().Error()
			v.Finding.Fix = "clear this instance of the task to run it again; before Airflow 3.1.2, marking it failed may fail them all"
		}
	}
	return verdicts
}

// runsInPods reports whether a task is known to be a Kubernetes executor's. Any other never has a pod.
func runsInPods(settings *policy.Airflow, task airflow.Task) bool {
	executor := settings.Executor
	switch class := task.Executor[strings.LastIndexByte(task.Executor, '.')+1:]; class {
	case "":
	case "KubernetesExecutor":
		executor = policy.KubernetesExecutor
	case "CeleryKubernetesExecutor", "LocalKubernetesExecutor":
		executor = policy.HybridExecutor
	default:
		executor = policy.OtherExecutor
	}
	onKubernetesQueue := task.Queue == cmp.Or(settings.KubernetesQueue, "kubernetes")
	return executor == policy.KubernetesExecutor || executor == policy.HybridExecutor && onKubernetesQueue
}

// asObject lets a task be evaluated like an object. Its labels are there for a policy's selectors.
func asObject(namespace string, task airflow.Task) kube.Object {
	name := task.DAG + "." + task.Task
	if task.MapIndex != airflow.Unmapped {
		name += "." + strconv.Itoa(task.MapIndex)
	}
	// A new try is a new object.
	uid := finding.Digest(name, task.Run, strconv.Itoa(task.Try), task.QueuedAt.UTC().String())
	obj := facts.Placeholder(taskInstances, namespace, name, types.UID(uid))
	obj.SetLabels(map[string]string{"dag_id": task.DAG, "task_id": task.Task})
	return obj
}
