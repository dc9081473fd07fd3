package kube

import (
	corev1 "k8s.io/api/core/v1"
)

// slim drops the bulk that no decision reads, so that a large namespace fits in little
// memory. It is safe because nothing read here is ever written back whole, but for the Lease.
func slim(obj Object) Object {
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
		slimPod(pod)
	}
	return obj
}

func slimPod(pod *corev1.Pod) {
	pod.Spec.Tolerations, pod.Spec.Affinity = nil, nil
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, c := range containers {
			containers[i] = corev1.Container{
				Name: c.Name, Image: c.Image, Command: c.Command, Args: c.Args, SecurityContext: c.SecurityContext,
				RestartPolicy: c.RestartPolicy, RestartPolicyRules: c.RestartPolicyRules,
			}
		}
	}
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for i := range statuses {
			statuses[i].VolumeMounts, statuses[i].Resources, statuses[i].User, statuses[i].AllocatedResources = nil, nil, nil, nil
		}
	}
	if Finished(pod) {
		// Only a claim outlives the pod that mounts it.
		var claims []corev1.Volume
		for _, volume := range pod.Spec.Volumes {
			if volume.PersistentVolumeClaim != nil {
				claims = append(claims, volume)
			}
		}
		pod.Spec.Volumes = claims
	}
}
