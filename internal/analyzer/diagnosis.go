package analyzer

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// CauseSpec describes one way of being stuck.
type CauseSpec struct {
	Name finding.Cause
	// Grace and Action are the policy's defaults.
	Grace  time.Duration
	Action policy.Response
	// UploadGrace and PatchTemplate are defaults for the causes that take these settings.
	UploadGrace   time.Duration
	PatchTemplate *bool
	// ReportAfter is how long the symptom is normal, and not even reported as waiting.
	ReportAfter time.Duration
	// Config marks a mistake in the workload's configuration, which a podFailurePolicy may match.
	Config bool
	// Fallback marks a cause that only restates the symptom, for when no other matches.
	Fallback bool
	// Remedies are the actions that the cause can lead to, as its entry in the manual lists them.
	Remedies []finding.Action
}

// FailureClass is what would come of running the pod again, which decides the remedy.
type FailureClass int

const (
	// NotRemediable means that ending the pod or its Job would not help.
	NotRemediable FailureClass = iota
	// Blocked means that the work cannot start, and that an identical pod could not either.
	Blocked
	// Crashing means that the work starts and dies, over and over.
	Crashing
	// WorkFailed means that the work ran and failed, and a retry may differ.
	WorkFailed
	// WorkDone means that the work succeeded and must not run again.
	WorkDone
	// Outdated means that the pod's successor would be made from another template.
	Outdated
	// Abandoned means that the pod's owner no longer waits for it.
	Abandoned
	// Terminated means that the pods in the diagnosis have finished and only need to be deleted.
	Terminated
)

// Diagnosis is a cause that was found, with its evidence.
type Diagnosis struct {
	Cause *CauseSpec
	Class FailureClass
	Since time.Time
	// GraceOverride, if set, replaces the cause's grace. Nothing shortens the grace below MinGrace.
	GraceOverride *time.Duration
	MinGrace      time.Duration
	// Overdue makes the finding stuck at once, while its action still waits for the grace.
	Overdue bool
	// Recorded means that a remedy's Event already reports this, so that it needs none of its own.
	Recorded bool
	// ReportNow skips the cause's ReportAfter, as something shows that this is no ordinary delay.
	ReportNow bool

	Summary, Fix string
	Commands     []string
	// Message is Kubernetes' own wording.
	Message   string
	Container string
	// Dependency is the thing that failed, if other workloads could fail on it too.
	Dependency string
	// ClusterScoped means that the dependency is the same thing in every namespace.
	ClusterScoped bool
	// Image is the one that cannot be pulled.
	Image string
	// NodeLocal means that the cause may belong to the pod's node, so that a retry elsewhere may work.
	NodeLocal bool
	// Inner is the pod's own cause, where this one is a consequence of it.
	Inner *Diagnosis

	// LostNode names the pod's node, if the cause is that it is lost.
	LostNode string

	// LastAttempt is set if the cause may have gone away unseen, so that Kubernetes must try again before an action.
	LastAttempt *LastAttempt
	// Absent is set if the cause holds only while this object does not exist.
	Absent finding.Ref
	// SkipReason, if set, says why the evidence is too weak for any action, whatever the policy asks.
	SkipReason string
	// Transient means that waiting may well be right, as with a rate limit.
	Transient bool
	// NoNodeFits means that the scheduler has turned down every node, and that nothing shows another to be coming.
	NoNodeFits bool
	// UnnamedTaints means that the scheduler blames taints without naming them, so they may be those of a node that is starting.
	UnnamedTaints bool
	// NotFound is the last attempt, if it failed for want of what no retry brings: a registry's name in DNS,
	// or a StorageClass. It allows no action.
	NotFound *LastAttempt
	// Field is the part of the pod's spec that the cause names.
	Field SpecField
	// Reorder is the change to the template that would cure the cause.
	Reorder *Reorder
	// FinishedPods are those that may be deleted now.
	FinishedPods []*corev1.Pod
}

// LastAttempt is when Kubernetes last tried, and failed.
type LastAttempt struct {
	At time.Time
	// Next, if set, is the earliest time at which another attempt can begin unseen.
	Next time.Time
	// Recovering, if set, says what has happened since that may be a recovery.
	Recovering string
}

// Doubt says why the attempt does not prove that the cause has outlasted a time and still holds.
// It is empty if it does. An attempt that is older than within proves nothing.
func (a *LastAttempt) Doubt(due, now time.Time, within time.Duration) string {
	switch {
	case a.Recovering != "":
		return a.Recovering
	case a.At.Before(due):
		return "no attempt is known to have failed since the grace ended"
	case now.Sub(a.At) > within:
		return "no attempt is known to have failed for " + text.Span(now.Sub(a.At))
	case !a.Next.IsZero() && !now.Before(a.Next):
		return "the back-off after the last failure has ended, so another attempt may be under way"
	default:
		return ""
	}
}

// Reorder moves a native sidecar before the init container that waits for it.
type Reorder struct{ Sidecar, Before string }
