package kube

import (
	"encoding/json"
	"errors"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Patch is every change that unstick can make to an existing object. What has no field
// here, such as an image or a finalizer, cannot be written.
type Patch struct {
	Annotations map[string]string
	Spec        SpecPatch
	Status      StatusPatch
}

// SpecPatch is a change to the spec of a pod, a Job or a holder of templates.
type SpecPatch struct {
	ActiveDeadlineSeconds int64          `json:"activeDeadlineSeconds,omitzero"`
	Template              *TemplatePatch `json:"template,omitempty"`
	JobTemplate           *TemplatePatch `json:"jobTemplate,omitempty"`
	// InitContainerOrder is a directive of the strategic merge: it moves containers and changes none.
	InitContainerOrder []ContainerName `json:"$setElementOrder/initContainers,omitempty"`
}

// TemplatePatch is a change to a pod template or a Job template.
type TemplatePatch struct {
	Spec SpecPatch `json:"spec"`
}

// ContainerName is the merge key of a container.
type ContainerName struct {
	Name string `json:"name"`
}

// StatusPatch is a change to the status of a pod or a Job.
type StatusPatch struct {
	Phase   corev1.PodPhase `json:"phase,omitempty"`
	Reason  string          `json:"reason,omitempty"`
	Message string          `json:"message,omitempty"`
	// Conditions are merged by type. Those of pods and Jobs have the same fields.
	Conditions []batchv1.JobCondition `json:"conditions,omitempty"`
}

type patchMetadata struct {
	UID             types.UID         `json:"uid,omitempty"`
	ResourceVersion string            `json:"resourceVersion,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
}

// JSON returns the patch as a person would give it to kubectl.
func (p Patch) JSON() ([]byte, error) { return p.marshal(patchMetadata{Annotations: p.Annotations}) }

// For returns the patch as JSON, tied to the UID and resourceVersion with which obj was read.
func (p Patch) For(obj Object) ([]byte, error) {
	if obj.GetUID() == "" || obj.GetResourceVersion() == "" {
		return nil, errors.New("no write is made without a UID and a resourceVersion")
	}
	return p.marshal(patchMetadata{obj.GetUID(), obj.GetResourceVersion(), p.Annotations})
}

func (p Patch) marshal(metadata patchMetadata) ([]byte, error) {
	return json.Marshal(struct {
		Metadata patchMetadata `json:"metadata,omitzero"`
		Spec     SpecPatch     `json:"spec,omitzero"`
		Status   StatusPatch   `json:"status,omitzero"`
	}{metadata, p.Spec, p.Status})
}

// ReorderPatch returns the patch that puts the init containers of a workload's template in this order.
func ReorderPatch(kind Kind, order []string) Patch {
	var pod SpecPatch
	for _, name := range order {
		pod.InitContainerOrder = append(pod.InitContainerOrder, ContainerName{Name: name})
	}
	spec := SpecPatch{Template: &TemplatePatch{Spec: pod}}
	if kind == CronJobs {
		spec = SpecPatch{JobTemplate: &TemplatePatch{Spec: spec}}
	}
	return Patch{Spec: spec}
}
