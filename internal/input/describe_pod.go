package input

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var terminating = pattern(`^(?i)Terminating(?: \((?:lasts (` + ageExpr + `)|expires (.+))\))?$`)

func describePod(v *values, fields sections, s *partialObject) {
	pod := &corev1.Pod{Spec: describePodSpec(v, fields)}
	s.object = pod
	pod.Spec.NodeName, pod.Status.HostIP, _ = strings.Cut(fields.get("Node").shown(), "/")
	pod.Status.StartTime = v.time(fields.get("Start Time"))
	pod.Status.Reason = fields.get("Reason").value
	pod.Status.Message = fields.get("Message").value
	pod.Status.PodIP = fields.get("IP").shown()
	pod.Status.NominatedNodeName = fields.get("NominatedNodeName").shown()
	pod.Status.InitContainerStatuses = describeStatuses(v, fields.get("Init Containers"))
	pod.Status.ContainerStatuses = describeStatuses(v, fields.get("Containers"))
	pod.Status.Conditions = describeConditions(v, fields.get("Conditions"))

	status := fields.get("Status")
	switch match := terminating().FindStringSubmatch(status.value); {
	case status.number == 0:
		v.fail(fields[0].number, "the description of Pod %s has no Status", fields[0].value)
	case match == nil:
		pod.Status.Phase = corev1.PodPhase(v.keyword(status, phases...))
	default:
		pod.Status.Phase = unfinishedPhase(pod)
		pod.DeletionGracePeriodSeconds = v.seconds(fields.get("Termination Grace Period"))
		describeDeadline(s, pod, match[1], match[2])
	}
	s.printed.pairPod(pod, s.events)
}

// describeDeadline reads how long ago, or when, a pod should have been gone.
func describeDeadline(s *partialObject, pod *corev1.Pod, lasts, expires string) {
	pod.DeletionTimestamp = &metav1.Time{}
	if deadline, ok := ParseTime(expires); ok {
		pod.DeletionTimestamp.Time = deadline
		return
	}
	overdue := parseAge(lasts)
	if !overdue.known() || lasts == "<invalid>" {
		// The deadline has not come. It is at most one grace period away.
		grace := min(orZero(pod.DeletionGracePeriodSeconds), 1<<31)
		overdue = age{least: -time.Duration(grace) * time.Second, step: time.Second}
	} else {
		s.printed.after(orZero(pod.Status.StartTime).Time, overdue)
	}
	s.dates = append(s.dates, date{pod.DeletionTimestamp, overdue})
}

// unfinishedPhase works out, as the kubelet does, the phase that "Terminating" hides.
func unfinishedPhase(pod *corev1.Pod) corev1.PodPhase {
	statuses := pod.Status.ContainerStatuses
	if len(statuses) == 0 || slices.ContainsFunc(statuses, func(s corev1.ContainerStatus) bool { return !hasRun(s) }) {
		return corev1.PodPending
	}
	return corev1.PodRunning
}

func hasRun(s corev1.ContainerStatus) bool {
	return s.State.Running != nil || s.State.Terminated != nil || s.LastTerminationState.Terminated != nil || s.RestartCount > 0
}

// describePodSpec reads what a pod and a pod template have in common.
func describePodSpec(v *values, fields sections) corev1.PodSpec {
	spec := corev1.PodSpec{
		ServiceAccountName: fields.get("Service Account").shown(),
		PriorityClassName:  fields.get("Priority Class Name", "PriorityClassName").shown(),
		NodeSelector:       pairs(fields.get("Node-Selectors").list()),
		InitContainers:     describeContainers(v, fields.get("Init Containers")),
		Containers:         describeContainers(v, fields.get("Containers")),
	}
	if len(spec.Containers) == 0 && len(fields) > 0 {
		v.fail(fields[0].number, "the description shows no containers: lines or their indentation were lost")
	}
	for _, gate := range fields.get("SchedulingGates", "Scheduling Gates").list() {
		spec.SchedulingGates = append(spec.SchedulingGates, corev1.PodSchedulingGate{Name: gate})
	}
	for _, volume := range fields.get("Volumes").entries() {
		spec.Volumes = append(spec.Volumes, corev1.Volume{Name: volume.key, VolumeSource: describeVolume(v, volume.entries())})
	}
	return spec
}

func describeContainers(v *values, section entry) []corev1.Container {
	var containers []corev1.Container
	for _, e := range section.entries() {
		fields := e.entries()
		if !fields.has("Image") {
			v.fail(e.number, "a container has no Image: lines or their indentation were lost")
		}
		containers = append(containers, corev1.Container{
			Name:    e.key,
			Image:   fields.get("Image").value,
			Command: fields.get("Command").list(),
			Args:    fields.get("Args").list(),
		})
	}
	return containers
}

