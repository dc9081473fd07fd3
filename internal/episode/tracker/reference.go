package tracker

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// pileKind stands for the Failed pods of a workload, which are no one object.
const pileKind = "Pods"

func objectOf(v *analyzer.Verdict) episode.Reference {
	if v.Subject.FailedPods != nil {
		return episode.Reference{Kind: pileKind, Name: v.Finding.Name, UID: v.Finding.UID}
	}
	return referenceTo(v.Subject.Object, "")
}

func ownerOf(v *analyzer.Verdict) episode.Reference {
	for _, owner := range slices.Backward(v.Subject.Owners) {
		if owner.Object != nil {
			return referenceTo(owner.Object, owner.Type.Resource)
		}
	}
	return referenceTo(v.Subject.Object, "")
}

// referenceTo needs the resource only of a kind that no analyzer declares.
func referenceTo(obj kube.Object, resource string) episode.Reference {
	kind := kube.KindOf(obj)
	if known, ok := registry.Kinds().Lookup(kind.GroupKind()); ok {
		resource = known.Resource
	}
	return episode.Reference{
		APIVersion: kind.GVK().GroupVersion().String(), Kind: kind.Name, Resource: resource,
		Name: obj.GetName(), UID: obj.GetUID(), Generation: obj.GetGeneration(), Digest: digestOf(obj),
	}
}

// digestOf hashes what a person would edit to fix a workload. It leaves out the number of replicas, which autoscalers change.
func digestOf(obj kube.Object) string {
	if pod, ok := obj.(*corev1.Pod); ok {
		var images []string
		for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			images = append(images, container.Image)
		}
		return finding.Digest(images...)
	}
	template := facts.TemplateOf(obj)
	if template == nil {
		return ""
	}
	// Not its annotations, which a rollout restart changes. What the API server sent always marshals.
	spec, _ := json.Marshal(template.Spec)
	return finding.Digest(string(spec))
}

// edited reports whether an object's spec differs from what it was. A template's hash alone would
// not do, as an upgrade of Kubernetes can fill in new defaults.
func edited(was episode.Reference, obj kube.Object) bool {
	_, isPod := obj.(*corev1.Pod) // Before Kubernetes 1.33 a pod has no generation.
	return digestOf(obj) != was.Digest && (isPod || obj.GetGeneration() != was.Generation)
}
