package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// largePodFields are dropped from a pod, but for what a Need names. Other kinds are too few to matter.
func largePodFields() []string {
	status := []string{"volumeMounts", "resources", "user", "allocatedResources"}
	return slices.Concat(
		Under("spec", "tolerations", "affinity", "containers", "initContainers"),
		Under("status.containerStatuses", status...), Under("status.initContainerStatuses", status...),
	)
}

// Trim drops, in place, the large fields that no Need names, so that a large namespace fits in little
// memory. It is safe because nothing read here is ever written back whole, but for the Lease.
func (r *Registry) Trim(obj Object) Object {
	if KindOf(obj) == Leases {
		return obj
	}
	// Who wrote when stays: it is the API server's word against a node's clock.
	if managed := obj.GetManagedFields(); len(managed) > 0 {
		for i := range managed {
			managed[i].FieldsV1 = nil
		}
		obj.SetManagedFields(managed)
	}
	if annotations := obj.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		obj.SetAnnotations(annotations)
	}
	if pod, ok := obj.(*corev1.Pod); ok {
		r.podMask.Apply(pod)
		// Only a claim outlives the pod that mounts it. A Need keeps the others by naming them all.
		if Finished(pod) && !slices.Contains(r.Need(Pods).Fields, "spec.volumes") {
			pod.Spec.Volumes = claimVolumes(pod)
		}
	}
	return obj
}

func claimVolumes(pod *corev1.Pod) (claims []corev1.Volume) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims = append(claims, volume)
		}
	}
	return claims
}