func describeStatuses(v *values, section entry) []corev1.ContainerStatus {
	var statuses []corev1.ContainerStatus
	for _, e := range section.entries() {
		fields := e.entries()
		if !fields.has("State", "Ready", "Restart Count", "Container ID") {
			continue
		}
		if !fields.has("State") || !fields.has("Restart Count") {
			v.fail(e.number, "container %s lacks its State or Restart Count: lines were lost", e.key)
			continue
		}
		status := corev1.ContainerStatus{
			Name:         e.key,
			Image:        fields.get("Image").value,
			ImageID:      fields.get("Image ID").value,
			ContainerID:  fields.get("Container ID").value,
			State:        describeState(v, fields.get("State")),
			Ready:        orZero(v.boolean(fields.get("Ready"))),
			RestartCount: orZero(v.number(fields.get("Restart Count"))),
		}
		if fields.has("Last State") {
			status.LastTerminationState = describeState(v, fields.get("Last State"))
		}
		statuses = append(statuses, status)
	}
	return statuses
}

func describeState(v *values, e entry) corev1.ContainerState {
	fields := e.entries()
	reason, message := fields.get("Reason").value, fields.get("Message").value
	started := orZero(v.time(fields.get("Started")))
	switch v.keyword(e, "Waiting", "Running", "Terminated") {
	case "Running":
		return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
	case "Terminated":
		if fields.get("Exit Code").shown() == "" {
			v.fail(e.number, "a terminated container has no Exit Code: lines were lost")
		}
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			Reason:     reason,
			Message:    message,
			ExitCode:   orZero(v.number(fields.get("Exit Code"))),
			Signal:     orZero(v.number(fields.get("Signal"))),
			StartedAt:  started,
			FinishedAt: orZero(v.time(fields.get("Finished"))),
		}}
	}
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

func describeConditions(v *values, section entry) []corev1.PodCondition {
	var conditions []corev1.PodCondition
	for _, line := range section.under {
		switch words := strings.Fields(line.text); {
		case len(words) != 2:
			v.fail(line.number, "this line is not a condition and its status")
		case !strings.EqualFold(words[0], "Type"):
			status := v.keyword(entry{textLine: line, key: "the condition's status", value: words[1]}, conditionStatuses...)
			conditions = append(conditions, corev1.PodCondition{Type: corev1.PodConditionType(words[0]), Status: corev1.ConditionStatus(status)})
		}
	}
	return conditions
}

// describeVolume reads the kinds of volume that causes name. Any other has no source.
func describeVolume(v *values, fields sections) (volume corev1.VolumeSource) {
	optional := func() *bool { return v.boolean(fields.get("Optional")) }
	switch kind, _, _ := strings.Cut(fields.get("Type").value, " "); strings.ToLower(kind) {
	case "secret":
		volume.Secret = &corev1.SecretVolumeSource{SecretName: fields.get("SecretName").value, Optional: optional()}
	case "configmap":
		volume.ConfigMap = &corev1.ConfigMapVolumeSource{Optional: optional()}
		volume.ConfigMap.Name = fields.get("Name").value
	case "persistentvolumeclaim":
		volume.PersistentVolumeClaim = &corev1.PersistentVolumeClaimVolumeSource{
			ClaimName: fields.get("ClaimName").value,
			ReadOnly:  orZero(v.boolean(fields.get("ReadOnly"))),
		}
	case "hostpath":
		volume.HostPath = &corev1.HostPathVolumeSource{Path: fields.get("Path").value}
		if pathType := fields.get("HostPathType").shown(); pathType != "" {
			volume.HostPath.Type = new(corev1.HostPathType(pathType))
		}
	case "emptydir":
		volume.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case "csi":
		volume.CSI = &corev1.CSIVolumeSource{Driver: fields.get("Driver").value}
	case "nfs":
		volume.NFS = &corev1.NFSVolumeSource{Server: fields.get("Server").value, Path: fields.get("Path").value}
	case "ephemeralvolume":
		volume.Ephemeral = &corev1.EphemeralVolumeSource{}
	case "projected":
		volume.Projected = &corev1.ProjectedVolumeSource{Sources: describeProjections(v, fields)}
	}
	return volume
}

func describeProjections(v *values, fields sections) []corev1.VolumeProjection {
	var sources []corev1.VolumeProjection
	for i, e := range fields {
		var source corev1.VolumeProjection
		name := corev1.LocalObjectReference{Name: e.value}
		optional := fields[i+1:min(i+2, len(fields))].get("Optional", "ConfigMapOptional", "SecretOptionalName")
		switch strings.ToLower(e.key) {
		case "secretname":
			source.Secret = &corev1.SecretProjection{LocalObjectReference: name, Optional: v.boolean(optional)}
		case "configmapname":
			source.ConfigMap = &corev1.ConfigMapProjection{LocalObjectReference: name, Optional: v.boolean(optional)}
		case "downwardapi":
			source.DownwardAPI = &corev1.DownwardAPIProjection{}
		case "tokenexpirationseconds":
			source.ServiceAccountToken = &corev1.ServiceAccountTokenProjection{}
		default:
			continue
		}
		sources = append(sources, source)
	}
	return sources
}
