// Package causes tells why an object is stuck. Each cause is a pure function of the facts,
// in a file of its own, and one row of Table.
package causes

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Table lists the causes in the order in which they are tried. The first match wins.
var Table = []*Cause{
	&terminating,
	&rolloutBlocked,
	&initOrder,
	&sidecarOutlives,
	&volumeSourceMissing,
	&volumeRefused,
	&volumeFailing,
	&claimMissing,
	&containerConfig,
	&imageInvalid,
	&imageUnavailable,
	&imagePullFailing,
	&sandboxFailing,
	&crashLoop,
	&containerFailed,
	&podsRefused,
	&podsDelayed,
	&unschedulable,
	&notStarting,
	&scheduleBlocked,
	&failedPile,
}

// Cause is one way of being stuck.
type Cause struct {
	Name finding.Cause
	// Grace and Action are the policy's defaults.
	Grace  time.Duration
	Action policy.Response
	// UploadGrace and PatchTemplate are defaults for the causes that take these settings.
	UploadGrace   time.Duration
	PatchTemplate *bool
	// Quiet is how long the symptom is part of ordinary life, and not even reported as waiting.
	Quiet time.Duration
	// Config marks a mistake in the workload's configuration, which a podFailurePolicy may match.
	Config bool

	// Symptom, Evidence and Remedy are the cause's row on the reference page.
	Symptom, Evidence, Remedy string

	// A cause has one detector, by what it is about. Each returns nil if the cause does not hold.
	Pod, Job, Pile Detector
	// Behind detects a cause that holds only for a pod that has a later one.
	Behind func(*facts.Subject, *Diagnosis) *Diagnosis
}

// Detector looks for one cause.
type Detector func(*facts.Subject) *Diagnosis

// Outlook is what would come of running the pod again, which decides the remedy.
type Outlook int

const (
	// Beyond means that ending the pod or its Job would not help.
	Beyond Outlook = iota
	// Blocked means that the work cannot start, and that the pod's twin could not either.
	Blocked
	// Crashing means that the work starts and dies, over and over.
	Crashing
	// WorkFailed means that the work ran and failed, and a retry may differ.
	WorkFailed
	// WorkDone means that the work succeeded and must not run again.
	WorkDone
	// Outdated means that the pod's successor would be made from another template.
	Outdated
	// Spent means that the pods in the diagnosis have finished and only need to go.
	Spent
)

// Diagnosis is a cause that holds.
type Diagnosis struct {
	*Cause
	Outlook Outlook
	Since   time.Time
	// Rest, if set, is a wait that replaces the cause's grace; Floor is one that nothing shortens.
	Rest  *time.Duration
	Floor time.Duration

	Summary, Fix string
	Commands     []string
	// Message is Kubernetes' own wording.
	Message   string
	Container string
	// Shared is the very thing that failed, if other workloads could fail on it too.
	Shared string

	// Complaint is set if the cause may have gone away unseen. It must then be heard again before an action.
	Complaint *Complaint
	// Absent is set if the cause holds only while this object does not exist.
	Absent finding.Ref
	// Doubt, if set, says why no action is right, whatever the policy asks.
	Doubt string
	// Patient means that waiting may well be right, as with a rate limit.
	Patient bool
	// Field picks the part of a pod's spec that the cause names.
	Field func(*corev1.PodSpec) corev1.PodSpec
	// Reorder is the change to the template that would cure the cause.
	Reorder *Reorder
	// Spent is the finished pods that may go now.
	Spent []*corev1.Pod
	// Overdue makes the finding stuck at once, while its action still waits for the grace.
	Overdue bool
}

// Complaint is when Kubernetes last said that a cause holds.
type Complaint struct {
	Last time.Time
	// Lull, if set, says what has happened since that may be a recovery.
	Lull string
}

// Reorder moves a native sidecar before the init container that waits for it.
type Reorder struct{ Sidecar, Before string }

// Diagnose returns the first cause that holds for the subject, or nil.
func Diagnose(s *facts.Subject) *Diagnosis {
	if s.Pod != nil {
		if d := failedWorker(s); d != nil {
			return d
		}
	}
	for i, cause := range Table {
		d := cause.detect(s)
		if d == nil {
			continue
		}
		for _, earlier := range Table[:i] {
			if earlier.Behind == nil {
				continue
			}
			if above := earlier.Behind(s, d); above != nil {
				above.Cause = earlier
				return above
			}
		}
		return d
	}
	return nil
}

func (c *Cause) detect(s *facts.Subject) *Diagnosis {
	detector := c.Job
	switch {
	case s.Pod != nil:
		// A pod on its way out, or finished, can only be stuck in going.
		if (s.Pod.DeletionTimestamp != nil || kube.Finished(s.Pod)) && c != &terminating {
			return nil
		}
		detector = c.Pod
	case s.Failed != nil:
		detector = c.Pile
	}
	if detector == nil {
		return nil
	}
	d := detector(s)
	if d != nil {
		d.Cause = c
	}
	return d
}
