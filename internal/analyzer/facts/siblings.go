package facts

import corev1 "k8s.io/api/core/v1"

// Siblings sums up the unfinished pods of one Job or StatefulSet. It is computed once for all of them.
type Siblings struct {
	All []*corev1.Pod
	// Troubled are those whose status alone shows a cause.
	Troubled []*corev1.Pod
	// Working are those that run work, or whose work is done and not yet counted.
	Working  []*corev1.Pod
	OptedOut []*corev1.Pod
	// Starting are on a node and show no cause. Sandboxed are those of them whose volumes are mounted.
	Starting, Sandboxed []*corev1.Pod
	// Ending are being failed or deleted.
	Ending []*corev1.Pod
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
