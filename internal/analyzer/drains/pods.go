package drains

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/kube"
)

// readDrainedPods returns the drains that some budgets may block, and at least the namespace's pods on those nodes.
func readDrainedPods(ctx context.Context, scope *analyzer.Scope, namespace string, budgets []*policyv1.PodDisruptionBudget) (map[string]*drain, []*corev1.Pod, error) {
	query := kube.Query{Namespace: namespace, Unfinished: true}
	if kube.LeavesOutPods(scope.Reader) {
		// Usually no node is being drained, and then no pod has to be read again.
		drains, err := readDrains(ctx, scope, "")
		if kube.Unreadable(err) {
			return nil, nil, err
		}
		pods, err := podsOn(ctx, scope.Reader, query, drains)
		return drains, pods, err
	}
	pods, err := kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, query)
	if kube.Unreadable(err) {
		return nil, nil, err
	}
	nodes := map[string]bool{}
	for _, budget := range budgets {
		for _, pod := range protectedBy(budget, pods) {
			nodes[pod.Spec.NodeName] = true
		}
	}
	var only string
	switch len(nodes) {
	case 0:
		return nil, nil, nil
	case 1:
		only = slices.Collect(maps.Keys(nodes))[0]
	}
	drains, err := readDrains(ctx, scope, only)
	return drains, pods, err
}

// podsOn lists a large namespace's pods on the nodes that are being drained. An API server that cannot use
// its watch cache reads all of the namespace for each node, so one list serves many nodes better, if it can be had.
func podsOn(ctx context.Context, r kube.Reader, query kube.Query, drains map[string]*drain) ([]*corev1.Pod, error) {
	const fewNodes, timeout = 2, 10 * time.Second
	query.Keep = func(obj kube.Object) bool { return drains[obj.(*corev1.Pod).Spec.NodeName] != nil }
	if len(drains) > fewNodes {
		if pods, err := kube.List[*corev1.Pod](ctx, r, kube.Pods, query); !errors.Is(err, kube.ErrTooMany) {
			return pods, err
		}
	}
	listing, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var pods []*corev1.Pod
	for _, node := range slices.Sorted(maps.Keys(drains)) {
		query.Node = node
		some, err := kube.List[*corev1.Pod](listing, r, kube.Pods, query)
		if err != nil && listing.Err() != nil && ctx.Err() == nil {
			return nil, kube.ErrTooMany
		}
		if err != nil {
			return nil, err
		}
		pods = append(pods, some...)
	}
	return pods, nil
}
