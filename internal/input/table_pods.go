package input

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
)

// unknownExitCode stands for a failure whose code a table does not show. Zero would mean success.
const unknownExitCode = -1

var (
	initStep   = lazy.Regexp(`^(\d{1,2})/(\d{1,2})$`)
	exitStatus = lazy.Regexp(`^(ExitCode|Signal):(\d{1,9})$`)
)

// What STATUS can say, besides a phase or the reason for which a container waits.
var (
	endings    = []string{"Completed", "Error", "OOMKilled", "StartError", "ContainerCannotRun", "ContainerStatusUnknown"}
	podEndings = []string{
		"Evicted", "DeadlineExceeded", "NodeAffinity", "NodePorts", "UnexpectedAdmissionError", "TopologyAffinityError",
		"Shutdown", "NodeShutdown", "Terminated", "Preempting", "SysctlForbidden", "AppArmor",
	}
)

var podCells = map[string]cell{
	"READY":    {expr: `\d{1,2}/\d{1,2}`},
	"STATUS":   {expr: `[A-Za-z]\S*(?: [a-z]\S*)*?`},
	"RESTARTS": {expr: `\d{1,9}(?: \(` + ageExpr + ` ago\))?`},
}

// podStatusExpr tells a row that has lost its last columns from prose.
const podStatusExpr = `Init:\S+|\w*(?:BackOff|Error)|Err\w+|Pending|Running|Completed|Terminating|ContainerCreating|PodInitializing` +
	`|InvalidImageName|OOMKilled|Evicted|NotReady`

// podTable takes the columns in any order, as custom columns and other tools print them.
func podTable(columns []string) *table {
	age := slices.Index(columns, "AGE")
	for i, column := range columns {
		if age >= 0 && i > age && !slices.Contains([]string{"IP", "NODE", "LABELS"}, column) {
			// The column of a label that a pod does not have is blank.
			columns[i] += "?"
		}
	}
	t := newTable(columns, podCells, false)
	t.printer = printerOf(kube.Pods.Name)
	return t
}

func inferListedPod(s *partialObject, pod *corev1.Pod, entries sections) {
	ready, total, _ := strings.Cut(entries.get("READY").value, "/")
	restarts, ago, _ := strings.Cut(entries.get("RESTARTS").value, " ")
	listedPod{s, pod, int(count(ready)), count(restarts), parseAge(ago)}.fill(entries.get("STATUS").value, int(count(total)))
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
		pod.DeletionTimestamp = l.partial.at(justNow)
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
