// Package events reads the CloudEvents that wake unstick, sends its own, and makes those
// of an ApiServerSource where there is none.
package events

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
)

// Hint is a request to reconcile an object. It names it, and nothing more: an event may be late,
// repeated or forged. The zero Hint is that of an event of no interest.
type Hint struct {
	// Sweep asks for a sweep of the namespace, or of all that are enrolled if that is empty.
	Sweep bool

	APIVersion, Kind, Namespace, Name string
	// Bereaved means that the object is the owner of a pod that was deleted.
	Bereaved bool
	// StartingSince is set for a pod or a Job that is starting and shows no trouble.
	StartingSince time.Time
}

// kinds is a variable so that a test can add one.
var kinds = registry.Kinds

// lenient reads JSON as the API server does.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Parse reads the hint in a valid CloudEvent. It fails if the event is of a type
// that unstick reads and its data is broken.
func Parse(e *event.Event) (Hint, error) {
	if e.Type() == apiserversource.Ping {
		namespace := apiserversource.Extension(e, "namespace")
		if namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
			return Hint{}, fmt.Errorf("the extension namespace is %q, which is not the name of a namespace", namespace)
		}
		return Hint{Sweep: true, Namespace: namespace}, nil
	}
	change, ok := apiserversource.ChangeOf(e.Type())
	if !ok {
		return Hint{}, nil
	}
	var body partialObject
	if err := json.Unmarshal(e.Data(), &body, lenient); err != nil {
		// Another kind may have a field of the same name and another type.
		body = partialObject{}
		if json.Unmarshal(e.Data(), &body.header, lenient) != nil || body.Kind == "" || hasFilter(body.kind()) {
			return Hint{}, fmt.Errorf("the data is not the JSON of a Kubernetes object: %w", err)
		}
	}
	if body.Kind == "" || body.APIVersion == "" || body.Name == "" && body.Metadata.Name == "" {
		return Hint{}, errors.New("the data lacks an apiVersion, a kind or a name")
	}
	if change.Reference {
		return checked(body.referenceHint(change)), nil
	}
	return checked(body.resourceHint(change)), nil
}

// About returns the hint in a Kubernetes Event.
func About(e *corev1.Event) Hint {
	about := &e.InvolvedObject
	body := partialObject{Type: e.Type, InvolvedObject: reference{about.APIVersion, about.Kind, about.Namespace, about.Name}}
	body.Metadata.Name, body.Metadata.Namespace = e.Name, e.Namespace
	return checked(body.eventHint())
}

// checked drops a hint whose names no object could have, before they become part of a URL.
func checked(hint Hint) Hint {
	if hint.Name == "" || len(validation.IsDNS1123Subdomain(hint.Name)) > 0 {
		return Hint{}
	}
	kind, _ := kube.KindFor(hint.APIVersion, hint.Kind)
	if need := kinds().Need(kind); need.Info.ClusterScoped && need.WakeOn != 0 {
		// An Event about such an object has a namespace of its own.
		hint.Namespace = ""
	} else if len(validation.IsDNS1123Label(hint.Namespace)) > 0 {
		return Hint{}
	}
	return hint
}

// isOwnEvent reports whether unstick wrote a Kubernetes Event: its name is a digest of 20 digits, which for an
// incident is followed by a number. An object's Events are named after it and end in 16 digits, so even those
// of a pod called unstick differ.
func isOwnEvent(name string) bool {
	const digestLength, longestNumber = 20, 9
	id, ok := strings.CutPrefix(name, kube.Component+".")
	digest, number, _ := strings.Cut(id, ".")
	return ok && len(digest) == digestLength && len(number) <= longestNumber && strings.Trim(number, "0123456789") == ""
}
