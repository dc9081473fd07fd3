package wait

import (
	"context"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

const (
	// revisionAnnotation is the same on a Deployment and on its newest ReplicaSet.
	revisionAnnotation = "deployment.kubernetes.io/revision"
	// generationLabel tells from which of its DaemonSet's templates a pod was made.
	generationLabel = "pod-template-generation"
)

// members is what a workload runs.
type members struct {
	// current are the pods of its present spec, and old the others.
	current, old []*corev1.Pod
	// newest is a Deployment's ReplicaSet of the present revision, if that is known.
	newest *appsv1.ReplicaSet
}

// membersOf takes every pod for old until the controller has seen the present spec.
func membersOf(ctx context.Context, r kube.Reader, obj kube.Object) (members, error) {
	var (
		m         members
		isCurrent func(*corev1.Pod) bool
		owners    = []kube.Object{obj}
	)
	switch o := obj.(type) {
	case *corev1.Pod:
		return members{current: []*corev1.Pod{o}}, nil
	case *appsv1.Deployment:
		var err error
		if owners, err = r.List(ctx, kube.ReplicaSets, ownedBy(o)); err != nil {
			return m, err
		}
		m.newest = newestOf(o, owners)
		// A paused Deployment makes no ReplicaSet for a new template.
		settled := m.newest != nil && o.Status.ObservedGeneration >= o.Generation && !o.Spec.Paused
		isCurrent = func(pod *corev1.Pod) bool { return settled && kube.OwnerOf(pod).UID == m.newest.UID }
	case *appsv1.StatefulSet:
		isCurrent = func(pod *corev1.Pod) bool {
			revision := pod.Labels[appsv1.StatefulSetRevisionLabel]
			return o.Status.ObservedGeneration >= o.Generation && revision == o.Status.UpdateRevision
		}
	case *appsv1.DaemonSet:
		isCurrent = func(pod *corev1.Pod) bool {
			return pod.Labels[generationLabel] == o.Annotations[appsv1.DeprecatedTemplateGeneration]
		}
	default:
		isCurrent = func(*corev1.Pod) bool { return true }
	}
	for _, owner := range owners {
		pods, err := kube.List[*corev1.Pod](ctx, r, kube.Pods, ownedBy(owner))
		if err != nil {
			return m, err
		}
		for _, pod := range pods {
			if isCurrent(pod) {
				m.current = append(m.current, pod)
			} else {
				m.old = append(m.old, pod)
			}
		}
	}
	return m, nil
}

// newestOf goes by the highest revision. At a rollback the controller renumbers the ReplicaSet and
// reports the new spec as seen, and only at its next sync corrects the Deployment's own annotation.
func newestOf(d *appsv1.Deployment, sets []kube.Object) *appsv1.ReplicaSet {
	var newest *appsv1.ReplicaSet
	highest := revisionOf(d)
	for _, set := range sets {
		if revision := revisionOf(set); revision >= highest {
			newest, _ = set.(*appsv1.ReplicaSet)
			highest = revision
		}
	}
	return newest
}

func revisionOf(obj kube.Object) int64 {
	revision, _ := strconv.ParseInt(obj.GetAnnotations()[revisionAnnotation], 10, 64) // Without one it is the oldest.
	return revision
}

// needsOld reports whether a rollout cannot finish unless a pod of an old revision is ready. A StatefulSet
// that goes in order stops at any such pod, and none replaces the pods below its partition.
func needsOld(obj kube.Object, pod *corev1.Pod) bool {
	set, ok := obj.(*appsv1.StatefulSet)
	if !ok || set.Status.ObservedGeneration < set.Generation {
		return false
	}
	ordinal := facts.Ordinal(pod) - facts.FirstOrdinal(set)
	stays := 0 <= ordinal && ordinal < ptr.Deref(set.Spec.Replicas, 1)
	return stays && (set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement || !facts.AwaitsUpdate(set, pod))
}

func ownedBy(obj kube.Object) kube.Query {
	return kube.Query{Namespace: obj.GetNamespace(), Owner: obj.GetUID()}
}

// newestOnly is a Reader that lists no ReplicaSet but one, so that the refusal of an old one's pods does not count.
type newestOnly struct {
	kube.Reader
	newest *appsv1.ReplicaSet
}

// List implements kube.Reader.
func (r newestOnly) List(ctx context.Context, kind kube.Kind, query kube.Query) ([]kube.Object, error) {
	objects, err := r.Reader.List(ctx, kind, query)
	if kind == kube.ReplicaSets {
		objects = slices.DeleteFunc(objects, func(set kube.Object) bool { return r.newest == nil || set.GetUID() != r.newest.UID })
	}
	return objects, err
}
