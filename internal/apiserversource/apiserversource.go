// Package apiserversource is the form of the CloudEvents that Knative's sources send.
package apiserversource

import (
	"path"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/cloudevents/sdk-go/v2/types"
	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/unstick/unstick/internal/kube"
)

// Ping is the type of a PingSource's events.
const Ping = "dev.knative.sources.ping"

const (
	resourcePrefix  = "dev.knative.apiserver.resource."
	referencePrefix = "dev.knative.apiserver.ref."
)

var verbs = map[watch.EventType]string{watch.Added: "add", watch.Modified: "update", watch.Deleted: "delete"}

// Change is what the type of an ApiServerSource's event says.
type Change struct {
	// Reference means that the data only names the object.
	Reference        bool
	Updated, Deleted bool
}

// ChangeOf reads an event's type, and reports whether it is an ApiServerSource's.
func ChangeOf(eventType string) (Change, bool) {
	verb, reference := strings.CutPrefix(eventType, referencePrefix)
	if !reference {
		verb = strings.TrimPrefix(eventType, resourcePrefix)
	}
	known := verb != eventType && (verb == "add" || verb == "update" || verb == "delete")
	return Change{Reference: reference, Updated: verb == "update", Deleted: verb == "delete"}, known
}

// Resource returns the event for a change to an object, whose JSON is data.
func Resource(source string, change watch.EventType, kind kube.Kind, obj kube.Object, data []byte, at time.Time) *event.Event {
	apiVersion, _ := kind.GVK().ToAPIVersionAndKind()
	e := newEvent(resourcePrefix+verbs[change], source, at)
	// Also for core kinds, whose real path begins /api.
	e.SetSubject(path.Join("/apis", apiVersion, "namespaces", obj.GetNamespace(), kind.Resource, obj.GetName()))
	e.SetExtension("apiversion", apiVersion)
	e.SetExtension("kind", kind.Name)
	e.SetExtension("namespace", obj.GetNamespace())
	e.SetExtension("name", obj.GetName())
	e.SetDataContentType(event.ApplicationJSON)
	e.DataEncoded = data
	return e
}

// NewPing returns a ping that asks for a sweep of a namespace, or of all if that is empty.
func NewPing(namespace string, at time.Time) *event.Event {
	e := newEvent(Ping, "/unstick/ping", at)
	if namespace != "" {
		e.SetExtension("namespace", namespace)
	}
	return e
}

func newEvent(eventType, source string, at time.Time) *event.Event {
	e := event.New()
	e.SetID(uuid.NewString())
	e.SetType(eventType)
	e.SetSource(source)
	e.SetTime(at)
	return &e
}

// Extension returns an extension of an event as text.
func Extension(e *event.Event, name string) string {
	value, _ := types.Format(e.Extensions()[name])
	return value
}
