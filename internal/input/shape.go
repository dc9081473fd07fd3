package input

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// shape is what a Go type expects of its JSON. A nil shape takes anything.
type shape struct {
	goType reflect.Type
	// fields holds a struct's fields under their keys, and under those keys folded.
	fields map[string]*field
	// element is the shape of what a slice or map holds.
	element *shape
	keywords
}

type field struct {
	key   string
	index int
	shape *shape
}

// keywords are the values that a string is known to take. If closed, it takes no other.
type keywords struct {
	words  []string
	closed bool
}

// customObject is what is known of a custom kind. Its other members pass as they are.
type customObject struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
}

var (
	phases = []string{"Pending", "Running", "Succeeded", "Failed", "Unknown"}
	truths = []string{"True", "False", "Unknown"}
)

// keywordsOf lists the keywords on which decisions rest, by the type that holds them.
func keywordsOf(t reflect.Type) keywords {
	switch t {
	case reflect.TypeFor[corev1.PodPhase]():
		return keywords{phases, true}
	case reflect.TypeFor[corev1.ConditionStatus]():
		return keywords{words: truths}
	case reflect.TypeFor[corev1.RestartPolicy](), reflect.TypeFor[corev1.ContainerRestartPolicy]():
		return keywords{[]string{"Always", "OnFailure", "Never"}, true}
	case reflect.TypeFor[batchv1.ConcurrencyPolicy]():
		return keywords{[]string{"Allow", "Forbid", "Replace"}, true}
	case reflect.TypeFor[batchv1.CompletionMode]():
		return keywords{words: []string{"NonIndexed", "Indexed"}}
	case reflect.TypeFor[corev1.PodConditionType]():
		return keywords{words: []string{"PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady", "Ready"}}
	case reflect.TypeFor[batchv1.JobConditionType]():
		return keywords{words: []string{"Complete", "Failed", "FailureTarget", "SuccessCriteriaMet", "Suspended"}}
	}
	return keywords{}
}

// keywordsAt does the same for fields that are plain strings.
func keywordsAt(parent reflect.Type, key string) []string {
	switch {
	case key == "type" && parent.Name() == "Event":
		return []string{corev1.EventTypeNormal, corev1.EventTypeWarning}
	case key == "kind" && strings.HasSuffix(parent.Name(), "Reference"):
		var kinds []string
		for _, b := range builtins {
			kinds = append(kinds, b.kind.Name)
		}
		return kinds
	}
	return nil
}

// spell returns a keyword in its proper letter case, and whether the text is one.
func (k keywords) spell(text string) (string, bool) {
	for _, word := range k.words {
		if strings.EqualFold(word, text) {
			return word, true
		}
	}
	return text, false
}

var shapes struct {
	sync.Mutex
	known map[reflect.Type]*shape
}

func shapeOf(t reflect.Type) *shape {
	shapes.Lock()
	defer shapes.Unlock()
	if shapes.known == nil {
		shapes.known = map[reflect.Type]*shape{}
	}
	return buildShape(t)
}

func buildShape(t reflect.Type) *shape {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if s, ok := shapes.known[t]; ok {
		return s
	}
	s := &shape{goType: t, keywords: keywordsOf(t)}
	shapes.known[t] = s
	switch {
	case s.isTime():
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		shapes.known[t] = nil
	case t.Kind() == reflect.Struct:
		s.fields = map[string]*field{}
		s.addFields(t)
	case t.Kind() == reflect.Slice || t.Kind() == reflect.Map:
		s.element = buildShape(t.Elem())
	}
	return shapes.known[t]
}

func (s *shape) addFields(t reflect.Type) {
	for member := range t.Fields() {
		key, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		switch {
		case member.Anonymous && key == "":
			s.addFields(member.Type)
		case key == "fieldsV1":
			// The snapshot would drop it, and it is half of a pod.
		default:
			f := &field{key: key, index: len(s.fields), shape: buildShape(member.Type)}
			if words := keywordsAt(t, key); words != nil {
				f.shape = &shape{goType: member.Type, keywords: keywords{words: words}}
			}
			s.fields[key], s.fields[fold(key)] = f, f
		}
	}
}

func (s *shape) isTime() bool {
	return s.goType == reflect.TypeFor[metav1.Time]() || s.goType == reflect.TypeFor[metav1.MicroTime]()
}
