package owners

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// Whatever made the Job (a CronJob, Helm, Argo CD, Prefect, Dagster, Kueue, JobSet, KEDA) hears
// of a Failed one. None is sure to hear of a deleted one, and Helm takes that for a success.
var job = Owner{
	Name:         "Job",
	RecognisedBy: "owner `Job`, by itself or under a CronJob, JobSet or KEDA ScaledJob",
	Remedy:       "`fail-job`; `fail-pod` if a retry may differ; `complete-job`",
	Kinds: []kube.Kind{
		{Group: "jobset.x-k8s.io", Name: "JobSet", Resource: "jobsets"},
		{Group: "keda.sh", Name: "ScaledJob", Resource: "scaledjobs"},
	},
	Runs:   func(s *facts.Subject) bool { return s.OwnedBy(kube.Jobs) },
	Choose: chooseForJob,
}

// controllerReacts is ample time for the Job controller to begin removing a Job's pods.
const controllerReacts = 30 * time.Second

func chooseForJob(s *facts.Subject, d *causes.Diagnosis) Plan {
	if s.Job == nil {
		return chooseForUnreadJob(s, d)
	}
	if s.Pod != nil && facts.Failing(s.Pod) {
		return failPod(s, d)
	}
	working := s.Sibling(isWorking)
	switch {
	case d.Outlook == causes.WorkDone:
		return completeJob(s)
	case s.Pod == nil && working != nil:
		return explain("Pod %q is running work", working.Name)
	case s.Pod == nil:
		return failJob(s)
	case working != nil && lastRetry(s):
		return failPod(s, d).held(finding.GuardWork, "one more failure could end the Job while Pod %q is running work", working.Name)
	case working != nil, d.Outlook == causes.WorkFailed,
		// The crash may be of this pod's input alone.
		d.Outlook == causes.Crashing && (s.Job.Status.Succeeded > 0 || s.Job.Spec.BackoffLimitPerIndex != nil):
		return failPod(s, d)
	}
	if plan, ok := patchTemplate(s, d); ok && plan.Action != finding.None {
		// The next look finds the template right, and fails this run.
		return plan
	}
	return failJob(s)
}

func isWorking(m facts.Member) bool { return m.Working }

// chooseForUnreadJob plans from what the pod alone says.
func chooseForUnreadJob(s *facts.Subject, d *causes.Diagnosis) Plan {
	plan := Plan{Action: finding.FailJob, Target: s.Owners[0].Ref}
	switch {
	case d.Outlook == causes.WorkDone:
		plan.Action = finding.CompleteJob
		return plan.held(finding.GuardUnknown, "it is not known how many completions the Job needs")
	case d.Outlook == causes.WorkFailed, s.Sibling(isWorking) != nil:
		return failPod(s, d)
	case d.Outlook == causes.Crashing:
		return plan.held(finding.GuardUnknown, "it is not known whether the Job's own backoffLimit will end it")
	default:
		return plan
	}
}

func failJob(s *facts.Subject) Plan {
	plan := on(finding.FailJob, s.Job)
	if verdict := facts.Verdict(s.Job); verdict != nil {
		deadline := ptr.Deref(s.Job.Spec.ActiveDeadlineSeconds, 0)
		ignored := verdict.Type == batchv1.JobFailureTarget && s.Now.Sub(verdict.LastTransitionTime.Time) > controllerReacts
		plan.Deadline = verdict.Type == batchv1.JobFailureTarget && (ignored || deadline == 1)
		if plan.Done = !ignored || deadline == 1; plan.Done {
			return plan
		}
	}
	for member := range s.Siblings() {
		switch {
		case member.OptedOut:
			return plan.held(finding.GuardOptOut, "failing the Job would remove Pod %q, which has opted out", member.Pod.Name)
		case s.Pod != nil && mayOvertake(s, member):
			return plan.held(finding.GuardWork, "Pod %q of the same Job may be about to start", member.Pod.Name)
		}
	}
	return plan
}

// mayOvertake reports whether another pod shows that not every pod meets the subject's cause.
func mayOvertake(s *facts.Subject, other facts.Member) bool {
	if other.Troubled || other.Pod.Spec.NodeName == "" || other.Pod.DeletionTimestamp != nil {
		return false
	}
	// Waiting for a mount and pulling an image look alike in the status, until the sandbox is up.
	waitsForMount := s.OnNode() && s.Find(func(c *facts.Container) bool { return c.Started() || !facts.OrdinaryWait(c.Waiting()) }) == nil
	return !waitsForMount || facts.Condition(other.Pod, corev1.PodReadyToStartContainers).Status == corev1.ConditionTrue
}

// lastRetry reports whether failing one more pod could make the Job fail, and remove the others.
func lastRetry(s *facts.Subject) bool {
	spec, status := &s.Job.Spec, &s.Job.Status
	failures := status.Failed + 1
	if status.UncountedTerminatedPods != nil {
		failures += int32(len(status.UncountedTerminatedPods.Failed))
	}
	for member := range s.Siblings() {
		if facts.Failing(member.Pod) || member.Pod.DeletionTimestamp != nil {
			failures++
		}
	}
	if rules := spec.PodFailurePolicy; rules != nil && slices.ContainsFunc(rules.Rules, func(rule batchv1.PodFailurePolicyRule) bool {
		return rule.Action == batchv1.PodFailurePolicyActionFailJob
	}) {
		return true
	}
	// Each failed index has had at least one failed pod.
	return failures > facts.BackoffLimit(s.Job) || spec.MaxFailedIndexes != nil && failures > *spec.MaxFailedIndexes
}

// completeJob checks what Kubernetes does not: that the work is all done.
func completeJob(s *facts.Subject) Plan {
	spec := &s.Job.Spec
	if ptr.Deref(spec.Completions, ptr.Deref(spec.Parallelism, 1)) != 1 || s.Sibling(func(facts.Member) bool { return true }) != nil {
		return explain("the work succeeded, but it is not all of the Job's work, and one pod cannot be marked as succeeded")
	}
	plan := on(finding.CompleteJob, s.Job)
	if verdict := facts.Verdict(s.Job); verdict != nil {
		if s.Now.Sub(verdict.LastTransitionTime.Time) > controllerReacts || verdict.Type != batchv1.JobSuccessCriteriaMet {
			return explain("the work succeeded, but this cluster's Job controller ignores the condition %s", verdict.Type)
		}
		plan.Done = true
	}
	return plan
}
