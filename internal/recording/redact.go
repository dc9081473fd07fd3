package recording

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
	"github.com/unstick/unstick/internal/wellknown"
)

// Redacted stands where a message may have quoted a secret.
const Redacted = "(redacted)"

// The fields that may hold a secret. Of these a recording has only what a Need names.
var (
	sensitiveInPodSpec = []string{
		"containers", "initContainers", "ephemeralContainers", "securityContext.windowsOptions",
		"volumes", "volumes.ephemeral.volumeClaimTemplate",
	}
	sensitive = map[kube.Kind][]string{
		kube.Pods:         {"status.ephemeralContainerStatuses"},
		kube.Deployments:  {"status.conditions"},
		kube.ReplicaSets:  {"status.conditions"},
		kube.StatefulSets: {"spec.volumeClaimTemplates"},
		kube.Nodes:        {"spec", "status"},
		kube.Services:     {"spec", "status"},
	}
)

// harmless fields of a container stay for whoever reads the recording, needed or not.
var harmless = []string{"imagePullPolicy", "resources"}

// neverRecorded are lists and objects that are removed wherever they are, even if a Need names them.
var neverRecorded = []string{"command", "args", "env", "exec", "httpGet", "httpHeaders", "options", "volumeAttributes", "fieldsV1"}

// quotesCommands are the reasons of Events that quote a command, a header or a program's output.
var quotesCommands = []string{"Unhealthy", "ProbeWarning", "FailedPostStartHook", "FailedPreStopHook", "Killing"}

// probeVerdict matches the kubelet's own words before a probe's output, which say which probe it was.
var probeVerdict = lazy.Regexp(`^((Readiness|Liveness|Startup) probe (failed|errored): |Container [a-z0-9-]+ failed (liveness|startup) probe, )`)

// quotedValue matches where a runtime quotes the command, or validation a refused value.
var quotedValue = lazy.Regexp(`(?s)(exec: \\*"|Invalid value: |invalid environment variable ).*`)

// Redactor removes from objects what may be secret: env values, commands and their arguments, what probes ask,
// hooks, termination messages, and the annotations and the fields of other kinds that no Need names.
type Redactor struct {
	kinds *kube.Registry
	// podSpec serves pods and templates alike, since they are compared with each other.
	podSpec *kube.Mask
	// annotations stay on any object. Another may hold a whole manifest, as kubectl's last-applied does.
	annotations []string
}

// NewRedactor returns the Redactor that keeps what is needed of these kinds.
func NewRedactor(kinds *kube.Registry) *Redactor {
	r := &Redactor{kinds: kinds}
	inPodSpec := slices.Concat(kube.Under("containers", harmless...), kube.Under("initContainers", harmless...))
	for _, need := range kinds.Needs() {
		r.annotations = append(r.annotations, need.Annotations...)
		for _, path := range need.Fields {
			if at := strings.LastIndex(path, "spec."); at >= 0 && need.Kind.IsWorkload() {
				inPodSpec = append(inPodSpec, path[at+len("spec."):])
			}
		}
	}
	r.podSpec = kube.NewMask(sensitiveInPodSpec, inPodSpec)
	return r
}

// Redact returns a redacted copy of an object.
func (r *Redactor) Redact(obj kube.Object) (kube.Object, error) {
	obj, _ = obj.DeepCopyObject().(kube.Object)
	if pod, ok := obj.(*corev1.Pod); ok {
		markWaits(pod)
	}
	kind := kube.KindOf(obj)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err == nil {
		drop := sensitive[kind]
		if !kind.Builtin() {
			drop = []string{""}
		}
		kube.NewMask(drop, slices.Concat(r.kinds.Need(kind).Fields, []string{"apiVersion", "kind", "metadata"})).Apply(content)
		r.scrub("", content)
		obj, _ = reflect.New(reflect.TypeOf(obj).Elem()).Interface().(kube.Object)
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(content, obj)
	}
	if err != nil {
		return nil, fmt.Errorf("redact a %s: %w", kind.Name, err)
	}
	if event, ok := obj.(*corev1.Event); ok && slices.Contains(quotesCommands, event.Reason) {
		event.Message = probeVerdict().FindString(event.Message) + Redacted
	}
	return obj, nil
}

// markWaits annotates a pod with what its init containers' commands show, as the commands themselves are removed.
func markWaits(pod *corev1.Pod) {
	var waits, connects []string
	for i := range pod.Spec.InitContainers {
		c := &pod.Spec.InitContainers[i]
		if wellknown.IsWait(pod, c) {
			waits = append(waits, c.Name)
		}
		connects = append(connects, c.Name+"="+string(wellknown.TargetOf(pod, c)))
	}
	for key, list := range map[string][]string{wellknown.Waits: waits, wellknown.Connects: connects} {
		if len(list) > 0 {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, strings.Join(list, ","))
		}
	}
}

// scrub goes by the names of fields and not by their paths, so that it also finds a template in a kind that it does not know.
func (r *Redactor) scrub(name string, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			r.scrub(name, item)
		}
	case map[string]any:
		r.scrubObject(name, value)
		for key, member := range value {
			// A label may well be called env.
			if _, isText := member.(string); !isText && slices.Contains(neverRecorded, key) {
				delete(value, key)
			} else {
				r.scrub(key, member)
			}
		}
	}
}

func (r *Redactor) scrubObject(name string, object map[string]any) {
	if message, ok := object["message"].(string); ok {
		object["message"] = quotedValue().ReplaceAllString(message, "${1}"+Redacted)
	}
	reason, _ := object["reason"].(string)
	_, hasContainers := object["containers"]
	switch {
	case name == "annotations":
		redactEvidence(object)
		maps.DeleteFunc(object, func(key string, _ any) bool {
			return !slices.Contains(r.annotations, key) && !wellknown.Misspelt(key)
		})
		for key := range object {
			if wellknown.Misspelt(key) {
				object[key] = Redacted // Its key alone holds an action.
			}
		}
	case name == "managedFields":
		delete(object, "fieldsType")
	case name == "terminated":
		delete(object, "message")
	case name == "waiting" && strings.Contains(reason, "Hook"):
		object["message"] = Redacted
	case name == "spec" && hasContainers:
		r.podSpec.Apply(object)
	}
}

// redactEvidence leaves of unstick's evidence only the last remedy, without the messages and logs.
func redactEvidence(annotations map[string]any) {
	saved, ok := annotations[wellknown.Evidence].(string)
	if !ok {
		return
	}
	last := wellknown.ReadLastRemedy(saved)
	last.Summary = ""
	// A time and strings always marshal.
	kept, _ := json.Marshal(map[string]wellknown.LastRemedy{"lastRemedy": last})
	annotations[wellknown.Evidence] = string(kept)
}
