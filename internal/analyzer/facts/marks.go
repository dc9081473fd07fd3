package facts

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// Marked yields whatever can carry the author's marks: the object, its owners and its Namespace.
func (s *Subject) Marked() iter.Seq[kube.Object] {
	return func(yield func(kube.Object) bool) {
		for obj := range s.Chain() {
			if !yield(obj) {
				return
			}
		}
		if s.InNamespace != nil {
			yield(s.InNamespace)
		}
	}
}

// Marks returns an object's values for a key, as an annotation and as a label.
func Marks(obj kube.Object, key string) []string {
	var values []string
	for _, set := range []map[string]string{obj.GetAnnotations(), obj.GetLabels()} {
		if value, ok := set[key]; ok {
			values = append(values, value)
		}
	}
	return values
}

// OptedOut reports whether an object carries the opt-out. Whoever wrote "True" or "yes"
// meant it too, so only "false" is no opt-out.
func OptedOut(obj kube.Object) bool {
	return slices.ContainsFunc(Marks(obj, wellknown.Ignore), func(value string) bool { return !strings.EqualFold(value, "false") })
}

// OwnMode returns the lowest mode that an object asks for, and enforce if it asks for none.
// A Namespace's label is the mode itself, and does not count here.
func OwnMode(obj kube.Object) policy.Mode {
	mode := policy.Enforce
	for _, value := range modeMarks(obj) {
		if slices.Contains(policy.Modes, policy.Mode(value)) {
			mode = policy.Lower(mode, policy.Mode(value))
		}
	}
	return mode
}

func modeMarks(obj kube.Object) []string {
	values := Marks(obj, wellknown.Mode)
	if _, labelled := obj.GetLabels()[wellknown.Mode]; labelled && kube.KindOf(obj) == kube.Namespaces {
		return values[:len(values)-1]
	}
	return values
}

// MarkError names the first of an object's marks that cannot be read. Its author may have meant an opt-out.
func MarkError(obj kube.Object) error {
	var misspelt []string
	for _, set := range []map[string]string{obj.GetAnnotations(), obj.GetLabels()} {
		for key := range set {
			if wellknown.Misspelt(key) {
				misspelt = append(misspelt, key)
			}
		}
	}
	if len(misspelt) > 0 {
		return fmt.Errorf("%s has %q, which is none of unstick's marks", RefOf(obj), slices.Min(misspelt))
	}
	for _, value := range modeMarks(obj) {
		if !slices.Contains(policy.Modes, policy.Mode(value)) {
			return fmt.Errorf("%s of %s: %q is not off, observe or enforce", wellknown.Mode, RefOf(obj), value)
		}
	}
	_, _, err := ownGrace(obj)
	return err
}

// Protected reports whether an object's own marks forbid an action on it.
func Protected(obj kube.Object) bool {
	return OptedOut(obj) || OwnMode(obj) != policy.Enforce || MarkError(obj) != nil
}

// MarkError names the first mark of the object, an owner or the Namespace that cannot be read.
func (s *Subject) MarkError() error {
	for _, marked := range append([]*Subject{s}, s.Members...) {
		for obj := range marked.Marked() {
			if err := MarkError(obj); err != nil {
				return err
			}
		}
	}
	return nil
}

// Grace returns how long a cause must hold for this object. The nearest mark replaces the policy's grace,
// but does not undercut the Namespace's. One that cannot be read is passed over here, and holds the action.
func (s *Subject) Grace(cause finding.Cause) time.Duration {
	grace := time.Duration(*s.Settings(cause).Grace)
	// Airflow requeues a task that has not started after ten minutes, and never says why.
	if s.OwnerProfile.Worker && s.Pod.Status.Phase == corev1.PodPending {
		grace = min(grace, time.Duration(s.Policy.Workers.MaxGrace))
	}
	var longest time.Duration
	members := s.Members
	if len(members) == 0 {
		members = []*Subject{s}
	}
	for _, member := range members {
		longest = max(longest, member.markedGrace(grace))
	}
	if s.InNamespace != nil {
		least, _, _ := ownGrace(s.InNamespace)
		longest = max(longest, least)
	}
	return longest
}

func (s *Subject) markedGrace(otherwise time.Duration) time.Duration {
	for obj := range s.Marked() {
		if grace, ok, _ := ownGrace(obj); ok {
			return grace
		}
	}
	return otherwise
}

// ownGrace returns the longer of an object's two graces, and whether it has one.
func ownGrace(obj kube.Object) (longest time.Duration, ok bool, err error) {
	for _, value := range Marks(obj, wellknown.Grace) {
		if value == "" {
			continue
		}
		var grace policy.Duration
		if err := grace.UnmarshalText([]byte(value)); err != nil {
			return 0, false, fmt.Errorf("%s of %s: %w", wellknown.Grace, RefOf(obj), err)
		}
		longest, ok = max(longest, time.Duration(grace)), true
	}
	return longest, ok, nil
}
