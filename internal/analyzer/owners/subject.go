package owners

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

// NewSubject starts the facts about an object with its chain of owners.
func NewSubject(ctx context.Context, scope *analyzer.Scope, obj kube.Object) *facts.Subject {
	s := scope.NewSubject(obj)
	s.ReadOwners(ctx, scope.Reader, func(kind kube.Kind) (kube.Kind, bool) { return known(scope.Policy, kind) })
	s.Now, s.Group = scope.Reader.Now(), Group(s)
	return s
}

// NewPodSubject gathers the facts about a pod, or returns nil if the pod is exempt.
func NewPodSubject(ctx context.Context, scope *analyzer.Scope, pod *corev1.Pod) *facts.Subject {
	s := NewSubject(ctx, scope, pod)
	if exempt(s) {
		return nil
	}
	s.ReadEvents(ctx, scope.Reader)
	s = s.WithPod(pod, Of(s).OwnerProfile)
	pastDeletion := pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(s.Now)
	if pastDeletion && !kube.Finished(pod) && pod.Spec.NodeName != "" {
		s.ReadNode(ctx, scope.Reader)
	}
	return s
}

// Group returns the workload of a pod that has no owner, if an engine runs it together with others.
func Group(s *facts.Subject) string {
	if pod, ok := s.Object.(*corev1.Pod); ok && len(s.Owners) == 0 && Of(s).Workload != nil {
		return Of(s).Workload(pod)
	}
	return ""
}
