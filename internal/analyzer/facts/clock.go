package facts

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
)

// clockTolerance is the gap between two clocks that ordinary delay explains.
const clockTolerance = 5 * time.Second

// NodeTime moves a time that the pod's kubelet wrote onto the API server's clock.
// It never moves one earlier, so a wrong clock can lengthen a grace but not shorten it.
func (s *Subject) NodeTime(t metav1.Time) time.Time {
	if t.IsZero() {
		return time.Time{}
	}
	return Latest(t.Add(s.nodeLag), s.Pod.CreationTimestamp.Time)
}

// StatusTime is NodeTime for what no Event accompanies, such as a container's exit. The clock may
// have gone wrong just before it, so it counts from the API server's last write of the status.
func (s *Subject) StatusTime(t metav1.Time) time.Time {
	at := s.NodeTime(t)
	if written := writtenAt(s.Pod, "status"); !at.IsZero() && written.Sub(at) > clockTolerance {
		return written
	}
	return at
}

// StatusWrittenAt returns when the kubelet last changed the pod's status, or zero where that is not kept.
func (s *Subject) StatusWrittenAt() time.Time { return writtenAt(s.Pod, "status") }

// StatusChangedAt returns when a container last started or ended, or a condition last changed.
func (s *Subject) StatusChangedAt() time.Time {
	return s.NodeTime(metav1.NewTime(newestTimestamp(s.Pod)))
}

// nodeLag estimates how far the node's clock is behind, erring high.
func nodeLag(pod *corev1.Pod, events []Event) time.Duration {
	var lag time.Duration
	// No kubelet takes a pod before it is bound.
	if bound := boundAt(pod); pod.Status.StartTime != nil && !bound.IsZero() {
		lag = bound.Sub(pod.Status.StartTime.Time)
	}
	for _, event := range slices.Backward(events) {
		if event.Source == "kubelet" {
			lag = max(lag, event.lag)
			break
		}
	}
	if lag <= clockTolerance {
		return 0
	}
	return lag
}

func boundAt(pod *corev1.Pod) time.Time {
	if scheduled := Condition(pod, corev1.PodScheduled); scheduled.Status == corev1.ConditionTrue {
		return Latest(scheduled.LastTransitionTime.Time, pod.CreationTimestamp.Time)
	}
	return pod.CreationTimestamp.Time
}

// newestTimestamp returns the latest time that the kubelet put in a pod's status.
func newestTimestamp(pod *corev1.Pod) time.Time {
	var newest time.Time
	for _, condition := range pod.Status.Conditions {
		switch condition.Type {
		case corev1.PodReady, corev1.ContainersReady, corev1.PodInitialized, corev1.PodReadyToStartContainers:
			newest = Latest(newest, condition.LastTransitionTime.Time)
		}
	}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch state := status.State; {
		case state.Running != nil:
			newest = Latest(newest, state.Running.StartedAt.Time)
		case state.Terminated != nil:
			newest = Latest(newest, state.Terminated.FinishedAt.Time)
		}
	}
	return newest
}

// writtenAt returns when the API server last took a change to an object or one of its
// subresources from the kubelet, or from its only writer. It is zero where that is not kept.
func writtenAt(obj kube.Object, subresource string) time.Time {
	var times []time.Time
	for _, entry := range obj.GetManagedFields() {
		if entry.Subresource != subresource || entry.Time == nil || entry.Manager == kube.Component {
			continue
		}
		if entry.Manager == "kubelet" {
			return entry.Time.Time
		}
		times = append(times, entry.Time.Time)
	}
	if len(times) == 1 {
		return times[0]
	}
	return time.Time{}
}

// ChangedAt returns when anyone but unstick last changed an object or one of its subresources,
// or zero where that is not kept.
func ChangedAt(obj kube.Object, subresource string) time.Time {
	var changed time.Time
	for _, entry := range obj.GetManagedFields() {
		if entry.Subresource == subresource && entry.Time != nil && entry.Manager != kube.Component {
			changed = Latest(changed, entry.Time.Time)
		}
	}
	return changed
}
