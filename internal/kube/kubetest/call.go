package kubetest

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

// Verb is what a call does.
type Verb string

// The verbs.
const (
	Get    Verb = "get"
	List   Verb = "list"
	Create Verb = "create"
	Put    Verb = "put"
	Patch  Verb = "patch"
	Delete Verb = "delete"
)

// Call is one request.
type Call struct {
	Verb                         Verb
	Kind                         kube.Kind
	Namespace, Name, Subresource string
	// Continue is the token of a page that is not the first.
	Continue string
	// Object is the one that a write was given.
	Object kube.Object
	Patch  kube.Patch
}

// IsWrite reports whether the call would change something.
func (c Call) IsWrite() bool { return c.Verb != Get && c.Verb != List }

// IsAction reports whether the call would change a workload, as opposed to an Event, a Lease or an episode.
func (c Call) IsAction() bool {
	return c.IsWrite() && c.Kind != kube.Events && c.Kind != kube.Leases && !c.Kind.Is(kube.Episodes)
}

// String says what the call does, as in "patch Job/etl/status FailureTarget",
// "patch Pod/etl deadline", "delete Pod/etl" or "create Event Stuck on Pod/etl".
func (c Call) String() string {
	if event, ok := c.Object.(*corev1.Event); ok && c.Verb == Create {
		return "create Event " + event.Reason + " on " + event.InvolvedObject.Kind + "/" + event.InvolvedObject.Name
	}
	words := []string{string(c.Verb), path.Join(c.Kind.Name, c.Name, c.Subresource)}
	for _, condition := range c.Patch.Status.Conditions {
		words = append(words, string(condition.Type))
	}
	if phase := c.Patch.Status.Phase; phase != "" {
		words = append(words, "phase="+string(phase))
	}
	if c.Patch.Spec.ActiveDeadlineSeconds != 0 {
		words = append(words, "deadline")
	}
	if c.Patch.Spec.Template != nil || c.Patch.Spec.JobTemplate != nil {
		words = append(words, "template")
	}
	if c.Patch.Annotations[wellknown.Evidence] != "" {
		words = append(words, "evidence")
	}
	return strings.Join(words, " ")
}

// Actions describes the writes to workloads that took effect, in their order.
func (f *Fake) Actions() []string {
	var actions []string
	for _, write := range f.Writes() {
		if write.IsAction() {
			actions = append(actions, write.String())
		}
	}
	return actions
}
