package kubetest

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/kube"
)

// Scene is some objects, of which the first is the one that matters. Its methods return copies.
type Scene []kube.Object

// Edit changes the objects of a scene that it applies to.
type Edit func(kube.Object)

// Each returns the edit of every object of one type.
func Each[T kube.Object](edit func(T)) Edit {
	return func(obj kube.Object) {
		if typed, ok := obj.(T); ok {
			edit(typed)
		}
	}
}

// First returns a copy of a scene's first object of one type, which must be there.
func First[T kube.Object](s Scene) T {
	return clone(s[slices.IndexFunc(s, func(obj kube.Object) bool { _, ok := obj.(T); return ok })].(T))
}

// But returns the scene with edits made.
func (s Scene) But(edits ...Edit) Scene {
	edited := make(Scene, len(s))
	for i, obj := range s {
		edited[i] = clone(obj)
		for _, edit := range edits {
			edit(edited[i])
		}
	}
	return edited
}

// With adds objects, each in place of any of its kind and name.
func (s Scene) With(objects ...kube.Object) Scene {
	all, places := Scene{}, map[key]int{}
	for _, obj := range slices.Concat(s, objects) {
		if i, ok := places[keyOf(obj)]; ok {
			all[i] = obj
		} else {
			places[keyOf(obj)], all = len(all), append(all, obj)
		}
	}
	return all.But()
}

// Without drops the objects of a kind.
func (s Scene) Without(kind kube.Kind) Scene {
	return slices.DeleteFunc(s.But(), func(obj kube.Object) bool { return kube.KindOf(obj).Is(kind) })
}

// Under adds a chain of owners above the first object, the nearest first. Their templates,
// selectors and statuses are made to agree with it.
func (s Scene) Under(owners ...kube.Object) Scene {
	s, chain := s.But(), Scene(owners).But()
	var template corev1.PodTemplateSpec
	if pod, ok := s[0].(*corev1.Pod); ok {
		template.Spec = *pod.Spec.DeepCopy()
		template.Spec.NodeName = ""
	}
	child := s[0]
	for _, owner := range chain {
		adopt(owner, child, template)
		child = owner
	}
	return s.With(chain...)
}

func adopt(owner, child kube.Object, template corev1.PodTemplateSpec) {
	child.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, kube.KindOf(owner).GVK())})
	switch owner := owner.(type) {
	case *batchv1.Job:
		owner.Spec.Template = template
		child.SetLabels(labels.Merge(child.GetLabels(), owner.Spec.Selector.MatchLabels))
		if pod, ok := child.(*corev1.Pod); ok && !kube.Finished(pod) {
			owner.Status.Active = max(owner.Status.Active, 1)
		}
	case *batchv1.CronJob:
		owner.Spec.JobTemplate.Spec.Template = template
		owner.Status.Active = append(owner.Status.Active, referenceTo(child))
	case *appsv1.Deployment:
		owner.Spec.Template = template
	case *appsv1.StatefulSet:
		owner.Spec.Template = template
		revision := labels.Set{appsv1.StatefulSetRevisionLabel: owner.Status.CurrentRevision}
		child.SetLabels(labels.Merge(labels.Merge(revision, child.GetLabels()), owner.Spec.Selector.MatchLabels))
	}
}

func referenceTo(obj kube.Object) corev1.ObjectReference {
	apiVersion, kind := kube.KindOf(obj).GVK().ToAPIVersionAndKind()
	return corev1.ObjectReference{APIVersion: apiVersion, Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
}
