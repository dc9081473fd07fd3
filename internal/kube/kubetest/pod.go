package kubetest

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Node is the one on which pods are placed.
const Node = "node-1"

// PodChange alters a pod that is being built. One that names a container that the pod lacks adds it.
type PodChange func(*corev1.Pod)

// Pod returns a bare pod with restartPolicy Never. It came to Node when it was created, and its
// container "main" is still being created. The phase and the conditions follow the changes.
func Pod(name string, age time.Duration, changes ...PodChange) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: Meta("Pod", name, age),
		Spec:       corev1.PodSpec{NodeName: Node, RestartPolicy: corev1.RestartPolicyNever},
		Status:     corev1.PodStatus{StartTime: new(Ago(age))},
	}
	statusOf(pod, "main")
	Update(pod, changes...)
	return pod
}

// Update changes a pod that is on a node, and sets its phase and conditions as its kubelet would.
func Update(pod *corev1.Pod, changes ...PodChange) {
	for _, change := range changes {
		change(pod)
	}
	status := &pod.Status
	started := func(c corev1.ContainerStatus) bool {
		return c.State.Waiting == nil || c.LastTerminationState.Terminated != nil
	}
	sandbox := slices.ContainsFunc(slices.Concat(status.InitContainerStatuses, status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
		return started(c) || c.State.Waiting.Message != ""
	})
	initialized := true
	for i, c := range status.InitContainerStatuses {
		native := pod.Spec.InitContainers[i].RestartPolicy != nil
		initialized = initialized && (native && started(c) || c.State.Terminated != nil && c.State.Terminated.ExitCode == 0)
	}
	pending, ready, ended, failed := !initialized, true, true, false
	for _, c := range status.ContainerStatuses {
		exit := c.State.Terminated
		pending, ready = pending || !started(c), ready && c.Ready
		ended, failed = ended && exit != nil, failed || exit != nil && exit.ExitCode != 0
	}
	switch restart := pod.Spec.RestartPolicy; {
	case pending:
		status.Phase = corev1.PodPending
	case ended && failed && restart == corev1.RestartPolicyNever:
		status.Phase = corev1.PodFailed
	case ended && !failed && restart != corev1.RestartPolicyAlways:
		status.Phase = corev1.PodSucceeded
	default:
		status.Phase = corev1.PodRunning
	}
	condition := func(name corev1.PodConditionType, holds bool) corev1.PodCondition {
		c := corev1.PodCondition{Type: name, Status: corev1.ConditionFalse, LastTransitionTime: pod.CreationTimestamp}
		if holds {
			c.Status = corev1.ConditionTrue
		}
		return c
	}
	status.Conditions = []corev1.PodCondition{
		condition(corev1.PodReadyToStartContainers, sandbox), condition(corev1.PodInitialized, initialized),
		condition(corev1.PodReady, ready), condition(corev1.PodScheduled, true),
	}
}

// Restart sets the pod's restart policy.
func Restart(policy corev1.RestartPolicy) PodChange {
	return func(pod *corev1.Pod) { pod.Spec.RestartPolicy = policy }
}

// Label sets a label.
func Label(key, value string) PodChange {
	return func(pod *corev1.Pod) { metav1.SetMetaDataLabel(&pod.ObjectMeta, key, value) }
}

// Annotation sets an annotation.
func Annotation(key, value string) PodChange {
	return func(pod *corev1.Pod) { metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value) }
}

// Main gives the first container another name.
func Main(name string) PodChange {
	return func(pod *corev1.Pod) { pod.Spec.Containers[0].Name, pod.Status.ContainerStatuses[0].Name = name, name }
}

// Worker makes the pod one of Airflow's Kubernetes executor, whose container is "base".
func Worker(dag, run, task string) PodChange {
	return func(pod *corev1.Pod) {
		Main("base")(pod)
		pod.Labels["kubernetes_executor"], pod.Labels["airflow-worker"] = "True", "7"
		pod.Annotations["dag_id"], pod.Annotations["run_id"], pod.Annotations["task_id"], pod.Annotations["try_number"] = dag, run, task, "1"
	}
}

// Init adds an ordinary init container after the others.
func Init(name string, command ...string) PodChange {
	return func(pod *corev1.Pod) {
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, corev1.Container{Name: name, Image: imageOf(name), Command: command})
		pod.Status.InitContainerStatuses = append(pod.Status.InitContainerStatuses, corev1.ContainerStatus{Name: name})
		Waiting(name, "PodInitializing", "")(pod)
		Waiting(pod.Spec.Containers[0].Name, "PodInitializing", "")(pod)
	}
}

// Native adds a native sidecar after the other init containers.
func Native(name string) PodChange {
	return func(pod *corev1.Pod) {
		Init(name)(pod)
		ContainerOf(pod, name).RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
}

// Spec edits a container.
func Spec(name string, edit func(*corev1.Container)) PodChange {
	return func(pod *corev1.Pod) { edit(ContainerOf(pod, name)) }
}

// Waiting makes a container wait.
func Waiting(name, reason, message string) PodChange {
	return state(name, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

// Running makes a container run, and be ready.
func Running(name string, since time.Duration) PodChange {
	return state(name, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: Ago(since)}})
}

// Exited makes a container end, after a run of a second.
func Exited(name string, code int32, ago time.Duration) PodChange {
	return state(name, corev1.ContainerState{Terminated: exit(code, time.Second, ago)})
}

// Restarted gives a container earlier runs, of which the last ended as described.
func Restarted(name string, times, code int32, lasted, ago time.Duration) PodChange {
	return func(pod *corev1.Pod) {
		status := statusOf(pod, name)
		status.RestartCount, status.Ready, status.LastTerminationState.Terminated = times, false, exit(code, lasted, ago)
	}
}

// ContainerOf returns a container of either sort by its name, and adds it if there is none.
func ContainerOf(pod *corev1.Pod, name string) *corev1.Container {
	statusOf(pod, name)
	named := func(c corev1.Container) bool { return c.Name == name }
	if i := slices.IndexFunc(pod.Spec.InitContainers, named); i >= 0 {
		return &pod.Spec.InitContainers[i]
	}
	return &pod.Spec.Containers[slices.IndexFunc(pod.Spec.Containers, named)]
}

func statusOf(pod *corev1.Pod, name string) *corev1.ContainerStatus {
	for _, statuses := range [][]corev1.ContainerStatus{pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses} {
		if i := slices.IndexFunc(statuses, func(c corev1.ContainerStatus) bool { return c.Name == name }); i >= 0 {
			return &statuses[i]
		}
	}
	pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{Name: name, Image: imageOf(name)})
	pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, corev1.ContainerStatus{
		Name: name, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}},
	})
	return statusOf(pod, name)
}

func state(name string, state corev1.ContainerState) PodChange {
	return func(pod *corev1.Pod) {
		status := statusOf(pod, name)
		status.State, status.Ready = *state.DeepCopy(), state.Running != nil
	}
}

func exit(code int32, lasted, ago time.Duration) *corev1.ContainerStateTerminated {
	const killed = 137
	ended := &corev1.ContainerStateTerminated{ExitCode: code, Reason: "Error", StartedAt: Ago(ago + lasted), FinishedAt: Ago(ago)}
	switch code {
	case 0:
		ended.Reason = "Completed"
	case killed:
		ended.Reason = "OOMKilled"
	}
	return ended
}

func imageOf(container string) string { return "reg.example.com/shop/" + container + ":1" }
