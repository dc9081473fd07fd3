package claims

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/kube"
)

// selectedNode is set by the scheduler on a claim whose first consumer it has placed.
const selectedNode = "volume.kubernetes.io/selected-node"

// class is what is known of a claim's StorageClass. The object is nil if it is absent or was not read.
type class struct {
	name   string
	object *storagev1.StorageClass
	absent bool
}

// readClass lists the classes, which costs a sweep one request however many there are.
// The claim's Events say much the same, so a failed list is not reported.
func readClass(ctx context.Context, scope *analyzer.Scope, claim *corev1.PersistentVolumeClaim) class {
	c := class{name: cmp.Or(claim.Annotations[corev1.BetaStorageClassAnnotation], ptr.Deref(claim.Spec.StorageClassName, ""))}
	if c.name == "" {
		return c
	}
	all, err := kube.List[*storagev1.StorageClass](ctx, scope.Reader, storageClasses, kube.Query{})
	for _, listed := range all {
		if listed.Name == c.name {
			c.object = listed
		}
	}
	c.absent = c.object == nil && err == nil
	return c
}

func (c class) waitsForConsumer(claim *corev1.PersistentVolumeClaim) bool {
	delayed := c.object != nil && ptr.Deref(c.object.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
	return delayed && claim.Spec.VolumeName == "" && claim.Annotations[selectedNode] == ""
}
