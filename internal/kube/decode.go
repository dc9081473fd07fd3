package kube

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
)

// Decode reads the JSON of one object of the given type. An Event of either API becomes a
// core Event, any version of a kind with Go types becomes the current one, and any other
// kind is unstructured.
func (r *Registry) Decode(apiVersion, kindName string, data []byte) (Object, error) {
	return r.DecodeWith(apiVersion, kindName, data, unmarshalExact)
}

// Decode is Registry.Decode for the built-in kinds alone.
func Decode(apiVersion, kindName string, data []byte) (Object, error) {
	return builtin.Decode(apiVersion, kindName, data)
}

// DecodeWith is Decode with another JSON decoder, which is given a typed object or a *map[string]any.
func (r *Registry) DecodeWith(apiVersion, kindName string, data []byte, unmarshal func([]byte, any) error) (Object, error) {
	obj, err := r.decode(apiVersion, kindName, data, unmarshal)
	if err == nil && obj.GetName() == "" {
		err = errors.New("metadata.name is missing")
	}
	if err != nil {
		return nil, fmt.Errorf("not a valid %s: %w", kindName, err)
	}
	return obj, nil
}

func (r *Registry) decode(apiVersion, kindName string, data []byte, unmarshal func([]byte, any) error) (Object, error) {
	if kindName == Events.Name && strings.HasPrefix(apiVersion, eventsv1.GroupName+"/") {
		var event eventsv1.Event
		err := unmarshal(data, &event)
		return setGVK(coreEvent(&event), Events), err
	}
	kind, _ := KindFor(apiVersion, kindName)
	if r.typed(kind) {
		obj := r.newObject(kind)
		err := unmarshal(data, obj)
		return setGVK(obj, r.Need(kind).Kind), err
	}
	obj := &unstructured.Unstructured{}
	err := unmarshal(data, &obj.Object)
	return setGVK(obj, kind), err
}

func setGVK(obj Object, kind Kind) Object {
	obj.GetObjectKind().SetGroupVersionKind(kind.GVK())
	return obj
}

func coreEvent(e *eventsv1.Event) *corev1.Event {
	event := &corev1.Event{
		ObjectMeta:          e.ObjectMeta,
		InvolvedObject:      e.Regarding,
		Reason:              e.Reason,
		Message:             e.Note,
		Type:                e.Type,
		Action:              e.Action,
		Source:              e.DeprecatedSource,
		FirstTimestamp:      e.DeprecatedFirstTimestamp,
		LastTimestamp:       e.DeprecatedLastTimestamp,
		Count:               e.DeprecatedCount,
		EventTime:           e.EventTime,
		ReportingController: e.ReportingController,
		ReportingInstance:   e.ReportingInstance,
	}
	if e.Series != nil {
		event.Series = &corev1.EventSeries{Count: e.Series.Count, LastObservedTime: e.Series.LastObservedTime}
	}
	return event
}

// maxQuantityDigits bounds a quantity's length and its exponent.
const maxQuantityDigits = 1000

// ParseQuantity is resource.ParseQuantity for text that no API server has checked.
// That function, and arithmetic on its result, compute every digit of 1e-999999999.
func ParseQuantity(text string) (resource.Quantity, error) {
	text = strings.TrimSpace(text)
	exponent := 0
	if at := strings.LastIndexAny(text, "eE"); at >= 0 {
		// The suffixes E and Ei give zero, and an overflow gives the largest number.
		exponent, _ = strconv.Atoi(text[at+1:])
	}
	if len(text) > maxQuantityDigits || exponent > maxQuantityDigits || exponent < -maxQuantityDigits {
		return resource.Quantity{}, fmt.Errorf("a quantity beyond the limit of %d digits", maxQuantityDigits)
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil {
		return quantity, errors.New("not a quantity, such as 500m or 2Gi")
	}
	return quantity, nil
}

// unmarshalExact reads JSON as the API server does, but with ParseQuantity.
func unmarshalExact(data []byte, into any) error {
	if _, unstructured := into.(*map[string]any); unstructured {
		// This one keeps whole numbers as int64.
		return kubejson.Unmarshal(data, into)
	}
	return json.Unmarshal(data, into, exactOptions)
}

var exactOptions = json.JoinOptions(
	jsontext.AllowDuplicateNames(true),
	jsontext.AllowInvalidUTF8(true),
	json.WithUnmarshalers(json.UnmarshalFunc(func(value []byte, into *resource.Quantity) (err error) {
		if string(value) != "null" {
			*into, err = ParseQuantity(strings.Trim(string(value), `"`))
		}
		return err
	})),
)
