package workloads

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
)

func jobSetOf(s *facts.Subject) *facts.Owner {
	if i := slices.IndexFunc(s.Owners, func(o facts.Owner) bool { return o.Type.Is(owners.JobSets) }); i >= 0 && s.Job != nil {
		return &s.Owners[i]
	}
	return nil
}

// addJobSet adds to a Job's pods what those of the JobSet's other Jobs are doing.
func addJobSet(ctx context.Context, scope *analyzer.Scope, s *facts.Subject, siblings *facts.Siblings) error {
	set := jobSetOf(s)
	if set == nil {
		return nil
	}
	jobs, err := scope.Reader.List(ctx, kube.Jobs, kube.Query{Namespace: scope.Namespace, Owner: set.UID})
	if kube.Unreadable(err) {
		return err
	}
	others := map[types.UID]bool{}
	for _, job := range jobs {
		others[job.GetUID()] = job.GetUID() != s.Job.UID
	}
	pods, err := kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, kube.Query{
		Namespace: scope.Namespace, Unfinished: true,
		Keep: func(pod kube.Object) bool { return kube.OwnerOf(pod) != nil && others[kube.OwnerOf(pod).UID] },
	})
	theirs := summarize(s, pods)
	siblings.Busy = s.Other(slices.Concat(theirs.Working, theirs.Sandboxed, theirs.Protected))
	siblings.NotStarted = append(siblings.NotStarted, theirs.NotStarted...)
	return err
}

// readRelaunch looks for an unfinished pod of the same Airflow task as a failed one.
func readRelaunch(ctx context.Context, scope *analyzer.Scope, s *facts.Subject) {
	task := func(pod kube.Object) (id [4]string) {
		for i, key := range []string{"dag_id", "task_id", "run_id", "map_index"} {
			id[i] = cmp.Or(pod.GetAnnotations()[key], pod.GetLabels()[key])
		}
		return id
	}
	pods, err := kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, kube.Query{
		Namespace: scope.Namespace, Unfinished: true,
		Keep: func(pod kube.Object) bool {
			return owners.IsAirflowWorker(pod) && s.OwnerProfile.Worker && task(pod) == task(s.Pod)
		},
	})
	if kube.Unreadable(err) {
		s.RecordError(err)
	}
	s.Siblings.Busy = s.Other(pods)
}
