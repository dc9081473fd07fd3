// Package kube reads Kubernetes objects through one small interface, from the API
// server or from memory. Every read answers found, absent or unknown.
package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

var (
	// ErrAbsent is the only proof that an object does not exist. Any other error means unknown.
	ErrAbsent = errors.New("does not exist")
	// ErrOmitted is how a file says unknown. A list that returns it also returns what the file has.
	ErrOmitted = errors.New("is not in the input")
)

// FromText is the annotation on an object that was pieced together from kubectl's tables or
// descriptions. Its value says what that text does not show. No action is planned on one.
const FromText = "unstick/from-text"

// EventsAlone starts FromText's value on an object that is known only from its Events, and whose counts are unknown.
const EventsAlone = "Events alone"

// UsedBy is the annotation on a described claim that lists the pods that kubectl found to use it.
const UsedBy = "unstick/used-by"

// Reader is where the pipeline gets its facts, and the time to evaluate them at.
type Reader interface {
	Get(ctx context.Context, kind Kind, namespace, name string) (Object, error)
	List(ctx context.Context, kind Kind, query Query) ([]Object, error)
	Now() time.Time
}

// Pager is a Reader whose lists can be read a page at a time.
type Pager interface {
	// Page passes on the objects of the page that a token names, or of the first, and returns the token of the next.
	// After the last that is empty. If the token has expired, the error comes with the one that the server offers instead.
	Page(ctx context.Context, kind Kind, query Query, token string, each func(Object)) (next string, err error)
}

// LogReader reads what only a live cluster has.
type LogReader interface {
	// Logs returns the last lines of a container's current or previous run.
	Logs(ctx context.Context, namespace, pod, container string, previous bool, lines int) (string, error)
}

// Client is a Reader of a live cluster, which can also be written to.
// Its errors wrap those of the API server.
type Client interface {
	Reader
	LogReader
	Create(ctx context.Context, obj Object) error
	// Put replaces an object at its resourceVersion. A Lease without one is created.
	// On success a Lease has the new resourceVersion.
	Put(ctx context.Context, obj Object) error
	// Patch applies a strategic merge patch, provided that obj is still as it was read.
	Patch(ctx context.Context, obj Object, subresource string, patch Patch) (Object, error)
	// Delete removes obj, provided that it is still as it was read.
	Delete(ctx context.Context, obj Object) error
}

// Query narrows a list. Its zero value asks for everything.
type Query struct {
	// Namespace is empty for all of them, and for a kind that has none.
	Namespace string
	Labels    labels.Selector
	// Owner keeps the objects that have this direct owner.
	Owner types.UID
	// About keeps the Events about this object.
	About types.UID
	// Unfinished keeps the pods that have neither succeeded nor failed.
	Unfinished bool
	// Node keeps the pods that are bound to this node.
	Node string
	// Troubled allows the answer to leave out the pods that are healthy or have succeeded. A sweep holds all others.
	Troubled bool
	// OwnerSelector is the selector of Owner. It only spares the API server some work; the owner's UID decides.
	OwnerSelector *metav1.LabelSelector
	// Keep, if set, drops objects as they arrive, so that a long list need not fit in memory.
	Keep func(Object) bool

	// notRunning keeps the pods that neither run nor have succeeded.
	notRunning bool
	// byStatus means that Keep does not read a pod's spec, so that only those that it keeps need theirs decoded.
	byStatus bool
}

func (q Query) matches(obj Object) bool {
	if q.Labels != nil && !q.Labels.Matches(labels.Set(obj.GetLabels())) {
		return false
	}
	if q.Owner != "" {
		if owner := OwnerOf(obj); owner == nil || owner.UID != q.Owner {
			return false
		}
	}
	if event, ok := obj.(*corev1.Event); ok && q.About != "" && event.InvolvedObject.UID != q.About {
		return false
	}
	if pod, ok := obj.(*corev1.Pod); ok && !q.matchesPod(pod) {
		return false
	}
	return q.Keep == nil || q.Keep(obj)
}

func (q Query) matchesPod(pod *corev1.Pod) bool {
	if q.Unfinished && Finished(pod) || q.notRunning && RunningOrSucceeded(pod) {
		return false
	}
	return q.Node == "" || pod.Spec.NodeName == q.Node
}

// Get reads one object as its Go type.
func Get[T Object](ctx context.Context, r Reader, kind Kind, namespace, name string) (T, error) {
	obj, err := r.Get(ctx, kind, namespace, name)
	typed, ok := obj.(T)
	if err == nil && !ok {
		err = fmt.Errorf("%s %q came as %T", kind.Name, name, obj)
	}
	return typed, err
}

// List reads objects as their Go type.
func List[T Object](ctx context.Context, r Reader, kind Kind, query Query) ([]T, error) {
	objects, err := r.List(ctx, kind, query)
	list := make([]T, 0, len(objects))
	for _, obj := range objects {
		if typed, ok := obj.(T); ok {
			list = append(list, typed)
		}
	}
	return list, err
}

// Unreadable reports whether a read went wrong, as opposed to finding nothing or being left out of a file.
func Unreadable(err error) bool {
	return err != nil && !errors.Is(err, ErrAbsent) && !errors.Is(err, ErrOmitted)
}

// OwnerOf returns the object's controller, or else its first owner, or nil.
func OwnerOf(obj metav1.Object) *metav1.OwnerReference {
	if controller := metav1.GetControllerOfNoCopy(obj); controller != nil {
		return controller
	}
	if owners := obj.GetOwnerReferences(); len(owners) > 0 {
		return &owners[0]
	}
	return nil
}

// Finished reports whether a pod has succeeded or failed.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// RunningOrSucceeded reports whether a pod is in one of the phases that Query.notRunning leaves out.
func RunningOrSucceeded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning || pod.Status.Phase == corev1.PodSucceeded
}
