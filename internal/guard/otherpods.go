package guard

import (
	"cmp"
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
)

var workInJob = objection{
	guard: finding.GuardWork, rule: ruleWork,
	release: "wait for that work to end, or raise the Job's backoffLimit so that the stuck pod alone can be failed",
}

var othersMayWork = objection{
	guard: finding.GuardWork, rule: ruleSmallest,
	release: "wait until the other pods have ended or meet the same cause, or raise the Job's backoffLimit",
}

// otherPods holds an action that could end a Job while another of its pods, or of its JobSet, works or is about to.
func otherPods(_ context.Context, r *request) *finding.Remedy {
	s := r.Subject
	if !endsJob(r) {
		return nil
	}
	if working := s.Other(s.Siblings.Working); working != nil {
		if s.Pod == nil {
			return r.explain(workInJob, "Pod %q is running work", working.Name)
		}
		return r.hold(workInJob, "one more failure could end the Job while Pod %q is running work", working.Name)
	}
	if busy := s.Siblings.Busy; busy != nil {
		return r.hold(workInJob, "the Job's failure would end its JobSet while Pod %q is running work", busy.Name)
	}
	if s.Pod == nil {
		return nil
	}
	if facts.QueueDrained(s.Job) {
		return r.hold(workInJob, "the Job's work has succeeded, and with no retry left it would be marked Failed")
	}
	if starting := mayStart(r); starting != nil {
		return r.hold(othersMayWork, "Pod %q of the same Job may be about to start", starting.Name)
	}
	// The workers of a distributed program crash until all of them are there.
	if peer := s.Other(s.Siblings.NotStarted); peer != nil && r.Diagnosis.Class == analyzer.Crashing && !r.Diagnosis.Cause.Config {
		return r.hold(othersMayWork, "it may be crashing for want of Pod %q, which has not started", peer.Name)
	}
	if s.JustEnded() > 0 {
		return r.hold(othersMayWork, "another pod of the Job has just ended, and may have succeeded")
	}
	mayDiffer := facts.Succeeded(s.Job) > 0 || r.Diagnosis.NodeLocal
	if mayDiffer && len(s.Siblings.All) < wantedPods(s.Job) && s.MayCreatePod() {
		return r.hold(othersMayWork, "the Job is about to start another pod, which may work")
	}
	return nil
}

func endsJob(r *request) bool {
	if r.Subject.Job == nil {
		return false
	}
	return r.Plan.Action == finding.FailJob || r.Plan.Action == finding.FailPod && r.Subject.LastRetry(r.Diagnosis.Cause.Config)
}

// mayStart returns a pod that could show that not every pod meets the subject's cause, or nil.
func mayStart(r *request) *corev1.Pod {
	s := r.Subject
	// Waiting for a mount and pulling an image look alike in the status, until the sandbox is up.
	ahead := s.Siblings.Starting
	if s.OnNode() && s.Find(func(c *facts.Container) bool { return c.Started() || !facts.OrdinaryWait(c.Waiting()) }) == nil {
		ahead = s.Siblings.Sandboxed
	}
	switch {
	case s.Other(ahead) != nil:
		return s.Other(ahead)
	case r.Diagnosis.NodeLocal && s.Other(s.Siblings.Unscheduled) != nil:
		return s.Other(s.Siblings.Unscheduled)
	case r.Diagnosis.NodeLocal || facts.Succeeded(s.Job) > 0:
		// A newer pod may only be slow. If it is stuck too, it ends the Job when its own grace is over.
		return cmp.Or(s.Siblings.StartingAfter(s.Pod.CreationTimestamp.Time), s.Other(s.Siblings.Young))
	default:
		return nil
	}
}

// wantedPods returns how many pods the Job controller keeps running. It returns zero if that
// is only the subject, or if a failed index makes the number unknown.
func wantedPods(job *batchv1.Job) int {
	wanted := ptr.Deref(job.Spec.Parallelism, 1)
	if job.Spec.Completions != nil {
		wanted = min(wanted, *job.Spec.Completions-facts.Succeeded(job))
	}
	if wanted <= 1 || job.Status.FailedIndexes != nil && *job.Status.FailedIndexes != "" {
		return 0
	}
	return int(wanted)
}
