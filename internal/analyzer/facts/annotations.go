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

// ChainAndNamespace yields all that can carry unstick's labels and annotations: the object, its owners and its Namespace.
func (s *Subject) ChainAndNamespace() iter.Seq[kube.Object] {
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

// MetadataValues returns an object's values for a key, as an annotation and as a label.
func MetadataValues(obj kube.Object, key string) []string {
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
	return slices.ContainsFunc(MetadataValues(obj, wellknown.Ignore), func(value string) bool { return !strings.EqualFold(value, "false") })
}

// OwnMode returns the lowest mode that an object asks for, and enforce if it asks for none.
// A Namespace's label is the mode itself, and does not count here.
func OwnMode(obj kube.Object) policy.Mode {
	mode := policy.Enforce
	for _, value := range modeValues(obj) {
		if slices.Contains(policy.Modes, policy.Mode(value)) {
			mode = policy.Lower(mode, policy.Mode(value))
		}
	}
	return mode
}

func modeValues(obj kube.Object) []string {
	values := MetadataValues(obj, wellknown.Mode)
	if _, labelled := obj.GetLabels()[wellknown.Mode]; labelled && kube.KindOf(obj) == kube.Namespaces {
		return values[:len(values)-1]
	}
	return values
}

// invalidSetting reports a label or annotation for unstick that is misspelt or has an invalid value.
// Its author may have meant an opt-out.
func invalidSetting(obj kube.Object) error {
	var misspelt []string
	for _, set := range []map[string]string{obj.GetAnnotations(), obj.GetLabels()} {
		for key := range set {
			if wellknown.Misspelt(key) {
				misspelt = append(misspelt, key)
			}
		}
	}
	if len(misspelt) > 0 {
		return fmt.Errorf("%s has %q, which is none of unstick's labels and annotations", RefOf(obj), slices.Min(misspelt))
	}
	for _, value := range modeValues(obj) {
		if !slices.Contains(policy.Modes, policy.Mode(value)) {
			return fmt.Errorf("%s of %s: %q is not off, observe or enforce", wellknown.Mode, RefOf(obj), value)
		}
	}
	_, _, err := ownGrace(obj)
	return err
}

// Protected reports whether an object's own labels or annotations forbid an action on it.
func Protected(obj kube.Object) bool {
	return OptedOut(obj) || OwnMode(obj) != policy.Enforce || invalidSetting(obj) != nil
}

// InvalidSetting reports the first invalid label or annotation for unstick on the object, an owner or the Namespace.
func (s *Subject) InvalidSetting() error {
	for _, member := range append([]*Subject{s}, s.Members...) {
		for obj := range member.ChainAndNamespace() {
			if err := invalidSetting(obj); err != nil {
				return err
			}
		}
	}
	return nil
}

// Grace returns how long a cause must hold for this object. The nearest unstick/grace replaces the policy's,
// but does not undercut the Namespace's. An invalid one is ignored here, and a guard holds the action for it.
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
		longest = max(longest, member.nearestGrace(grace))
	}
	if s.InNamespace != nil {
		least, _, _ := ownGrace(s.InNamespace)
		longest = max(longest, least)
	}
	return longest
}

func (s *Subject) nearestGrace(otherwise time.Duration) time.Duration {
	for obj := range s.ChainAndNamespace() {
		if grace, ok, _ := ownGrace(obj); ok {
			return grace
		}
	}
	return otherwise
}

// ownGrace returns an object's unstick/grace, the longer if it is both a label and an annotation.
func ownGrace(obj kube.Object) (longest time.Duration, ok bool, err error) {
	for _, value := range MetadataValues(obj, wellknown.Grace) {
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
