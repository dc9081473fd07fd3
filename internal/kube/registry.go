package kube

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Registry holds the built-in kinds and those that needs bring along, each with all that is needed of it.
// It never changes once it is made.
type Registry struct {
	// needs has one entry for each kind.
	needs []Need
	index map[schema.GroupKind]int
	// scheme holds these kinds alone: client-go's own registers every API group at start-up.
	scheme  *runtime.Scheme
	podMask *Mask
}

// NewRegistry merges needs by kind.
func NewRegistry(needs []Need) *Registry {
	r := &Registry{index: map[schema.GroupKind]int{}, scheme: runtime.NewScheme()}
	for _, row := range builtins {
		r.add(Need{Kind: row.kind, Info: row.info, Optional: true})
	}
	for _, need := range needs {
		r.add(need)
	}
	for _, need := range r.needs {
		if need.Info.Object == nil {
			continue
		}
		gvk := need.Kind.GVK()
		if !r.scheme.IsVersionRegistered(gvk.GroupVersion()) {
			metav1.AddToGroupVersion(r.scheme, gvk.GroupVersion())
		}
		r.scheme.AddKnownTypeWithName(gvk, need.Info.Object)
		r.scheme.AddKnownTypeWithName(gvk.GroupVersion().WithKind(gvk.Kind+"List"), need.Info.List)
	}
	r.podMask = NewMask(largePodFields(), r.Need(Pods).Fields)
	return r
}

func (r *Registry) add(need Need) {
	at, known := r.index[need.Kind.key()]
	if !known {
		r.index[need.Kind.key()] = len(r.needs)
		r.needs = append(r.needs, need)
		return
	}
	merged := &r.needs[at]
	if merged.Kind.MetadataOnly {
		merged.Kind = need.Kind
	}
	if merged.Info.Object == nil && need.Info != (KindInfo{}) {
		merged.Info = need.Info
	}
	merged.Fields = slices.Concat(merged.Fields, need.Fields)
	merged.Annotations = slices.Concat(merged.Annotations, need.Annotations)
	merged.Verbs = slices.Concat(merged.Verbs, need.Verbs)
	merged.Optional = merged.Optional && need.Optional
	merged.Reported = merged.Reported || need.Reported
	merged.WakeOn |= need.WakeOn
}

// Needs returns one Need for each kind, the built-in ones first. The caller must not change them.
func (r *Registry) Needs() []Need { return r.needs }

// Need returns all that is needed of a kind. It is zero for an unknown one.
func (r *Registry) Need(kind Kind) Need {
	if at, known := r.index[kind.key()]; known {
		return r.needs[at]
	}
	return Need{}
}

// Lookup returns the kind of this group and name, with its version and resource.
func (r *Registry) Lookup(name schema.GroupKind) (Kind, bool) {
	kind := r.Need(Kind{Group: name.Group, Name: name.Kind}).Kind
	return kind, kind != Kind{}
}

// Named reads a type as kubectl does: job, jobs, Job or jobs.batch.
func (r *Registry) Named(name string) (Kind, bool) {
	resource, group, _ := strings.Cut(strings.ToLower(name), ".")
	for _, need := range r.needs {
		kind := need.Kind
		names := []string{strings.ToLower(kind.Name), kind.Resource, need.Info.ShortName}
		groups := []string{"", kind.Group, kind.Version + "." + kind.Group}
		if resource != "" && slices.Contains(names, resource) && slices.Contains(groups, group) {
			return kind, true
		}
	}
	return Kind{}, false
}

// Info describes a kind. It is zero for an unknown one.
func (r *Registry) Info(kind Kind) KindInfo { return r.Need(kind).Info }

// Namespaced reports whether objects of a kind live in a namespace, as those of an unknown kind are taken to.
func (r *Registry) Namespaced(kind Kind) bool { return !r.Info(kind).ClusterScoped }

// Wakes reports whether any of these changes to an object of a kind concerns an analyzer.
func (r *Registry) Wakes(kind Kind, changes Trigger) bool { return r.Need(kind).WakeOn&changes != 0 }

// Watched returns the kinds whose changes wake an analyzer, in a namespace or in all. An optional one is
// left to sweeps, so that a right that is missing does not stop the other watches.
func (r *Registry) Watched(namespace string) []Kind {
	var kinds []Kind
	for _, need := range slices.Backward(r.needs) {
		if need.WakeOn&OnChange != 0 && !need.Optional && (namespace == "" || !need.Info.ClusterScoped) {
			kinds = append(kinds, need.Kind)
		}
	}
	return kinds
}

// typed reports whether objects of a kind are read as their Go type.
func (r *Registry) typed(kind Kind) bool { return !kind.MetadataOnly && r.Info(kind).Object != nil }

// custom reports whether a kind's definition may not be installed.
func (r *Registry) custom(kind Kind) bool {
	need := r.Need(kind)
	return need.Info.Custom || need.Kind == Kind{}
}

// newObject returns an empty object of a typed kind.
func (r *Registry) newObject(kind Kind) Object {
	obj, _ := r.Info(kind).Object.DeepCopyObject().(Object)
	return obj
}
