package owners

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
)

// Needs declares the annotations by which owners are recognised, and the custom kinds in their chains.
func Needs() []kube.Need {
	annotations := []string{corev1.MirrorPodAnnotationKey, "job.runner.gitlab.com/id"}
	var needs []kube.Need
	for _, owner := range Table {
		if main := owner.OwnerProfile.MainAnnotation; main != "" {
			annotations = append(annotations, main)
		}
		for _, kind := range owner.Kinds {
			kind.MetadataOnly = true
			needs = append(needs, kube.Need{Kind: kind, Info: kube.KindInfo{Custom: true}, Verbs: []string{"get", "list"}})
		}
	}
	return append(needs, kube.Need{Kind: kube.Pods, Annotations: annotations})
}
