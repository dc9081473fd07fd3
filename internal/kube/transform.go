package kube

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

// largePodFields are dropped from a pod, but for what a Need names. Other kinds are too few to matter.
func largePodFields() []string {
	status := []string{"volumeMounts", "resources", "user", "allocatedResources"}
	return slices.Concat(
		Under("spec", "tolerations", "affinity", "containers", "initContainers"),
		Under("status.containerStatuses", status...), Under("status.initContainerStatuses", status...),
	)
}

// Trim drops, in place, the large fields that no Need names, so that a large namespace fits in little
// memory. It is safe because nothing read here is ever written back whole, but for the Lease.
func (r *Registry) Trim(obj Object) Object {
	if KindOf(obj) == Leases {
		return obj
	}
	// Who wrote when stays: it is the API server's word against a node's clock.
	if managed := obj.GetManagedFields(); len(managed) > 0 {
		for i := range managed {
			managed[i].FieldsV1 = nil
		}
		obj.SetManagedFields(managed)
	}
	if annotations := obj.GetAnnotations(); annotations[corev1.LastAppliedConfigAnnotation] != "" {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		obj.SetAnnotations(annotations)
	}
	if pod, ok := obj.(*corev1.Pod); ok {
		r.podMask.Apply(pod)
		// An environment is large, and is only ever compared with a StatefulSet's template.
		if owner := OwnerOf(pod); owner == nil || owner.Kind != StatefulSets.Name {
			dropEnvironments(pod.Spec.InitContainers)
			dropEnvironments(pod.Spec.Containers)
		}
		// Only a claim outlives the pod that mounts it. A Need keeps the others by naming them all.
		if Finished(pod) && !slices.Contains(r.Need(Pods).Fields, "spec.volumes") {
			pod.Spec.Volumes = claimVolumes(pod)
		}
	}
	return obj
}

func claimVolumes(pod *corev1.Pod) (claims []corev1.Volume) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims = append(claims, volume)
		}
	}
	return claims
}

func dropEnvironments(containers []corev1.Container) {
	for i := range containers {
		containers[i].Env, containers[i].EnvFrom = nil, nil
	}
}

// Mask says which fields of an object stay. The longest path that it has for a field decides,
// so to keep a parent does not keep a child that is dropped by name. A nil Mask keeps everything.
type Mask struct {
	// drop and keep say that the path was named. With neither, its parent decides.
	drop, keep bool
	fields     map[string]*Mask
}

// NewMask takes JSON paths without list indexes. The empty one is the whole object. A path in both lists is kept.
func NewMask(drop, keep []string) *Mask {
	root := &Mask{}
	for _, path := range drop {
		root.at(path).drop = true
	}
	for _, path := range keep {
		root.at(path).keep = true
	}
	root.inherit(false)
	return root
}

func (m *Mask) at(path string) *Mask {
	if path == "" {
		return m
	}
	name, rest, _ := strings.Cut(path, ".")
	if m.fields == nil {
		m.fields = map[string]*Mask{}
	}
	if m.fields[name] == nil {
		m.fields[name] = &Mask{}
	}
	return m.fields[name].at(rest)
}

// inherit leaves in drop what becomes of the fields that have no Mask, and in keep whether anything stays.
func (m *Mask) inherit(parentDrops bool) {
	m.drop = !m.keep && (m.drop || parentDrops)
	m.keep = !m.drop
	for _, field := range m.fields {
		field.inherit(m.drop)
		m.keep = m.keep || field.keep
	}
}

// field returns the Mask of a field, and whether any of it stays.
func (m *Mask) field(name string) (*Mask, bool) {
	if field := m.fields[name]; field != nil {
		return field, field.keep
	}
	return nil, !m.drop
}

// Apply removes fields in place, from a pointer to a struct or from decoded JSON.
func (m *Mask) Apply(value any) { m.apply(reflect.ValueOf(value)) }

func (m *Mask) apply(value reflect.Value) {
	if m == nil || len(m.fields) == 0 && !m.drop {
		return
	}
	switch value.Kind() { //nolint:exhaustive // Other values have no fields.
	case reflect.Pointer, reflect.Interface:
		m.apply(value.Elem())
	case reflect.Slice:
		for i := range value.Len() {
			m.apply(value.Index(i))
		}
	case reflect.Map:
		for key, member := range value.Seq2() {
			if field, stays := m.field(key.String()); stays {
				field.apply(member)
			} else {
				value.SetMapIndex(key, reflect.Value{})
			}
		}
	case reflect.Struct:
		for i, name := range jsonNames(value.Type()) {
			switch field, stays := m.field(name); {
			case name == "":
				m.apply(value.Field(i)) // An inline struct.
			case stays:
				field.apply(value.Field(i))
			default:
				value.Field(i).SetZero()
			}
		}
	}
}

var jsonNamesOf sync.Map

func jsonNames(t reflect.Type) []string {
	if names, ok := jsonNamesOf.Load(t); ok {
		return names.([]string)
	}
	names := make([]string, t.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(t.Field(i).Tag.Get("json"), ",")
	}
	jsonNamesOf.Store(t, names)
	return names
}
