package input

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubelabels "k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/kube"
)

// unknownExitCode stands for a failure whose code a table does not show. Zero would mean success.
const unknownExitCode = -1

var (
	likePodRow = pattern(`^(?:\S+\s+){1,3}\d+/\d*(?:\s{2,}|\s[A-Z]|$)`)
	initStep   = pattern(`^(\d{1,2})/(\d{1,2})$`)
	exitStatus = pattern(`^(ExitCode|Signal):(\d{1,9})$`)
)

// What STATUS can say, besides a phase or the reason for which a container waits.
var (
	endings    = []string{"Completed", "Error", "OOMKilled", "StartError", "ContainerCannotRun", "ContainerStatusUnknown"}
	podEndings = []string{
		"Evicted", "DeadlineExceeded", "NodeAffinity", "NodePorts", "UnexpectedAdmissionError", "TopologyAffinityError",
		"Shutdown", "NodeShutdown", "Terminated", "Preempting", "SysctlForbidden", "AppArmor",
	}
)

func (f *file) readPodRow(t *table, line textLine) error {
	r, ok := t.parse(line.text)
	if !ok {
		if likePodRow().MatchString(line.text) {
			return errorAt(line.number, "this row of the table of pods is cut short or damaged")
		}
		return nil
	}
	pod := &corev1.Pod{}
	pod.SetGroupVersionKind(kube.Pods.GVK())
	pod.Name = r.get("NAME")[strings.Index(r.get("NAME"), "/")+1:]
	if pod.Name == "" {
		return errorAt(line.number, "this row of the table of pods has no name")
	}
	pod.Namespace = cmp.Or(r.get("NAMESPACE"), f.opts.Namespace, f.promptNamespace)
	pod.Spec.NodeName = shown(r.get("NODE"))
	pod.Status.PodIP = shown(r.get("IP"))
	if set, err := kubelabels.ConvertSelectorToLabelsMap(shown(r.get("LABELS"))); err == nil && len(set) > 0 {
		pod.Labels = set
	}
	markAsText(pod, podTableLacks)

	s := &partialObject{object: pod, source: fromTable, created: parseAge(r.get("AGE")), gone: r.get("EVENT") == "DELETED"}
	ready, total, _ := strings.Cut(r.get("READY"), "/")
	restarts, ago, _ := strings.Cut(r.get("RESTARTS"), " ")
	listedPod{s, pod, int(count(ready)), count(restarts), parseAge(ago)}.fill(r.get("STATUS"), int(count(total)))
	f.partials = append(f.partials, s)
	f.found()
	return nil
}

// listedPod works back from a row to the status that kubectl summed up in it.
type listedPod struct {
	partial     *partialObject
	pod         *corev1.Pod
	ready       int
	restarts    int32
	lastRestart age
}

func (l listedPod) fill(summary string, containers int) {
	pod := l.pod
	pod.Spec.Containers = make([]corev1.Container, max(containers, 1))
	if phase, ok := canonical(summary, phases...); ok {
		summary = phase
	}
	step, initialising := strings.CutPrefix(summary, "Init:")
	switch {
	case initialising:
		l.fillInit(step)
	case summary == "Pending", summary == "Succeeded", summary == "Failed", summary == "Unknown":
		pod.Status.Phase = corev1.PodPhase(summary)
	case summary == "NodeLost":
		pod.Status.Phase, pod.Status.Reason = corev1.PodUnknown, summary
	case summary == corev1.PodReasonSchedulingGated:
		pod.Status.Phase = corev1.PodPending
		pod.Spec.SchedulingGates = []corev1.PodSchedulingGate{{}}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: summary}}
	case slices.Contains(podEndings, summary), strings.HasPrefix(summary, "OutOf"):
		pod.Status.Phase, pod.Status.Reason = corev1.PodFailed, summary
	default:
		l.fillContainers(summary)
	}
}

