package facts

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// AwaitsUpdate reports whether a StatefulSet would make this pod again from a newer template.
func AwaitsUpdate(set *appsv1.StatefulSet, pod *corev1.Pod) bool {
	revision, ordinal := pod.Labels[appsv1.StatefulSetRevisionLabel], Ordinal(pod)-FirstOrdinal(set)
	// Without a partition, the controller keeps the old revision for as many pods as still have it.
	firstUpdated := set.Status.CurrentReplicas - 1
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		firstUpdated = ptr.Deref(rolling.Partition, 0)
	}
	return set.DeletionTimestamp == nil && set.Status.ObservedGeneration == set.Generation &&
		set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType &&
		revision != "" && set.Status.UpdateRevision != "" && revision != set.Status.UpdateRevision &&
		ordinal >= max(firstUpdated, 0) && ordinal < ptr.Deref(set.Spec.Replicas, 1)
}

// FirstOrdinal returns the number of a StatefulSet's first pod.
func FirstOrdinal(set *appsv1.StatefulSet) int32 {
	return ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
}

// Ordinal returns the number of a StatefulSet's pod, or -1.
func Ordinal(pod *corev1.Pod) int32 {
	ordinal, err := strconv.ParseInt(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:], 10, 32)
	if err != nil {
		return -1
	}
	return int32(ordinal)
}
