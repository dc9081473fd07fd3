package facts

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

const (
	// CrashLoopRestarts is the number of restarts from which crashes count as a loop.
	CrashLoopRestarts = 5
	// HealthyRun is the run after which the kubelet forgets a container's earlier crashes.
	HealthyRun = 10 * time.Minute
)

// HealthyOrFinished reports whether no cause could apply to a pod, so that nothing more need be read:
// it has finished, or it is Ready and all of its containers are running.
func HealthyOrFinished(pod *corev1.Pod) bool {
	switch {
	case pod.DeletionTimestamp != nil:
		return false
	case kube.Finished(pod):
		return pod.Status.Phase == corev1.PodSucceeded || pod.Annotations[wellknown.ActedAt] == ""
	case pod.Status.Phase != corev1.PodRunning || !Ready(pod):
		return false
	}
	steady := func(status corev1.ContainerStatus) bool {
		return status.State.Running != nil && (status.RestartCount < CrashLoopRestarts || status.Ready)
	}
	for _, status := range pod.Status.InitContainerStatuses {
		if ended := status.State.Terminated; !steady(status) && (ended == nil || ended.ExitCode != 0) {
			return false
		}
	}
	return !slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return !steady(status) })
}

// RestartedOften reports whether a pod may be in a crash loop, even if it is Ready for the moment.
func RestartedOften(pod *corev1.Pod) bool {
	often := func(status corev1.ContainerStatus) bool { return status.RestartCount >= CrashLoopRestarts }
	return !kube.Finished(pod) &&
		(slices.ContainsFunc(pod.Status.ContainerStatuses, often) || slices.ContainsFunc(pod.Status.InitContainerStatuses, often))
}

// Ready reports whether a pod is Ready.
func Ready(pod *corev1.Pod) bool {
	if condition := Condition(pod, corev1.PodReady); condition.Status != "" {
		return condition.Status == corev1.ConditionTrue
	}
	// A pasted table has no conditions.
	return pod.Status.Phase == corev1.PodRunning &&
		!slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool { return !status.Ready })
}

// OrdinaryWait reports whether a container's reason for waiting is part of every start.
func OrdinaryWait(reason string) bool {
	return reason == "" || reason == "ContainerCreating" || reason == "PodInitializing"
}

// Condition returns a pod's condition, or an empty one.
func Condition(pod *corev1.Pod, name corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == name {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// Failing reports whether unstick has set a pod's deadline, which the kubelet is about to enforce.
func Failing(pod *corev1.Pod) bool {
	deadline := pod.Spec.ActiveDeadlineSeconds
	return pod.Annotations[wellknown.ActedAt] != "" && deadline != nil && *deadline == 1
}

// OnNode reports whether a kubelet has the pod. A pasted table may show that only by the status.
func (s *Subject) OnNode() bool {
	return s.Pod.Spec.NodeName != "" || slices.ContainsFunc(s.Containers, func(c Container) bool { return c.Waiting() != "" || c.Started() })
}

// Started reports whether any of the pod's containers has ever run.
func (s *Subject) Started() bool {
	return slices.ContainsFunc(s.Containers, func(c Container) bool { return c.Started() })
}

// PlacedAt is when the pod came to its node.
func (s *Subject) PlacedAt() time.Time {
	placed := boundAt(s.Pod)
	if s.Pod.Status.StartTime != nil {
		placed = Latest(placed, s.NodeTime(*s.Pod.Status.StartTime))
	}
	return placed
}

// ReachedAt is when the kubelet first had nothing left to do before starting a container.
func (s *Subject) ReachedAt(c *Container) time.Time {
	reached := s.PlacedAt()
	for _, name := range []corev1.PodConditionType{corev1.PodInitialized, corev1.PodReadyToStartContainers} {
		if condition := Condition(s.Pod, name); condition.Status == corev1.ConditionTrue {
			reached = Latest(reached, s.NodeTime(condition.LastTransitionTime))
		}
	}
	for i := range s.Containers {
		earlier := &s.Containers[i]
		if ended := earlier.Status.State.Terminated; earlier.Init && earlier != c && ended != nil {
			reached = Latest(reached, s.NodeTime(ended.FinishedAt))
		}
	}
	return reached
}

// ActedAt returns when unstick acted on a pod or a Job, or zero.
func ActedAt(obj kube.Object) time.Time {
	at, _ := time.Parse(time.RFC3339, obj.GetAnnotations()[wellknown.ActedAt])
	return at
}

// EndedAt returns when a finished pod ended, on the API server's clock and erring late.
func EndedAt(pod *corev1.Pod) time.Time {
	if written := ChangedAt(pod, "status"); !written.IsZero() {
		return written
	}
	return Latest(newestTimestamp(pod).Add(nodeLag(pod, nil)), pod.CreationTimestamp.Time, ActedAt(pod))
}

// ByEnd orders finished pods by when they ended.
func ByEnd(a, b *corev1.Pod) int { return EndedAt(a).Compare(EndedAt(b)) }

// FirstFailure returns the first container that has ended with an error, and how. The exit is nil if none has.
func FirstFailure(pod *corev1.Pod) (container string, exit *corev1.ContainerStateTerminated) {
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		for _, status := range statuses {
			if exit := status.State.Terminated; exit != nil && exit.ExitCode != 0 {
				return status.Name, exit
			}
		}
	}
	return "", nil
}

// MountsClaim reports whether a pod has a volume of this PersistentVolumeClaim.
func MountsClaim(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
		return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == name
	})
}