func (l listedPod) fillInit(step string) {
	pod := l.pod
	pod.Status.Phase = corev1.PodPending
	pod.Status.ContainerStatuses = make([]corev1.ContainerStatus, len(pod.Spec.Containers))
	for i := range pod.Status.ContainerStatuses {
		pod.Status.ContainerStatuses[i].State = stateFor("PodInitializing")
	}
	// "Init:1/3" does not say whether the second runs or waits, so its state stays empty.
	statuses, current := make([]corev1.ContainerStatus, 1), 0
	if match := initStep().FindStringSubmatch(step); match != nil {
		current = int(count(match[1]))
		statuses = make([]corev1.ContainerStatus, max(int(count(match[2])), current+1))
		for i := range statuses {
			if i < current {
				statuses[i].State, statuses[i].Ready = stateFor("Completed"), true
			} else if i > current {
				statuses[i].State = stateFor("PodInitializing")
			}
		}
	} else if statuses[0].State = stateFor(step); statuses[0].State.Terminated != nil && l.restarts == 0 {
		pod.Status.Phase = corev1.PodFailed
	}
	l.addRestarts(&statuses[current])
	pod.Spec.InitContainers, pod.Status.InitContainerStatuses = make([]corev1.Container, len(statuses)), statuses
}

// fillContainers gives the summary to the first container that is not ready.
func (l listedPod) fillContainers(summary string) {
	pod := l.pod
	statuses := make([]corev1.ContainerStatus, len(pod.Spec.Containers))
	pod.Status.ContainerStatuses = statuses
	for i := range statuses {
		switch {
		case i >= len(statuses)-l.ready:
			statuses[i].State, statuses[i].Ready = stateFor("Running"), true
		case summary == "Terminating":
		case i == 0, summary == "ContainerCreating", summary == "PodInitializing", summary == "Running":
			statuses[i].State = stateFor(summary)
		}
	}
	l.addRestarts(&statuses[0])

	ended := statuses[0].State.Terminated
	switch {
	case summary == "Terminating":
		pod.DeletionTimestamp = &metav1.Time{}
		l.partial.dates = append(l.partial.dates, date{pod.DeletionTimestamp, age{step: time.Second}})
		if l.ready > 0 {
			pod.Status.Phase = corev1.PodRunning
		}
	case summary == "Completed" && l.ready == 0:
		pod.Status.Phase = corev1.PodSucceeded
	case ended != nil && ended.ExitCode != 0 && l.ready == 0 && l.restarts == 0:
		pod.Status.Phase = corev1.PodFailed
	case statuses[0].State.Waiting != nil && l.restarts == 0 && summary != "CrashLoopBackOff":
		pod.Status.Phase = corev1.PodPending
	default:
		pod.Status.Phase = corev1.PodRunning
	}
}

func (l listedPod) addRestarts(status *corev1.ContainerStatus) {
	status.RestartCount = l.restarts
	if l.lastRestart.known() {
		ended := &corev1.ContainerStateTerminated{ExitCode: unknownExitCode}
		status.LastTerminationState.Terminated = ended
		l.partial.dates = append(l.partial.dates, date{&ended.FinishedAt, l.lastRestart})
	}
}

// stateFor returns the state of the container that a summary speaks of.
func stateFor(summary string) corev1.ContainerState {
	ended := &corev1.ContainerStateTerminated{Reason: summary, ExitCode: unknownExitCode}
	switch match := exitStatus().FindStringSubmatch(summary); {
	case summary == "Running":
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	case summary == "Completed", summary == "NotReady":
		// kubectl says NotReady when one container has completed and another runs on.
		ended.Reason, ended.ExitCode = "Completed", 0
	case match != nil && match[1] == "Signal":
		ended.Reason, ended.Signal = "", count(match[2])
	case match != nil:
		ended.Reason, ended.ExitCode = "", count(match[2])
	case !slices.Contains(endings, summary):
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: summary}}
	}
	return corev1.ContainerState{Terminated: ended}
}
