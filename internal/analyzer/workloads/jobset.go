package workloads

import (
	"cmp"
	"context"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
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
	if scope.Siblings[set.UID] == nil {
		pods, err := podsOfJobSet(ctx, scope, set.UID)
		// No one Job's template speaks for them all.
		whole := summarize(&facts.Subject{Now: s.Now, Policy: s.Policy, Owners: s.Owners}, pods)
		whole.Err, scope.Siblings[set.UID] = err, whole
	}
	whole := scope.Siblings[set.UID]
	ofAnotherJob := func(pods []*corev1.Pod) *corev1.Pod {
		if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return facts.OwnerUID(pod) != s.Job.UID }); i >= 0 {
			return pods[i]
		}
		return nil
	}
	siblings.Busy = cmp.Or(ofAnotherJob(whole.Working), ofAnotherJob(whole.Sandboxed), ofAnotherJob(whole.Protected))
	if pod := ofAnotherJob(whole.NotStarted); pod != nil {
		siblings.NotStarted = append(siblings.NotStarted, pod)
	}
	return whole.Err
}

// podsOfJobSet returns the unfinished pods of all of a JobSet's Jobs, in order of name.
func podsOfJobSet(ctx context.Context, scope *analyzer.Scope, set types.UID) ([]*corev1.Pod, error) {
	jobs, err := kube.List[*batchv1.Job](ctx, scope.Reader, kube.Jobs, kube.Query{Namespace: scope.Namespace, Owner: set})
	if kube.Unreadable(err) {
		return nil, err
	}
	members := map[types.UID]bool{}
	for _, job := range jobs {
		members[job.GetUID()] = true
	}
	query := kube.Query{Namespace: scope.Namespace, Unfinished: true}
	if !scope.InMemory && !scope.Scanning {
		query.Keep = func(pod kube.Object) bool { return members[facts.OwnerUID(pod)] }
		return kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, query)
	}
	var pods []*corev1.Pod
	for _, job := range jobs {
		query.Owner, query.OwnerSelector = job.UID, job.Spec.Selector
		some, err := kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, query)
		if kube.Unreadable(err) {
			return nil, err
		}
		pods = append(pods, some...)
	}
	slices.SortFunc(pods, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods, nil
}
