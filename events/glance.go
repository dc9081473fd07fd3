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

// glance is the few fields of a pod, a Job, an Event or a reference that tell whether it is
// worth a look. Most events are not, and decoding the whole object would cost more than the rest.
type glance struct {
	reference `json:",inline"`
	Metadata  struct {
		Namespace string      `json:"namespace"`
		Name      string      `json:"name"`
		Created   time.Time   `json:"creationTimestamp"`
		Deleted   string      `json:"deletionTimestamp"`
		Owners    []reference `json:"ownerReferences"`
		Managed   bulk        `json:"managedFields"`
	} `json:"metadata"`
	Spec bulk `json:"spec"`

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

// bulk is a large value of no interest. Passing over it whole is quicker than what
// the decoder does with an unknown field, which it reads token by token.
type bulk struct{}

func (*bulk) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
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

func (g *glance) kind() kube.Kind {
	if g.Kind == kube.Events.Name && g.APIVersion == "events.k8s.io/v1" {
		return kube.Events
	}
	kind, _ := kube.KindFor(g.APIVersion, g.Kind)
	return kind
}

// referenceHint has only a name to go by, so every change to a pod, a Job or an Event costs a read.
func (g *glance) referenceHint(change apiserversource.Change) Hint {
	hint := g.hint()
	if g.kind() == kube.Events {
		hint.APIVersion = kube.Events.Version
	}
	if change.Deleted || g.kind() == kube.Events && ours(g.Name) {
		return Hint{}
	}
	return hint
}

func (g *glance) resourceHint(change apiserversource.Change) Hint {
	self := Hint{APIVersion: g.APIVersion, Kind: g.Kind, Namespace: g.Metadata.Namespace, Name: g.Metadata.Name}
	switch kind := g.kind(); {
	case change.Deleted && kind == kube.Pods && len(g.Metadata.Owners) > 0:
		owner := g.Metadata.Owners[0].hint()
		owner.Namespace, owner.Bereaved = self.Namespace, true
		return owner
	case change.Deleted || g.Metadata.Deleted != "":
		return Hint{}
	case kind == kube.Events:
		return g.eventHint()
	case kind == kube.Pods:
		return g.podHint(self)
	case kind == kube.Jobs:
		return g.jobHint(self)
	default:
		return Hint{}
	}
}

// jobHint asks for a look at an unfinished Job of which no pod is ready.
func (g *glance) jobHint(self Hint) Hint {
	if g.Status.Ready > 0 || slices.ContainsFunc(g.Status.Conditions, func(c condition) bool { return c.Status == corev1.ConditionTrue }) {
		return Hint{}
	}
	self.StartingSince = g.Metadata.Created
	return self
}

func (g *glance) eventHint() Hint {
	about := cmp.Or(g.InvolvedObject, g.Regarding)
	if g.Type != corev1.EventTypeWarning || ours(g.Metadata.Name) || about.Kind == kube.Events.Name {
		return Hint{}
	}
	about.Namespace = g.Metadata.Namespace
	// Some senders leave the API version out.
	if about.APIVersion == "" && about.Kind == kube.Jobs.Name {
		about.APIVersion = "batch/v1"
	}
	return about.hint()
}

func (g *glance) podHint(self Hint) Hint {
	status := &g.Status
	troubled := slices.ContainsFunc(status.Inits, container.troubled) || slices.ContainsFunc(status.Containers, container.troubled) ||
		slices.ContainsFunc(status.Conditions, func(c condition) bool { return c.Reason == corev1.PodReasonUnschedulable })
	// A container that has ended beside one that has not may be outlived by a sidecar.
	ended := slices.ContainsFunc(status.Containers, func(c container) bool { return c.State.Terminated != nil }) && len(status.Containers) > 1
	switch {
	case status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed:
		return Hint{}
	case troubled || ended:
		return self
	case status.Phase == corev1.PodRunning:
		return Hint{}
	default:
		self.StartingSince = g.Metadata.Created
		return self
	}
}

func (c container) troubled() bool {
	if waiting := c.State.Waiting; waiting != nil {
		return waiting.Reason != "ContainerCreating" && waiting.Reason != "PodInitializing"
	}
	return c.State.Terminated != nil && c.State.Terminated.ExitCode != 0 && c.Restarts > 0
}
