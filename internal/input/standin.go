package input

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
)

// symptom is an Event that shows what state its object is in.
type symptom struct {
	// reasons are those of the Event, and endedBy those of a later one that ends the state.
	reasons, endedBy string
	message          func() *regexp.Regexp
	// status is what kubectl get pods would print.
	status string
}

const afterSandbox = "Pulling Pulled Created Started"

var anyMessage = lazy.Regexp(``)

// podSymptoms are in the reverse order of a pod's life. The first that holds wins.
var podSymptoms = []symptom{
	{"FailedKillPod", "", anyMessage, "Terminating"},
	{"InspectFailed", "Pulled Started", anyMessage, "InvalidImageName"},
	{"ErrImageNeverPull", "Pulled Started", anyMessage, "ErrImageNeverPull"},
	{"Failed", "Pulled Started", lazy.Regexp(`InvalidImageName`), "InvalidImageName"},
	{"Failed BackOff", "Pulled Started", lazy.Regexp(`pull(?:ing)? image|ImagePull`), "ImagePullBackOff"},
	{"Failed", "Started", lazy.Regexp(`(?i)Error: .*(?:containerd task|start container|OCI runtime)`), "CreateContainerError"},
	{"BackOff FailedPostStartHook", "", anyMessage, "CrashLoopBackOff"},
	{"Failed", "Created Started", lazy.Regexp(`^(?:\(.*\): )?Error: `), "CreateContainerConfigError"},
	{"Unhealthy", "", anyMessage, "Running"},
	{"FailedCreatePodSandBox NetworkNotReady", afterSandbox, anyMessage, "ContainerCreating"},
	{"FailedMount FailedMapVolume", afterSandbox, anyMessage, "ContainerCreating"},
	{"FailedAttachVolume", afterSandbox + " SuccessfulAttachVolume", anyMessage, "ContainerCreating"},
	{"Pulling", "Pulled Started", anyMessage, "ContainerCreating"},
	{"FailedScheduling", afterSandbox + " Scheduled", anyMessage, "Pending"},
}

var refusals = []symptom{{"FailedCreate", "SuccessfulCreate " + strings.Join(jobFailures, " "), anyMessage, "Refused"}}

var symptomsByKind = map[string][]symptom{
	"Pod": podSymptoms, "ReplicaSet": refusals, "StatefulSet": refusals, "DaemonSet": refusals, "Job": refusals, "CronJob": refusals,
	"Deployment": {{"ProgressDeadlineExceeded", "", anyMessage, "Stalled"}},
	"Namespace": {
		{"NamespaceDeletionDiscoveryFailure NamespaceFinalizersRemaining NamespaceContentRemaining", "", anyMessage, "Terminating"},
	},
	"PersistentVolumeClaim": {
		{"ProvisioningFailed ExternalProvisioning FailedBinding VolumeMismatch", "ProvisioningSucceeded", anyMessage, "Pending"},
		{"WaitForFirstConsumer WaitForPodScheduled", "ProvisioningSucceeded", anyMessage, "Pending"},
	},
}

// withoutSlowStart drops the failed probes that stopped soon after a start. No Event says that a probe has passed.
func withoutSlowStart(events []facts.Event, now time.Time) []facts.Event {
	const soon = 2 * time.Minute
	var started time.Time
	for _, event := range events {
		if event.Reason == "Started" {
			started = event.Last
		}
	}
	return slices.DeleteFunc(events, func(e facts.Event) bool {
		return e.Reason == "Unhealthy" && e.Last.Sub(started) < soon && now.Sub(e.Last) >= soon
	})
}

// statusShown returns the state that Events leave their object in, or nothing.
// Those that were last seen before stale are taken to be over.
func statusShown(symptoms []symptom, events []facts.Event, stale time.Time) string {
	for _, s := range symptoms {
		reasons, endedBy := strings.Fields(s.reasons), strings.Fields(s.endedBy)
		for _, event := range slices.Backward(events) {
			deleted := event.Reason == "Killing" && strings.HasPrefix(event.Message, "Stopping container")
			if deleted || slices.Contains(endedBy, event.Reason) || event.Last.Before(stale) {
				break
			}
			if slices.Contains(reasons, event.Reason) && s.message().MatchString(event.Message) {
				return s.status
			}
		}
	}
	return ""
}

