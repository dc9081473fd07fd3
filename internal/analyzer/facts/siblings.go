package facts

import (
	"sort"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Siblings sums up the unfinished pods of one Job or StatefulSet. It is computed once for all of them.
type Siblings struct {
	All []*corev1.Pod
	// Troubled are those whose status alone shows a cause.
	Troubled []*corev1.Pod
	// Working are those that run work, or whose work is done and not yet counted.
	Working []*corev1.Pod
	// Protected are those whose own labels or annotations forbid an action.
	Protected []*corev1.Pod
	// Starting are on a node and show no cause. Sandboxed are those of them whose volumes are mounted.
	Starting, Sandboxed []*corev1.Pod
	// NotStarted have never run a container. The first such pod of the JobSet's other Jobs is among them.
	NotStarted []*corev1.Pod
	// Unscheduled have no node, and may yet get one. Young were created so lately that their status says little.
	Unscheduled []*corev1.Pod
	Young       []*corev1.Pod
	// Unready are not Ready, or are being deleted.
	Unready []*corev1.Pod
	// NewestSucceeded is when the newest Succeeded pod was created. It is read only if the Job has failed pods.
	NewestSucceeded time.Time
	// Ending are being failed or deleted.
	Ending []*corev1.Pod
	// Busy is a pod that works, or may be about to, in what the same remedy could end:
	// another Job of the JobSet, or a later worker of the same Airflow task.
	Busy *corev1.Pod
	// Err is why the list could not be read.
	Err error

	// remedied holds the Job's Failed pods that unstick failed, by completion index.
	remedied map[string][]remediedPod
	// newerStarting are those of Starting that are newer than all before them.
	newerStarting []*corev1.Pod
	notEnding     map[types.UID]bool
}

type remediedPod struct {
	*corev1.Pod
	actedAt time.Time
}

// AddRemedied notes a Failed pod that unstick failed.
func (s *Siblings) AddRemedied(pod *corev1.Pod) {
	if s.remedied == nil {
		s.remedied = map[string][]remediedPod{}
	}
	index := CompletionIndex(pod)
	s.remedied[index] = append(s.remedied[index], remediedPod{pod, ActedAt(pod)})
}

// Index must be called once the lists are filled. It spares each of thousands of pods a search of them.
func (s *Siblings) Index() {
	var newest time.Time
	for _, pod := range s.Starting {
		if pod.CreationTimestamp.After(newest) {
			newest, s.newerStarting = pod.CreationTimestamp.Time, append(s.newerStarting, pod)
		}
	}
	s.notEnding = make(map[types.UID]bool, len(s.All))
	for _, pod := range s.All {
		s.notEnding[pod.UID] = true
	}
	for _, pod := range s.Ending {
		delete(s.notEnding, pod.UID)
	}
}

// StartingAfter returns the first of Starting that was created after a time, or nil.
func (s *Siblings) StartingAfter(at time.Time) *corev1.Pod {
	pods := s.newerStarting
	if i := sort.Search(len(pods), func(i int) bool { return pods[i].CreationTimestamp.After(at) }); i < len(pods) {
		return pods[i]
	}
	return nil
}

// NotEnding reports whether a pod is among All and not among Ending.
func (s *Siblings) NotEnding(uid types.UID) bool { return s.notEnding[uid] }

// Other returns the first of some pods that is not the subject, or nil.
func (s *Subject) Other(pods []*corev1.Pod) *corev1.Pod {
	for _, pod := range pods {
		if pod.UID != s.Object.GetUID() {
			return pod
		}
	}
	return nil
}
