package reconciletest

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

// BackoffLimit sets a Job's backoffLimit.
func BackoffLimit(n int32) func(*batchv1.Job) {
	return func(job *batchv1.Job) { job.Spec.BackoffLimit = &n }
}

// OnPods makes a change to a scene's pods, whose phase and conditions follow it.
func OnPods(changes ...ct.PodChange) ct.Edit {
	return ct.Each(func(pod *corev1.Pod) { ct.Update(pod, changes...) })
}

// Annotated sets an annotation on a scene's objects of one kind.
func Annotated(kind, key, value string) ct.Edit {
	return func(obj kube.Object) {
		if kube.KindOf(obj).Name == kind {
			obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{key: value}))
		}
	}
}

// Labelled sets a label on a scene's objects of one kind.
func Labelled(kind, key, value string) ct.Edit {
	return func(obj kube.Object) {
		if kube.KindOf(obj).Name == kind {
			obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{key: value}))
		}
	}
}

// Deleted marks a scene's objects of one kind as on their way out.
func Deleted(kind string, deadline time.Duration) ct.Edit {
	return func(obj kube.Object) {
		if kube.KindOf(obj).Name == kind {
			obj.SetDeletionTimestamp(new(ct.Ago(deadline)))
		}
	}
}

// SilentFor makes Kubernetes stop repeating a scene's Events some time ago.
func SilentFor(d time.Duration) ct.Edit {
	return ct.Each(func(e *corev1.Event) {
		if e.LastTimestamp.After(ct.Ago(d).Time) {
			e.LastTimestamp = ct.Ago(d)
		}
	})
}
