package events

import (
	"cmp"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
)

// partialObject is the few fields of a pod, a Job, an Event or a reference that tell whether it is
// worth a reconcile. Most events are not, and decoding the whole object would cost more than the rest.
type partialObject struct {
	header `json:",inline"`
	Spec   skipped `json:"spec"`

	Type           string    `json:"type"`
	InvolvedObject reference `json:"involvedObject"`
	Regarding      reference `json:"regarding"`

	Status struct {
		Phase      corev1.PodPhase `json:"phase"`
		Ready      int             `json:"ready"`
		Conditions []condition     `json:"conditions"`
		Inits      []container     `json:"initContainerStatuses"`
		Containers []container     `json:"containerStatuses"`
	} `json:"status"`
}

// header is what objects of every kind have.
type header struct {
	reference `json:",inline"`
	Metadata  struct {
		Namespace string      `json:"namespace"`
		Name      string      `json:"name"`
		Created   time.Time   `json:"creationTimestamp"`
		Deleted   string      `json:"deletionTimestamp"`
		Owners    []reference `json:"ownerReferences"`
		Managed   skipped     `json:"managedFields"`
	} `json:"metadata"`
}

// skipped is a large value of no interest. Passing over it whole is quicker than what
// the decoder does with an unknown field, which it reads token by token.
type skipped struct{}

func (*skipped) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	_, err := decoder.ReadValue()
	return err
}

type reference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
}

type condition struct {
	Status corev1.ConditionStatus `json:"status"`
	Reason string                 `json:"reason"`
}

type container struct {
	Restarts int `json:"restartCount"`
	State    struct {
		Waiting *struct {
			Reason string `json:"reason"`
		} `json:"waiting"`
		Terminated *struct {
			ExitCode int `json:"exitCode"`
		} `json:"terminated"`
	} `json:"state"`
}

func (r reference) hint() Hint {
	return Hint{APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

func (o *header) kind() kube.Kind {
	if o.Kind == kube.Events.Name && o.APIVersion == "events.k8s.io/v1" {
		return kube.Events
	}
	kind, _ := kube.KindFor(o.APIVersion, o.Kind)
	return kind
}

// referenceHint has only a name to go by, so every change to a pod, a Job or an Event costs a read.
func (o *partialObject) referenceHint(change apiserversource.Change) Hint {
	hint := o.hint()
	if o.kind() == kube.Events {
		hint.APIVersion = kube.Events.Version
	}
	if change.Deleted || o.kind() == kube.Events && isOwnEvent(o.Name) {
		return Hint{}
	}
	return hint
}

func (o *partialObject) resourceHint(change apiserversource.Change) Hint {
	self := Hint{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Metadata.Namespace, Name: o.Metadata.Name}
	switch kind := o.kind(); {
	case change.Deleted && kind == kube.Pods && len(o.Metadata.Owners) > 0:
		owner := o.Metadata.Owners[0].hint()
		owner.Namespace, owner.Bereaved = self.Namespace, true
		return owner
	case change.Deleted || !kinds().Wakes(kind, kube.OnChange):
		return Hint{}
	case !hasFilter(kind):
		return self
	case o.Metadata.Deleted != "":
		return Hint{}
	case kind == kube.Events:
		return o.eventHint()
	case kind == kube.Pods:
		return o.podHint(self)
	default:
		return o.jobHint(self)
	}
}

// hasFilter reports whether only some of a kind's changes matter, as they are too many to read the object for each.
func hasFilter(kind kube.Kind) bool {
	return kind == kube.Pods || kind == kube.Jobs || kind == kube.Events
}

// jobHint asks for a reconcile of an unfinished Job of which no pod is ready.
func (o *partialObject) jobHint(self Hint) Hint {
	ended := slices.ContainsFunc(o.Status.Conditions, func(c condition) bool { return c.Status == corev1.ConditionTrue })
	if o.Status.Ready > 0 || ended {
		return Hint{}
	}
	self.StartingSince = o.Metadata.Created
	return self
}

func (o *partialObject) eventHint() Hint {
	about := cmp.Or(o.InvolvedObject, o.Regarding)
	if o.Type != corev1.EventTypeWarning || isOwnEvent(o.Metadata.Name) || about.Kind == kube.Events.Name {
		return Hint{}
	}
	about.Namespace = o.Metadata.Namespace
	// Some senders leave the API version out.
	if about.APIVersion == "" {
		if kind, _ := kinds().Named(about.Kind); kind.Group != "" && kinds().Wakes(kind, kube.OnWarning) {
			about.APIVersion = kind.GVK().GroupVersion().String()
		}
	}
	return about.hint()
}

func (o *partialObject) podHint(self Hint) Hint {
	status := &o.Status
	troubled := slices.ContainsFunc(status.Inits, container.troubled) ||
		slices.ContainsFunc(status.Containers, container.troubled) ||
		slices.ContainsFunc(status.Conditions, func(c condition) bool { return c.Reason == corev1.PodReasonUnschedulable })
	// If one of several containers has ended, a sidecar may be keeping the pod running.
	ended := len(status.Containers) > 1 &&
		slices.ContainsFunc(status.Containers, func(c container) bool { return c.State.Terminated != nil })
	switch {
	case status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed:
		return Hint{}
	case troubled || ended:
		return self
	case status.Phase == corev1.PodRunning:
		return Hint{}
	default:
		self.StartingSince = o.Metadata.Created
		return self
	}
}

func (c container) troubled() bool {
	if waiting := c.State.Waiting; waiting != nil {
		return waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing"
	}
	return c.State.Terminated != nil && c.State.Terminated.ExitCode != 0 && c.Restarts > 0
}
