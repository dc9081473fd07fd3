package facts

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Siblings sums up the unfinished pods of one Job or StatefulSet. It is computed once for all of them.
type Siblings struct {
	All []*corev1.Pod
	// Troubled are those whose status alone shows a cause.
	Troubled []*corev1.Pod
	// Working are those that run work, or whose work is done and not yet counted.
	Working []*corev1.Pod
	// Protected are those whose own marks forbid an action.
	Protected []*corev1.Pod
	// Starting are on a node and show no cause. Sandboxed are those of them whose volumes are mounted.
	Starting, Sandboxed []*corev1.Pod
	// NotStarted have never run a container. Those of the JobSet's other Jobs are among them.
	NotStarted []*corev1.Pod
	// Unscheduled have no node, and may yet get one. Young were created so lately that their status says little.
	Unscheduled []*corev1.Pod
	Young       []*corev1.Pod
	// Remedied are the Job's Failed pods that unstick failed.
	Remedied []*corev1.Pod
	// NewestSucceeded is when the newest Succeeded pod was created. It is read only if the Job has failed pods.
	NewestSucceeded time.Time
	// Ending are being failed or deleted.
	Ending []*corev1.Pod
	// Busy is a pod that works, or may be about to, in what the same remedy could end:
	// another Job of the JobSet, or a later worker of the same Airflow task.
	Busy *corev1.Pod
	// Err is why the list could not be read.
	Err error
}

// Other returns the first of some pods that is not the subject, or nil.
func (s *Subject) Other(pods []*corev1.Pod) *corev1.Pod {
	for _, pod := range pods {
		if pod.UID != s.Object.GetUID() {
			return pod
		}
	}
	return nil
}
