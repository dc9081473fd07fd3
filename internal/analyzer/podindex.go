package analyzer

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/kube"
)

// PodIndex finds a namespace's pods by something that no query selects, as an informer's index does.
type PodIndex struct {
	// Unfinished leaves out the pods that have succeeded or failed.
	Unfinished bool
	// Troubled and Labels are those of kube.Query. Either spares a large namespace a list of all its pods.
	Troubled bool
	Labels   labels.Selector
	// Keys returns what a pod is found by.
	Keys func(*corev1.Pod) []string
}

// podNames is a PodIndex as one scope has built it.
type podNames struct {
	byKey map[string][]string
	err   error
}

// PodsBy returns the pods that an index has under a key, in order of name. A scope that is in memory goes
// through its pods once, however many keys it is asked for.
func (s *Scope) PodsBy(ctx context.Context, index *PodIndex, key string) ([]*corev1.Pod, error) {
	query := kube.Query{Namespace: s.Namespace, Unfinished: index.Unfinished, Troubled: index.Troubled, Labels: index.Labels}
	if !s.InMemory {
		query.Keep = func(obj kube.Object) bool { return slices.Contains(index.Keys(obj.(*corev1.Pod)), key) }
		return kube.List[*corev1.Pod](ctx, s.Reader, kube.Pods, query)
	}
	names, built := s.podNames[index]
	if !built {
		names.byKey = map[string][]string{}
		query.Keep = func(obj kube.Object) bool {
			for _, key := range index.Keys(obj.(*corev1.Pod)) {
				names.byKey[key] = append(names.byKey[key], obj.GetName())
			}
			return false
		}
		_, names.err = s.Reader.List(ctx, kube.Pods, query)
		s.podNames[index] = names
	}
	var pods []*corev1.Pod
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names.byKey[key]))) {
		pod, err := kube.Get[*corev1.Pod](ctx, s.Reader, kube.Pods, s.Namespace, name)
		if err != nil {
			return nil, err
		}
		pods = append(pods, pod)
	}
	return pods, names.err
}
