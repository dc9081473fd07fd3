package input

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/lazy"
)

var describedPod = append(podSpec(), mapping{
	{"Node", "spec.nodeName", matching(`^([^/]*)`)},
	{"Node", "status.hostIP", matching(`/(.*)`)},
	{"Start Time", "status.startTime", scalar},
	{"Status", "status.phase", phase},
	{"Termination Grace Period", "metadata.deletionGracePeriodSeconds", seconds},
	{"Reason", "status.reason", scalar},
	{"Message", "status.message", scalar},
	{"IP", "status.podIP", scalar},
	{"NominatedNodeName", "status.nominatedNodeName", scalar},
	{"Init Containers", "status.initContainerStatuses", containerStatuses},
	{"Containers", "status.containerStatuses", containerStatuses},
	{"Conditions", "status.conditions", conditions},
}...)

var podTemplate = section(append(podSpec(),
	field{"Labels", "metadata.labels", labels},
	field{"Annotations", "metadata.annotations", annotations},
), "Containers")

func podSpec() mapping {
	containers := named(section(mapping{{"Image", "image", scalar}, {"Command", "command", list}, {"Args", "args", list}}, "Image"))
	return mapping{
		{"Service Account", "spec.serviceAccountName", scalar},
		{"Priority Class Name|PriorityClassName", "spec.priorityClassName", scalar},
		{"Node-Selectors", "spec.nodeSelector", labels},
		{"Init Containers", "spec.initContainers", containers},
		{"Containers", "spec.containers", containers},
		{"SchedulingGates|Scheduling Gates", "spec.schedulingGates", listOf("name")},
		{"Volumes", "spec.volumes", named(volumeSource)},
	}
}

var containerStatusFields = mapping{
	{"Image", "image", scalar},
	{"Image ID", "imageID", scalar},
	{"Container ID", "containerID", scalar},
	{"State", "state", containerState},
	{"Last State", "lastState", containerState},
	{"Ready", "ready", scalar},
	{"Restart Count", "restartCount", scalar},
}

// containerStatuses leaves out the containers for which the kubelet has reported none.
func containerStatuses(e entry) (node, error) {
	return named(func(container entry) (node, error) {
		if !container.entries().has("State", "Ready", "Restart Count", "Container ID") {
			return node{}, nil
		}
		return section(containerStatusFields, "State", "Restart Count")(container)
	})(e)
}

var stateFields = mapping{
	{"Reason", "reason", scalar},
	{"Message", "message", scalar},
	{"Exit Code", "exitCode", scalar},
	{"Signal", "signal", scalar},
	{"Started", "startedAt", scalar},
	{"Finished", "finishedAt", scalar},
}

func containerState(e entry) (node, error) {
	name, known := canonical(e.value, "Waiting", "Running", "Terminated")
	if !known {
		return node{}, errorAt(e.number, "%s is %.40q, not one of Waiting, Running, Terminated", e.key, e.value)
	}
	if name == "Terminated" && e.entries().get("Exit Code").shown() == "" {
		return node{}, errorAt(e.number, "a terminated container has no Exit Code: lines were lost")
	}
	return member(name, section(stateFields), e)
}

// volumeSources are the types of volume that causes name, by the word that kubectl prints.
var volumeSources = map[string]field{
	"secret":                {path: "secret", read: section(mapping{{"SecretName", "secretName", scalar}, optional})},
	"configmap":             {path: "configMap", read: section(mapping{{"Name", "name", scalar}, optional})},
	"persistentvolumeclaim": {path: "persistentVolumeClaim", read: section(mapping{{"ClaimName", "claimName", scalar}, {"ReadOnly", "readOnly", scalar}})},
	"hostpath":              {path: "hostPath", read: section(mapping{{"Path", "path", scalar}, {"HostPathType", "type", scalar}})},
	"csi":                   {path: "csi", read: section(mapping{{"Driver", "driver", scalar}})},
	"nfs":                   {path: "nfs", read: section(mapping{{"Server", "server", scalar}, {"Path", "path", scalar}})},
	"emptydir":              {path: "emptyDir", read: section(nil)},
	"ephemeralvolume":       {path: "ephemeral", read: section(nil)},
	"projected":             {path: "projected.sources", read: projections},
}

var optional = field{"Optional|ConfigMapOptional|SecretOptionalName", "optional", scalar}

func volumeSource(e entry) (node, error) {
	word, _, _ := strings.Cut(e.entries().get("Type").value, " ")
	if source, ok := volumeSources[strings.ToLower(word)]; ok {
		return member(source.path, source.read, e)
	}
	return node{kind: objectNode}, nil
}

// projectedSources are the keys with which the sources of a projected volume start.
var projectedSources = map[string]string{
	"secretname": "secret", "configmapname": "configMap", "downwardapi": "downwardAPI", "tokenexpirationseconds": "serviceAccountToken",
}

func projections(e entry) (node, error) {
	sources, entries := node{kind: arrayNode}, e.entries()
	for i, first := range entries {
		if path, ok := projectedSources[strings.ToLower(first.key)]; ok {
			value, _ := mapping{{first.key, "name", scalar}, optional}.apply(first.number, entries[i:min(i+2, len(entries))])
			source := node{kind: objectNode}
			source.set(path, value)
			sources.children = append(sources.children, source)
		}
	}
	return sources, nil
}

var terminating = lazy.Regexp(`^(?i)Terminating(?: \((?:lasts (` + ageExpr + `)|expires (.+))\))?$`)

// phase reads a status, in whose place kubectl prints "Terminating" once the object has been deleted.
func phase(e entry) (node, error) {
	if terminating().MatchString(e.value) {
		return node{}, nil
	}
	return textNode(e.number, e.value), nil
}

func inferPod(s *partialObject, pod *corev1.Pod, entries sections) {
	if s.source == fromTable {
		inferListedPod(s, pod, entries)
		return
	}
	if inferDeletion(s, entries, ptr.Deref(pod.Status.StartTime, metav1.Time{}).Time) {
		pod.Status.Phase = unfinishedPhase(pod)
	}
	s.printed.narrowByPod(pod, s.events)
}

// inferDeletion reads how long ago, or when, an object that existed at some time should have been gone.
func inferDeletion(s *partialObject, entries sections, existed time.Time) bool {
	match := terminating().FindStringSubmatch(entries.get("Status").value)
	if match == nil {
		return false
	}
	deadline := &metav1.Time{}
	s.object.SetDeletionTimestamp(deadline)
	if expires, ok := ParseTime(match[2]); ok {
		deadline.Time = expires
		return true
	}
	overdue := parseAge(match[1])
	if !overdue.known() || match[1] == "<invalid>" {
		// The deadline has not come. It is at most one grace period away.
		grace := min(ptr.Deref(s.object.GetDeletionGracePeriodSeconds(), 0), 1<<31)
		overdue = age{least: -time.Duration(grace) * time.Second, step: time.Second}
	} else {
		s.printed.after(existed, overdue)
	}
	s.dates = append(s.dates, date{deadline, overdue})
	return true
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
	container := facts.Container{Status: s}
	return container.Started()
}

// statusesOf returns the statuses of a pod's init containers and then of the others.
func statusesOf(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}
