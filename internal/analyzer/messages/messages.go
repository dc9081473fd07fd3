// Package messages reads what Kubernetes says about a pod that does not start,
// and tells the cause, in plain words, with its fix.
//
// Some causes get workloads killed, so they are given only to a message that
// retrying cannot cure. Whatever is unknown, ambiguous or mixed is only explained.
package messages

import (
	"github.com/unstick/unstick/internal/finding"
)

// Stage is the step of a pod's start that a message comes from.
type Stage int

// The stages.
const (
	// Mount is a FailedMount, FailedAttachVolume or FailedMapVolume Event.
	Mount Stage = iota
	// Pull is a container's waiting message, or a Failed Event, for ErrImagePull, ImagePullBackOff,
	// InvalidImageName, ErrImageNeverPull, ImageInspectError, RegistryUnavailable or SignatureValidationFailed.
	Pull
	// Create is the message of CreateContainerConfigError or CreateContainerError.
	Create
	// Sandbox is a FailedCreatePodSandBox or NetworkNotReady Event.
	Sandbox
	// Schedule is the PodScheduled condition or a FailedScheduling Event.
	Schedule
	// Admit is a FailedCreate Event on a workload.
	Admit

	// The stages below decide no cause, and only supply a summary and a fix. The policy's patterns do not apply to them.

	// Start is the message of StartError, ContainerCannotRun or RunContainerError.
	Start
	// Devices is a FailedPrepareDynamicResources Event.
	Devices
	// Reject is the status message of a pod that the kubelet has rejected or evicted.
	Reject
	// Kill is a FailedKillPod Event.
	Kill
	// Provision is an Event on a claim that is not bound.
	Provision
	// ScaleUp is an Event in which the cluster autoscaler or Karpenter says why it adds no node.
	ScaleUp
)

// The causes that a message can show.
const (
	VolumeSourceMissing finding.Cause = "volume-source-missing"
	VolumeRefused       finding.Cause = "volume-refused"
	VolumeFailing       finding.Cause = "volume-failing"
	ClaimMissing        finding.Cause = "claim-missing"
	ContainerConfig     finding.Cause = "container-config"
	ImageInvalid        finding.Cause = "image-invalid"
	ImageUnavailable    finding.Cause = "image-unavailable"
	ImagePullFailing    finding.Cause = "image-pull-failing"
	SandboxFailing      finding.Cause = "sandbox-failing"
	PodsRefused         finding.Cause = "pods-refused"
	PodsDelayed         finding.Cause = "pods-delayed"
	Unschedulable       finding.Cause = "unschedulable"
	NotStarting         finding.Cause = "not-starting"
)

// Context is where a message was seen. Any field may be empty, as in a pasted table.
type Context struct{ Namespace, Pod, Node, Container, Image string }

// Meaning is what a message says.
type Meaning struct {
	Cause finding.Cause
	// Summary is one lower-case clause without a full stop.
	Summary string
	Fix     string
	// Commands are quoted for a POSIX shell.
	Commands []string
	// Dependency is what failed, such as `Secret "x"` or `node "n"`.
	// It is equal across the workloads that fail on it, and empty if there is none.
	Dependency string
	// ClusterScoped is set when Dependency means the same thing in every namespace, as an image does and a Secret does not.
	ClusterScoped bool
	// NodeLocal is set when the cause may belong to the pod's node, so that a retry on another may work.
	NodeLocal bool
	// Volume is the volume that a mount message names.
	Volume string
	// Missing is the object that the message says is absent, or lacks a key.
	Missing finding.Ref
	// Transient is set when the condition usually clears by itself, as a rate limit or a queue does.
	Transient bool
	// Ambiguous is set, with Transient, when the message does not show whether the condition will clear.
	Ambiguous bool
	// NoNodeFits is set when the scheduler has a known reason against every node, and none is said to be starting.
	NoNodeFits bool
	// UnnamedTaints is set when one of those reasons is a taint that the scheduler does not name.
	UnnamedTaints bool
	// NotFound is set when DNS has answered that a registry does not exist, or a claim has no StorageClass to use.
	NotFound bool
	// Generic is set when the message names no cause, so that another may say more.
	Generic bool
}

// StageOf returns the stage on whose messages a policy's pattern for cause is tried.
// A pattern for ClaimMissing is tried on those of Mount as well.
func StageOf(cause finding.Cause) (Stage, bool) {
	switch cause {
	case VolumeSourceMissing, VolumeRefused, VolumeFailing:
		return Mount, true
	case ImageInvalid, ImageUnavailable, ImagePullFailing:
		return Pull, true
	case ContainerConfig, NotStarting:
		return Create, true
	case SandboxFailing:
		return Sandbox, true
	case ClaimMissing, Unschedulable:
		return Schedule, true
	case PodsRefused, PodsDelayed:
		return Admit, true
	default:
		return 0, false
	}
}
