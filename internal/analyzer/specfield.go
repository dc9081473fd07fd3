package analyzer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// SpecField names a part of a pod's spec. The zero value names none.
type SpecField struct {
	Part SpecPart
	// Name is that of the container or the volume.
	Name string
}

// SpecPart is a sort of SpecField.
type SpecPart int

// The parts of a pod's spec that a cause can name.
const (
	NoField SpecPart = iota
	ImageField
	VolumeField
	PlacementField
)

// Of returns a spec that holds only this field of another.
func (f SpecField) Of(spec *corev1.PodSpec) corev1.PodSpec {
	switch f.Part {
	case ImageField:
		return imageOf(spec, f.Name)
	case VolumeField:
		return volumeOf(spec, f.Name)
	case PlacementField:
		return placementOf(spec)
	default:
		return corev1.PodSpec{}
	}
}

func imageOf(spec *corev1.PodSpec, container string) corev1.PodSpec {
	field := corev1.PodSpec{ImagePullSecrets: spec.ImagePullSecrets}
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		if c.Name == container {
			field.Containers = []corev1.Container{{Image: c.Image}}
		}
	}
	return field
}

// volumeOf picks the volume of this name, or else the claims, which messages call by their PersistentVolume's name.
func volumeOf(spec *corev1.PodSpec, name string) corev1.PodSpec {
	var claims []corev1.Volume
	for _, volume := range spec.Volumes {
		if volume.Name == name {
			return corev1.PodSpec{Volumes: []corev1.Volume{volume}}
		}
		if volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil {
			claims = append(claims, volume)
		}
	}
	return corev1.PodSpec{Volumes: claims}
}

func placementOf(spec *corev1.PodSpec) corev1.PodSpec {
	placement := corev1.PodSpec{
		NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations,
		TopologySpreadConstraints: spec.TopologySpreadConstraints, SchedulerName: spec.SchedulerName, Resources: spec.Resources,
	}
	for _, c := range spec.Containers {
		placement.Containers = append(placement.Containers, corev1.Container{Resources: c.Resources})
	}
	return placement
}
