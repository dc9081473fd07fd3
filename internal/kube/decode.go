package kube

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