// repeatsWithin is a little over the longest pause between two Events about a fault that lasts.
const repeatsWithin = 20 * time.Minute

// addStandIns makes the objects that the input shows only by their Events. If it lists objects of a kind,
// one that is not among them has gone, unless a fragment was pasted about it.
func (l *linker) addStandIns() {
	var events []*corev1.Event
	if l.onlyEvents() {
		events = slices.Clone(l.events)
		for _, obj := range l.unlinked {
			if event, ok := obj.(*corev1.Event); ok {
				events = append(events, event)
			}
		}
		slices.SortFunc(events, func(a, b *corev1.Event) int { return strings.Compare(a.Name, b.Name) })
	}
	for _, seen := range l.listed {
		events = append(events, seen.event)
	}
	listed := maps.Clone(l.wholeKinds)
	for id := range l.chosen {
		listed[id.kind] = true
	}
	bySubject := map[identity][]*corev1.Event{}
	for _, event := range events {
		bySubject[subjectOf(event)] = append(bySubject[subjectOf(event)], event)
	}
	_, newest := facts.Span(facts.ReadEvents(events))
	for id, about := range bySubject {
		stale := newest.Add(-repeatsWithin)
		if l.fragmentSubjects[identity{kind: id.kind, name: id.name}] {
			stale = time.Time{}
		} else if listed[id.kind] {
			continue
		}
		if id.name != "" && l.find(id) == nil {
			l.addStandIn(id, facts.ReadEvents(about), stale)
		}
	}
}

func (l *linker) addStandIn(id identity, events []facts.Event, stale time.Time) {
	status := statusShown(symptomsByKind[id.kind], withoutSlowStart(slices.Clone(events), l.snapshot.Now()), stale)
	n := node{kind: objectNode}
	n.set("metadata.name", textNode(0, id.name))
	obj, err := l.decoder.decode(n, typeNamed(id.kind), nil)
	if status == "" || err != nil {
		return
	}
	first, _ := facts.Span(events)
	obj.SetNamespace(id.namespace)
	obj.SetCreationTimestamp(metav1.NewTime(first))
	markAsText(obj, kube.EventsAlone+" do not show the "+id.kind+" itself, or whether it still exists")
	s := &partialObject{object: obj, source: fromEvents}
	// A controller that tries to create a pod lacks at least one.
	switch obj := obj.(type) {
	case *corev1.Pod:
		listedPod{partial: s, pod: obj}.fill(status, 1)
	case *corev1.PersistentVolumeClaim:
		obj.Status.Phase = corev1.ClaimPending
	case *corev1.Namespace:
		obj.Status.Phase, obj.DeletionTimestamp = corev1.NamespaceTerminating, &obj.CreationTimestamp
		for _, event := range events {
			obj.Status.Conditions = append(obj.Status.Conditions, corev1.NamespaceCondition{
				Type: corev1.NamespaceConditionType(event.Reason), Status: corev1.ConditionTrue, Message: event.Message,
			})
		}
	case *appsv1.Deployment:
		obj.Spec.Replicas = new(int32(1))
		obj.Status.Conditions = []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, Reason: "ProgressDeadlineExceeded"},
		}
	case *appsv1.ReplicaSet:
		obj.Spec.Replicas = new(int32(1))
	case *appsv1.StatefulSet:
		obj.Spec.Replicas = new(int32(1))
	case *appsv1.DaemonSet:
		obj.Status.DesiredNumberScheduled, obj.Status.NumberUnavailable = 1, 1
	}
	s.date(l.snapshot.Now())
	if status == "Terminating" && id.kind == kube.Pods.Name {
		failedKills := slices.DeleteFunc(events, func(e facts.Event) bool { return e.Reason != "FailedKillPod" })
		obj.GetDeletionTimestamp().Time, _ = facts.Span(failedKills)
	}
	l.chosen[id] = s
}
