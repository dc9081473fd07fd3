// Package airflowtasks compares worker pods with what Airflow's REST API says of their tasks.
// An Airflow that is down or answers nonsense is unknown: it causes no action, and blocks nothing else.
package airflowtasks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// How much of a sweep's and a hint's time Airflow may take.
const surveyTime, lookTime = 8 * time.Second, time.Second

// Source is the judge.Source of stuck tasks. It does nothing in a namespace without a connection.
type Source struct {
	mu sync.Mutex
	// connections keeps each namespace's token from one pass to the next.
	connections map[string]*connection
}

type connection struct {
	*airflow.Client
	settings *policy.Airflow
}

// Causes implements judge.Source.
func (*Source) Causes() []*causes.Cause { return []*causes.Cause{&taskAbandoned, &taskQueued} }

// Survey implements judge.Source.
func (s *Source) Survey(ctx context.Context, in *judge.Scope) []*judge.Case {
	conn := s.connection(in)
	if conn == nil {
		return nil
	}
	// The pods are read first: one that is made after the tasks were listed is found by the second look.
	workers, err := readWorkers(ctx, in)
	if err != nil {
		return nil
	}
	asking, cancel := context.WithTimeout(ctx, surveyTime)
	defer cancel()
	queued, err := conn.Queued(asking)
	if err != nil {
		warn(in, err)
		return nil
	}
	in.Report.Judged += len(queued)
	var cases []*judge.Case
	for _, task := range queued {
		if c := conn.judgeQueued(in, task, workers.of(task.TaskID)); c != nil {
			cases = append(cases, c)
		}
		delete(workers, task.TaskID)
	}
	for _, pods := range workers {
		cases = append(cases, judge.Each(ctx, in, pods, func(ctx context.Context, pod *corev1.Pod) *judge.Case {
			return conn.judgeWorker(ctx, asking, in, pod)
		})...)
	}
	return cases
}

// Look implements judge.Source.
func (s *Source) Look(ctx context.Context, in *judge.Scope, obj kube.Object) []*judge.Case {
	pod, ok := obj.(*corev1.Pod)
	conn := s.connection(in)
	if !ok || conn == nil {
		return nil
	}
	asking, cancel := context.WithTimeout(ctx, lookTime)
	defer cancel()
	return judge.Each(ctx, in, []*corev1.Pod{pod}, func(ctx context.Context, pod *corev1.Pod) *judge.Case {
		return conn.judgeWorker(ctx, asking, in, pod)
	})
}

func (s *Source) connection(in *judge.Scope) *connection {
	i := slices.IndexFunc(in.Policy.Airflow, func(conn policy.Airflow) bool { return conn.Namespace == in.Namespace })
	if i < 0 || !in.Live() {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A policy is never changed in place, so the same address means the same settings.
	if conn := s.connections[in.Namespace]; conn == nil || conn.settings != &in.Policy.Airflow[i] {
		if s.connections == nil {
			s.connections = map[string]*connection{}
		}
		s.connections[in.Namespace] = &connection{airflow.New(in.Policy.Airflow[i]), &in.Policy.Airflow[i]}
	}
	return s.connections[in.Namespace]
}

// task reads one task. It reports false, and warns unless the task is only gone, if there is no answer.
func (c *connection) task(ctx context.Context, in *judge.Scope, id airflow.TaskID) (airflow.Task, bool) {
	task, err := c.Task(ctx, id)
	if ctx.Err() != nil {
		err = errors.New("it did not answer in time")
	}
	if !errors.Is(err, airflow.ErrNotFound) {
		warn(in, err)
	}
	return task, err == nil
}

func warn(in *judge.Scope, err error) {
	if err != nil {
		in.Warn(fmt.Errorf("Airflow: %w", err)) //nolint:staticcheck // A proper name.
	}
}

// workers holds worker pods by their task.
type workers map[airflow.TaskID][]*corev1.Pod

func readWorkers(ctx context.Context, in *judge.Scope) (workers, error) {
	pods, err := kube.List[*corev1.Pod](ctx, in.Reader, kube.Pods, kube.Query{Namespace: in.Namespace, Keep: isWorker})
	in.Fail(err)
	byTask := workers{}
	for _, pod := range pods {
		byTask[taskOf(pod)] = append(byTask[taskOf(pod)], pod)
	}
	return byTask, err
}

// isWorker asks less than owners.IsAirflowWorker: a pod that something has adopted still runs its task.
func isWorker(pod kube.Object) bool {
	return pod.GetLabels()[owners.AirflowWorkerLabel] != "" || pod.GetLabels()["kubernetes_executor"] != ""
}

// of returns the pods that may be a task's. One that names no run may be of any.
func (w workers) of(id airflow.TaskID) []*corev1.Pod {
	anyRun := id
	anyRun.Run = ""
	return slices.Concat(w[id], w[anyRun])
}

// taskOf reads the annotations, as label values are shortened and hashed.
func taskOf(pod *corev1.Pod) airflow.TaskID {
	id := airflow.TaskID{DAG: pod.Annotations["dag_id"], Run: pod.Annotations["run_id"], Task: pod.Annotations["task_id"], MapIndex: airflow.Unmapped}
	if index, ok := pod.Annotations["map_index"]; ok {
		var err error
		if id.MapIndex, err = strconv.Atoi(index); err != nil {
			return airflow.TaskID{}
		}
	}
	return id
}
