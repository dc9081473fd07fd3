package controllers

import (
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
)

// workload is the facts about a controller. Its Subject's Related are a Deployment's ReplicaSets that want pods.
type workload struct {
	*facts.Subject
	facts.Replicas

	// creators are the objects that create its pods, each with its Events.
	creators []*facts.Subject
	pods     []*corev1.Pod
	// podReported means that one of its pods has a finding.
	podReported bool
}

func gather(ctx context.Context, scope *analyzer.Scope, obj kube.Object, replicas facts.Replicas) *workload {
	w := &workload{Subject: owners.NewSubject(ctx, scope, obj), Replicas: replicas}
	w.ReadEvents(ctx, scope.Reader)
	w.creators = []*facts.Subject{w.Subject}
	if kube.KindOf(obj) == kube.Deployments {
		w.readReplicaSets(ctx, scope)
	} else {
		w.pods = listOwned[*corev1.Pod](ctx, scope, w, kube.Pods, obj)
	}
	w.podReported = slices.ContainsFunc(w.pods, func(pod *corev1.Pod) bool { return scope.Reported(pod) })
	return w
}

// shortfall gives no counts for a workload that is known only from its Events.
func (w *workload) shortfall() string {
	switch {
	case !strings.HasPrefix(w.FromText, kube.EventsAlone):
		return w.Shortfall()
	case w.DeadlineExceeded:
		return "the rollout has not finished"
	default:
		return "it lacks pods"
	}
}

func (w *workload) readReplicaSets(ctx context.Context, scope *analyzer.Scope) {
	sets := listOwned[*appsv1.ReplicaSet](ctx, scope, w, kube.ReplicaSets, w.Object)
	if len(sets) == 0 {
		w.pods = podsByName(ctx, scope, w.Object)
	}
	for _, set := range sets {
		wanted := ptr.Deref(set.Spec.Replicas, 1) > 0
		if wanted {
			creator := &facts.Subject{Object: set}
			creator.ReadEvents(ctx, scope.Reader)
			w.creators, w.Related = append(w.creators, creator), append(w.Related, set)
			w.Unreadable = append(w.Unreadable, creator.Unreadable...)
		}
		// One that is scaled down may still have a pod that does not end, which holds up a Recreate.
		if wanted || scope.InMemory {
			w.pods = append(w.pods, listOwned[*corev1.Pod](ctx, scope, w, kube.Pods, set)...)
		}
	}
}

// listOwned lists what an owner owns. It is no error that input files may hold only part of it.
func listOwned[T kube.Object](ctx context.Context, scope *analyzer.Scope, w *workload, kind kube.Kind, owner kube.Object) []T {
	query := kube.Query{Namespace: owner.GetNamespace(), Owner: owner.GetUID(), OwnerSelector: w.Selector}
	if query.Owner == "" {
		return nil
	}
	owned, err := kube.List[T](ctx, scope.Reader, kind, query)
	if kube.Unreadable(err) {
		w.RecordError(err)
	}
	return owned
}

// podsByName finds a Deployment's pods in an input that has no ReplicaSets, which are named after it and a hash.
func podsByName(ctx context.Context, scope *analyzer.Scope, deployment kube.Object) []*corev1.Pod {
	if !scope.InMemory {
		return nil
	}
	pods, _ := scope.PodsBy(ctx, &byDeploymentName, deployment.GetName())
	return pods
}

var byDeploymentName = analyzer.PodIndex{Keys: func(pod *corev1.Pod) []string {
	owner := kube.OwnerOf(pod)
	if owner == nil || owner.Kind != kube.ReplicaSets.Name || !strings.Contains(owner.Name, "-") {
		return nil
	}
	return []string{owner.Name[:strings.LastIndexByte(owner.Name, '-')]}
}}
