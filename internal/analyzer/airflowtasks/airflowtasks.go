// Package airflowtasks compares worker pods with what Airflow's REST API says of their tasks.
// An Airflow that is down or answers nonsense is unknown: it causes no action, and blocks nothing else.
package airflowtasks

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
)

// How much of a sweep's time Airflow may take, and of that for one pod.
const sweepTimeout, podTimeout = 8 * time.Second, time.Second

// taskInstances is the kind of a task, and of the one key that covers all tasks and workers of a namespace.
var taskInstances = kube.Kind{Group: "airflow.apache.org", Version: "v1", Name: "TaskInstance"}

// Analyzer finds tasks with no pod, and pods with no task. It does nothing in a namespace without a connection.
type Analyzer struct{}

// Causes implements analyzer.Analyzer.
func (Analyzer) Causes() []*analyzer.CauseSpec {
	return []*analyzer.CauseSpec{&taskAbandoned, &taskQueued}
}

// Scan implements analyzer.Analyzer.
func (Analyzer) Scan(_ context.Context, scope *analyzer.Scope) iter.Seq2[analyzer.Key, error] {
	return func(yield func(analyzer.Key, error) bool) {
		yield(analyzer.Key{Kind: taskInstances, Namespace: scope.Namespace}, nil)
	}
}

// Evaluate implements analyzer.Analyzer.
func (Analyzer) Evaluate(ctx context.Context, scope *analyzer.Scope, key analyzer.Key) ([]*analyzer.Verdict, error) {
	switch {
	case scope.Airflow == nil:
		return nil, nil
	case key.Kind == kube.Pods:
		pod, err := analyzer.Get[*corev1.Pod](ctx, scope, key)
		if err != nil {
			return nil, err
		}
		timeout := podTimeout
		if scope.Previous != nil {
			timeout = sweepTimeout
		}
		return analyzer.One(evaluateWorker(ctx, scope, pod, time.Now().Add(timeout))), nil
	case key.Kind != taskInstances:
		return nil, nil
	}
	// The pods are read first. One that is made after the tasks were listed is found before any write.
	workers, err := readWorkers(ctx, scope)
	if err != nil {
		return nil, err
	}
	if scope.Previous == nil {
		return evaluateAll(ctx, scope, workers), nil
	}
	// Airflow's API has no preconditions, so the task is read once more just before the write.
	task, ok := readTask(ctx, scope, scope.Previous.Plan.Task)
	if !ok {
		return nil, nil
	}
	return skipUnsafeMapped(ctx, scope, analyzer.One(evaluateTask(scope, task, workers.of(task.TaskID)))), nil
}

func evaluateAll(ctx context.Context, scope *analyzer.Scope, workers workers) []*analyzer.Verdict {
	deadline := time.Now().Add(sweepTimeout)
	listing, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	queued, err := scope.Airflow.Queued(listing)
	if err != nil {
		warn(scope, err)
		return nil
	}
	scope.Report.Judged += len(queued)
	var verdicts []*analyzer.Verdict
	for _, task := range queued {
		verdicts = append(verdicts, analyzer.One(evaluateTask(scope, task, workers.of(task.TaskID)))...)
		delete(workers, task.TaskID)
	}
	verdicts = skipUnsafeMapped(listing, scope, verdicts)
	for _, pods := range workers {
		for _, pod := range pods {
			verdicts = append(verdicts, analyzer.One(evaluateWorker(ctx, scope, pod, deadline))...)
		}
	}
	return verdicts
}

// readTask reports false, and warns unless the task is only gone, if there is no answer.
func readTask(ctx context.Context, scope *analyzer.Scope, id airflow.TaskID) (airflow.Task, bool) {
	task, err := scope.Airflow.Task(ctx, id)
	if ctx.Err() != nil {
		err = errors.New("it did not answer in time")
	}
	if err != nil && !errors.Is(err, airflow.ErrNotFound) {
		warn(scope, err)
	}
	return task, err == nil
}

func warn(scope *analyzer.Scope, err error) {
	scope.RecordWarning(fmt.Errorf("Airflow: %w", err)) //nolint:staticcheck // A proper name.
}

// workers holds worker pods by their task.
type workers map[airflow.TaskID][]*corev1.Pod

func readWorkers(ctx context.Context, scope *analyzer.Scope) (workers, error) {
	byTask := workers{}
	// This asks less than owners.IsAirflowWorker: a pod that something has adopted still runs its task.
	for _, either := range []string{owners.AirflowWorkerLabel, "kubernetes_executor,!" + owners.AirflowWorkerLabel} {
		selector, err := labels.Parse(either)
		if err != nil {
			return nil, err
		}
		pods, err := kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, kube.Query{Namespace: scope.Namespace, Labels: selector})
		if err != nil {
			return nil, err
		}
		for _, pod := range pods {
			byTask[taskOf(pod)] = append(byTask[taskOf(pod)], pod)
		}
	}
	return byTask, nil
}

// of returns the pods that may be a task's. One that names no run may be of any.
func (w workers) of(id airflow.TaskID) []*corev1.Pod {
	anyRun := id
	anyRun.Run = ""
	return slices.Concat(w[id], w[anyRun])
}

// taskOf reads the annotations, as label values are shortened and hashed.
func taskOf(pod *corev1.Pod) airflow.TaskID {
	id := airflow.TaskID{
		DAG: pod.Annotations["dag_id"], Run: pod.Annotations["run_id"], Task: pod.Annotations["task_id"],
		MapIndex: airflow.Unmapped,
	}
	if index, ok := pod.Annotations["map_index"]; ok {
		var err error
		if id.MapIndex, err = strconv.Atoi(index); err != nil {
			return airflow.TaskID{}
		}
	}
	return id
}

// Needs declares the annotations that tie a worker pod to its task instance.
func (Analyzer) Needs() []kube.Need {
	return []kube.Need{{
		Kind: kube.Pods, Verbs: []string{"get", "list"},
		Annotations: []string{"dag_id", "task_id", "run_id", "try_number", "map_index"},
	}}
}
