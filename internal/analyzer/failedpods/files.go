package failedpods

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
)

// evaluateFiles takes one workload at a time, as the Failed pods of a large file outweigh all else that a scan holds.
func evaluateFiles(ctx context.Context, scope *analyzer.Scope) []*analyzer.Verdict {
	names := map[string][]string{}
	// The error says only that files may omit some.
	_, _ = scope.Reader.List(ctx, kube.Pods, kube.Query{Namespace: scope.Namespace, Keep: func(pod kube.Object) bool {
		if mayPileUp(pod) {
			top := ownedWorkload(ctx, scope, pod)
			names[top] = append(names[top], pod.GetName())
		}
		return false
	}})
	var verdicts []*analyzer.Verdict
	for _, top := range slices.Sorted(maps.Keys(names)) {
		var pods []*corev1.Pod
		for _, name := range slices.Sorted(slices.Values(names[top])) {
			if pod, err := kube.Get[*corev1.Pod](ctx, scope.Reader, kube.Pods, scope.Namespace, name); err == nil {
				pods = append(pods, new(*pod))
			}
		}
		verdicts = append(verdicts, evaluatePiles(ctx, scope, pods)...)
		// Once a pile is diagnosed, only a write would need more than the metadata of these copies.
		for _, pod := range pods {
			pod.Spec, pod.Status = corev1.PodSpec{}, corev1.PodStatus{Phase: pod.Status.Phase}
		}
	}
	return verdicts
}

// ownedWorkload returns the same for all pods of a pile, and nothing for those without an owner.
func ownedWorkload(ctx context.Context, scope *analyzer.Scope, pod kube.Object) string {
	if kube.OwnerOf(pod) == nil {
		return ""
	}
	return owners.NewSubject(ctx, scope, pod).Workload()
}
