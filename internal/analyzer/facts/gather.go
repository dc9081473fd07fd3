package facts

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// longestChain bounds a chain of owners, which nothing stops from being a circle.
const longestChain = 8

// ReadOwners follows the object's owners for as long as their kinds are known.
// known completes a custom kind with its resource.
func (s *Subject) ReadOwners(ctx context.Context, r kube.Reader, known func(kube.Kind) (kube.Kind, bool)) {
	s.setTyped(s.Object)
	for obj := s.Object; obj != nil; obj = s.Top().Object {
		ref := kube.OwnerOf(obj)
		if ref == nil {
			return
		}
		owner := Owner{Ref: finding.Ref{Kind: ref.Kind, Name: ref.Name}, UID: ref.UID}
		kind, _ := kube.KindFor(ref.APIVersion, ref.Kind)
		owner.Type, owner.Known = known(kind)
		if owner.Known = owner.Known && len(s.Owners) < longestChain; owner.Known {
			found, err := r.Get(ctx, owner.Type, s.Namespace(), ref.Name)
			s.RecordError(err)
			owner.Gone = errors.Is(err, kube.ErrAbsent) || err == nil && found.GetUID() != ref.UID
			if err == nil && !owner.Gone {
				owner.Object = found
				s.setTyped(found)
			}
		}
		s.Owners = append(s.Owners, owner)
	}
}

// setTyped keeps a typed view of the object, or of an owner that directly runs it. A Job that is
// further up, such as the one that runs a Spark driver, does not take an executor's failure.
func (s *Subject) setTyped(obj kube.Object) {
	s.FromText = cmp.Or(s.FromText, obj.GetAnnotations()[kube.FromText])
	if slices.ContainsFunc(s.Owners, func(owner Owner) bool { return !owner.Type.Builtin() || owner.Type == kube.Pods }) {
		return
	}
	switch typed := obj.(type) {
	case *batchv1.Job:
		s.Job = cmp.Or(s.Job, typed)
	case *batchv1.CronJob:
		s.CronJob = cmp.Or(s.CronJob, typed)
	case *appsv1.StatefulSet:
		s.StatefulSet = cmp.Or(s.StatefulSet, typed)
	case *appsv1.Deployment:
		s.Deployment = cmp.Or(s.Deployment, typed)
	}
}

// Undated reports whether a time stands for an age that pasted text does not show.
func (s *Subject) Undated(since time.Time) bool { return s.FromText != "" && since.Equal(s.Now) }

// ReadEvents reads the Events that carry the object's UID.
func (s *Subject) ReadEvents(ctx context.Context, r kube.Reader) {
	var (
		raw []*corev1.Event
		err = kube.ErrOmitted
	)
	// An empty UID would ask for every Event of the namespace.
	if uid := s.Object.GetUID(); uid != "" {
		raw, err = kube.List[*corev1.Event](ctx, r, kube.Events, kube.Query{Namespace: s.Namespace(), About: uid})
	}
	switch {
	case kube.Unreadable(err):
		s.RecordError(err)
	case err != nil && len(raw) == 0:
		s.NoEvents = true
		s.Omitted = append(s.Omitted, "its Events are not in the input")
	}
	for _, event := range raw {
		s.FromText = cmp.Or(s.FromText, event.Annotations[kube.FromText])
	}
	s.Events = ReadEvents(raw)
}

// ReadNode reads the pod's node. It only adds to an explanation, so a failed read is not reported.
func (s *Subject) ReadNode(ctx context.Context, r kube.Reader) {
	node, err := kube.Get[*corev1.Node](ctx, r, kube.Nodes, "", s.Pod.Spec.NodeName)
	s.Node, s.NodeGone = node, errors.Is(err, kube.ErrAbsent)
}

// WithPod returns a copy of the subject that is about this version of the pod.
func (s *Subject) WithPod(pod *corev1.Pod, profile OwnerProfile) *Subject {
	next := *s
	next.Object, next.Pod, next.OwnerProfile = pod, pod, profile
	next.FromText = cmp.Or(s.FromText, pod.Annotations[kube.FromText])
	next.Containers = next.readContainers()
	next.nodeLag = nodeLag(pod, s.Events)
	return &next
}
