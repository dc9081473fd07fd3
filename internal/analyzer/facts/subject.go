// Package facts gathers what is known about one object. A Subject holds no client and no
// clock, so everything that is decided from it is a pure function.
package facts

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Subject is an object to evaluate and the facts around it.
type Subject struct {
	Now    time.Time
	Policy *policy.Policy

	Object kube.Object
	// InNamespace is the Namespace, where it was read. Its opt-out, mode and grace apply to everything in it.
	InNamespace kube.Object
	// Owners is the chain of owners, the nearest first.
	Owners []Owner
	// Events are those with the object's UID, the most recently repeated last.
	Events []Event

	// Pod is the object, if it is one. Its containers and profile are then set too.
	Pod          *corev1.Pod
	Containers   []Container
	OwnerProfile OwnerProfile
	// Node is read only for a pod that is overdue to go.
	Node     *corev1.Node
	NodeGone bool

	// These are the object itself or one of its owners, where that was read.
	Job         *batchv1.Job
	CronJob     *batchv1.CronJob
	StatefulSet *appsv1.StatefulSet
	Deployment  *appsv1.Deployment

	// Siblings is the unfinished pods of the Job or StatefulSet, the subject among them, where they were listed.
	Siblings Siblings
	// Related holds further objects that a remedy concerns, so that their opt-out counts too.
	Related []kube.Object
	// Group, if set, names the workload of an object that has no owner to name it.
	Group string

	// FailedPods is set when the subject is a pile, which is all the Failed pods that one workload has left behind.
	FailedPods []*corev1.Pod
	// Members holds, for a pile, one pod with its owners for each distinct owner and unstick/grace.
	Members []*Subject
	// Ownerless marks a pile of pods that nothing runs.
	Ownerless bool

	// Unreadable lists the reads that failed. They forbid any action.
	Unreadable []string
	// Omitted lists what a file leaves out.
	Omitted []string
	// NoEvents is set when a file has none for this object.
	NoEvents bool
	// FromText says what is missing because the facts were pasted as text.
	FromText string

	nodeLag time.Duration
}

// Owner is one link in the chain of owners.
type Owner struct {
	finding.Ref
	UID  types.UID
	Type kube.Kind
	// Known is false for a kind of which unstick cannot tell how it takes a failure.
	Known bool
	// Object is nil if the owner was not read.
	Object kube.Object
	// Gone means that it is deleted, or that another object now has its name.
	Gone bool
}

// OwnerProfile is what a pod's owner means for reading the pod.
type OwnerProfile struct {
	// Main names the container that does the work, where the owner fixes that.
	// MainAnnotation is the annotation that names it, where the owner sets one.
	Main, MainAnnotation string
	// Helpers are containers that the owner needs after the work has ended.
	Helpers []string
	// Supervised means that the owner stops the pod's containers itself.
	Supervised bool
	// Worker marks a pod of Airflow's Kubernetes executor.
	Worker bool
	// AwaitsMain means that the owner waits for the main container to end, and does not read the phase.
	AwaitsMain bool
}

// Ref names the object.
func (s *Subject) Ref() finding.Ref { return RefOf(s.Object) }

// RefOf names an object.
func RefOf(obj kube.Object) finding.Ref {
	return finding.Ref{Kind: kube.KindOf(obj).Name, Name: obj.GetName()}
}

// OwnerUID returns the UID of an object's direct owner, or nothing if it has none.
func OwnerUID(obj kube.Object) types.UID {
	if owner := kube.OwnerOf(obj); owner != nil {
		return owner.UID
	}
	return ""
}

// Namespace is the object's namespace.
func (s *Subject) Namespace() string { return s.Object.GetNamespace() }

// Top is the top-level owner, or the object itself.
func (s *Subject) Top() Owner {
	if len(s.Owners) > 0 {
		return s.Owners[len(s.Owners)-1]
	}
	return Owner{Ref: s.Ref(), UID: s.Object.GetUID(), Type: kube.KindOf(s.Object), Known: true, Object: s.Object}
}

// Workload returns a name that all pods and Jobs of one workload share.
func (s *Subject) Workload() string {
	return cmp.Or(s.Group, strings.ToLower(s.Top().Kind)+"/"+s.Top().Name)
}

// OwnedBy reports whether the direct owner is of this kind.
func (s *Subject) OwnedBy(kind kube.Kind) bool {
	return len(s.Owners) > 0 && s.Owners[0].Type.Is(kind)
}

// Chain yields the object and then each owner that was read. A workload that is evaluated without
// a pod is followed by its template, which carries the labels and annotations that the pod would.
func (s *Subject) Chain() iter.Seq[kube.Object] {
	return func(yield func(kube.Object) bool) {
		if !yield(s.Object) {
			return
		}
		if own := TemplateOf(s.Object); own != nil && s.FailedPods == nil {
			template := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{Kind: "PodTemplate"}}
			template.Name, template.Labels, template.Annotations = s.Object.GetName(), own.Labels, own.Annotations
			if !yield(template) {
				return
			}
		}
		for _, owner := range s.Owners {
			if owner.Object != nil && !yield(owner.Object) {
				return
			}
		}
	}
}

// Annotation returns an annotation of the object, or else of its nearest owner that has it.
func (s *Subject) Annotation(key string) string {
	for obj := range s.Chain() {
		if value := obj.GetAnnotations()[key]; value != "" {
			return value
		}
	}
	return ""
}

// Settings returns what the policy says about a cause for this object.
func (s *Subject) Settings(cause finding.Cause) policy.CauseSettings {
	if len(s.Policy.Overrides) == 0 {
		return s.Policy.Causes[cause]
	}
	return policy.For(s.Policy, cause, s.Namespace(), s.Labels())
}

// Labels returns the labels of the object and its owners as one set, in which the nearer one's value stands.
// Those that all pods of a pile share count as the pile's own.
func (s *Subject) Labels() labels.Set {
	var set labels.Set
	if len(s.FailedPods) > 0 {
		set = maps.Clone(s.FailedPods[0].Labels)
		for _, pod := range s.FailedPods {
			maps.DeleteFunc(set, func(key, value string) bool { return pod.Labels[key] != value })
		}
	}
	for obj := range s.Chain() {
		set = labels.Merge(obj.GetLabels(), set)
	}
	return set
}

// RecordError records a read that gave no answer.
func (s *Subject) RecordError(err error) {
	switch {
	case errors.Is(err, kube.ErrOmitted):
		s.Omitted = append(s.Omitted, err.Error())
	case kube.Unreadable(err):
		s.Unreadable = append(s.Unreadable, err.Error())
	}
}

// Latest returns the latest of some times.
func Latest(times ...time.Time) time.Time {
	return slices.MaxFunc(times, time.Time.Compare)
}

// Placeholder stands for an object of which no more is known than its name.
func Placeholder(kind kube.Kind, namespace, name string, uid types.UID) kube.Object {
	obj := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: uid}}
	obj.SetGroupVersionKind(kind.GVK())
	return obj
}
