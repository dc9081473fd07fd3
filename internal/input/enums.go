package input

import (
	"reflect"
	"strings"

	"golang.org/x/text/unicode/norm"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
)

var (
	phases            = []string{"Pending", "Running", "Succeeded", "Failed", "Unknown"}
	conditionStatuses = []string{"True", "False", "Unknown"}
	restartPolicies   = []string{"Always", "OnFailure", "Never"}
	eventTypes        = []string{corev1.EventTypeNormal, corev1.EventTypeWarning}
)

// enums lists the values on which decisions rest, by their Go type. A closed one takes no other value.
var enums = map[reflect.Type]struct {
	values []string
	closed bool
}{
	reflect.TypeFor[corev1.PodPhase]():                   {phases, true},
	reflect.TypeFor[corev1.RestartPolicy]():              {restartPolicies, true},
	reflect.TypeFor[corev1.ContainerRestartPolicy]():     {restartPolicies, true},
	reflect.TypeFor[batchv1.ConcurrencyPolicy]():         {[]string{"Allow", "Forbid", "Replace"}, true},
	reflect.TypeFor[corev1.PersistentVolumeClaimPhase](): {[]string{"Pending", "Bound", "Lost"}, false},
	reflect.TypeFor[corev1.NamespacePhase]():             {[]string{"Active", "Terminating"}, false},
	reflect.TypeFor[corev1.ConditionStatus]():            {values: conditionStatuses},
	reflect.TypeFor[batchv1.CompletionMode]():            {values: []string{"NonIndexed", "Indexed"}},
	reflect.TypeFor[corev1.PodConditionType](): {
		values: []string{"PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready"},
	},
	reflect.TypeFor[batchv1.JobConditionType](): {
		values: []string{"Complete", "Failed", "FailureTarget", "SuccessCriteriaMet", "Suspended"},
	},
}

// canonical returns the value that text spells, or else the text and false.
func canonical(text string, values ...string) (string, bool) {
	for _, value := range values {
		if strings.EqualFold(value, norm.NFKC.String(strings.TrimSuffix(text, "."))) {
			return value, true
		}
	}
	return text, false
}

// normalizeReferences does the same for kinds and an Event's type, which are plain strings.
func normalizeReferences(obj kube.Object) {
	owners := obj.GetOwnerReferences()
	for i, owner := range owners {
		if b, ok := builtinNamed(owner.Kind); ok && b.Name != owner.Kind {
			owners[i].Kind = b.Name
			obj.SetOwnerReferences(owners)
		}
	}
	if event, ok := obj.(*corev1.Event); ok {
		event.Type, _ = canonical(event.Type, eventTypes...)
		if b, ok := builtinNamed(event.InvolvedObject.Kind); ok {
			event.InvolvedObject.Kind = b.Name
		}
	}
}
