// Package causes tells why a pod or a Job is stuck. Each cause is a pure function of the facts,
// in a file of its own, and one row of a table.
package causes

import (
	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// failJobOrPod are the remedies of a pod whose work cannot start or keeps crashing.
var failJobOrPod = []finding.Action{finding.FailJob, finding.FailPod}

// detectFunc looks for one cause. It returns nil if the cause does not hold.
type detectFunc func(*facts.Subject) *analyzer.Diagnosis

// row is a cause with its detector.
type row struct {
	cause *analyzer.CauseSpec
	// pod and job detect the cause in a pod, and in a Job that has no pod with a finding.
	pod, job detectFunc
	// wraps detects a consequence of a later row's cause, and is given that row's diagnosis.
	wraps func(*facts.Subject, *analyzer.Diagnosis) *analyzer.Diagnosis
}

// table lists the causes in the order in which they are tried. The first match wins.
var table = []row{
	{cause: &terminating, pod: detectTerminating},
	{cause: &rolloutBlocked, wraps: detectRolloutBlocked},
	{cause: &initOrder, pod: detectInitOrder},
	{cause: &sidecarOutlives, pod: detectSidecarOutlives},
	{cause: &volumeSourceMissing, pod: mountFailure(messages.VolumeSourceMissing)},
	{cause: &volumeRefused, pod: mountFailure(messages.VolumeRefused)},
	{cause: &volumeFailing, pod: mountFailure(messages.VolumeFailing)},
	{cause: &claimMissing, pod: detectClaimMissing},
	{cause: &containerConfig, pod: createFailure(messages.ContainerConfig)},
	{cause: &imageInvalid, pod: pullFailure(messages.ImageInvalid)},
	{cause: &imageUnavailable, pod: pullFailure(messages.ImageUnavailable)},
	{cause: &imagePullFailing, pod: pullFailure(messages.ImagePullFailing)},
	{cause: &sandboxFailing, pod: detectSandboxFailing},
	{cause: &crashLoop, pod: detectCrashLoop},
	{cause: &containerFailed, pod: detectContainerFailed},
	{cause: &podsRefused, job: createRefusal(messages.PodsRefused)},
	{cause: &podsDelayed, job: createRefusal(messages.PodsDelayed)},
	{cause: &unschedulable, pod: detectUnschedulable},
	{cause: &notStarting, pod: detectNotStarting},
	{cause: &scheduleBlocked, job: detectScheduleBlocked},
}

// All lists the causes, in the order in which they are tried.
func All() []*analyzer.CauseSpec {
	all := make([]*analyzer.CauseSpec, len(table))
	for i, row := range table {
		all[i] = row.cause
	}
	return all
}

// Diagnose returns the first cause that holds for a pod or a Job, or nil.
func Diagnose(s *facts.Subject) *analyzer.Diagnosis {
	if d := failedWorker(s); d != nil {
		return d
	}
	for i, row := range table {
		detect := row.detectorFor(s)
		if detect == nil {
			continue
		}
		if d := detect(s); d != nil {
			d.Cause = row.cause
			return wrap(s, d, table[:i])
		}
	}
	return nil
}

func (r row) detectorFor(s *facts.Subject) detectFunc {
	switch {
	case s.Pod == nil && s.Job != nil:
		return r.job
	case s.Pod == nil:
		return nil
	case (s.Pod.DeletionTimestamp != nil || kube.Finished(s.Pod)) && r.cause != &terminating:
		// A pod that is deleted or finished can only be stuck in terminating.
		return nil
	default:
		return r.pod
	}
}

func wrap(s *facts.Subject, inner *analyzer.Diagnosis, earlier []row) *analyzer.Diagnosis {
	for _, row := range earlier {
		if row.wraps == nil {
			continue
		}
		if outer := row.wraps(s, inner); outer != nil {
			outer.Cause = row.cause
			return outer
		}
	}
	return inner
}
