package owners

import (
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// JobSets end or restart all of their Jobs when one fails.
var JobSets = kube.Kind{Group: "jobset.x-k8s.io", Name: "JobSet", Resource: "jobsets"}

// Whatever made the Job (a CronJob, Helm, Argo CD, Prefect, Dagster, Kueue, JobSet, KEDA) notices
// a Failed one. None is sure to notice a deleted one, and Helm takes that for a success.
var job = Handler{
	Name:         "Job",
	RecognisedBy: "owner `Job`, by itself or under a CronJob, JobSet, Kubeflow TrainJob or KEDA ScaledJob",
	Remedy:       "`fail-job`; `fail-pod` if a retry may differ; `complete-job`",
	Kinds: []kube.Kind{
		JobSets,
		// A TrainJob takes over the Failed condition of its JobSet.
		{Group: "trainer.kubeflow.org", Name: "TrainJob", Resource: "trainjobs"},
		{Group: "keda.sh", Name: "ScaledJob", Resource: "scaledjobs"},
	},
	Runs:   func(s *facts.Subject) bool { return s.OwnedBy(kube.Jobs) },
	Choose: chooseForJob,
}

// controllerReacts is ample time for the Job controller to begin removing a Job's pods.
const controllerReacts = 30 * time.Second

func chooseForJob(s *facts.Subject, d *analyzer.Diagnosis) analyzer.Plan {
	if s.Job == nil {
		return chooseForUnreadJob(s, d)
	}
	if s.Pod != nil && facts.Failing(s.Pod) {
		return failPod(s, d)
	}
	switch {
	case d.Class == analyzer.WorkDone:
		return completeJob(s)
	case s.Pod == nil:
		return failJob(s, d)
	case d.Class == analyzer.WorkFailed:
		return failPod(s, d)
	case facts.EndingCondition(s.Job) != nil:
		return failJob(s, d)
	case s.Other(s.Siblings.Working) != nil || s.Siblings.Busy != nil:
		return failPod(s, d)
	}
	if plan, ok := patchTemplate(s, d); ok && plan.Action != finding.None {
		// The next reconcile finds the template right, and fails this run.
		return plan
	}
	plan, retry := failJob(s, d), s.Predecessor(d.Cause.Name) != nil
	// A superseded Job's retry would come from the template that has been mended since.
	worthARetry := retryMayDiffer(s, d) && !retry && !plan.Superseded && !s.LastRetry(d.Cause.Config)
	if worthARetry || jobDecides(s, d) {
		plan = failPod(s, d)
	}
	plan.Retry = retry
	return plan
}

// jobDecides reports whether the Job's own spec handles a pod's failure without failing the whole Job.
func jobDecides(s *facts.Subject, d *analyzer.Diagnosis) bool {
	if facts.QueueDrained(s.Job) {
		return true
	}
	if rule := s.FailureRule(d.Cause.Config, false); rule != nil {
		return rule.Action != batchv1.PodFailurePolicyActionFailJob
	}
	return s.Job.Spec.BackoffLimitPerIndex != nil
}

// retryMayDiffer reports whether another pod of the Job might not meet the same cause.
func retryMayDiffer(s *facts.Subject, d *analyzer.Diagnosis) bool {
	return facts.Succeeded(s.Job) > 0 || d.NodeLocal && s.Job.Spec.Template.Spec.NodeName == ""
}

// chooseForUnreadJob plans from what the pod alone says.
func chooseForUnreadJob(s *facts.Subject, d *analyzer.Diagnosis) analyzer.Plan {
	switch {
	case d.Class == analyzer.WorkDone:
		return analyzer.Plan{Action: finding.CompleteJob, Target: s.Owners[0].Ref}
	case d.Class == analyzer.WorkFailed, d.NodeLocal, s.Other(s.Siblings.Working) != nil:
		return failPod(s, d)
	default:
		return analyzer.Plan{Action: finding.FailJob, Target: s.Owners[0].Ref}
	}
}

func failJob(s *facts.Subject, d *analyzer.Diagnosis) analyzer.Plan {
	plan := analyzer.NewPlan(finding.FailJob, s.Job)
	plan.Superseded = d.Cause.Action == policy.Explain && superseded(s, d)
	if ending := facts.EndingCondition(s.Job); ending != nil {
		failing := ending.Type == batchv1.JobFailureTarget
		ignored := failing && s.Now.Sub(ending.LastTransitionTime.Time) > controllerReacts
		deadlineSet := ptr.Deref(s.Job.Spec.ActiveDeadlineSeconds, 0) == 1
		plan.Deadline = failing && (ignored || deadlineSet)
		plan.Done = !ignored || deadlineSet
	}
	return plan
}

// completeJob checks what Kubernetes does not: that the work is all done.
func completeJob(s *facts.Subject) analyzer.Plan {
	spec := &s.Job.Spec
	if ptr.Deref(spec.Completions, ptr.Deref(spec.Parallelism, 1)) != 1 || s.Other(s.Siblings.All) != nil {
		return analyzer.NoRemedy("the work succeeded, but it is not all of the Job's work, and one pod cannot be marked as succeeded")
	}
	plan := analyzer.NewPlan(finding.CompleteJob, s.Job)
	if ending := facts.EndingCondition(s.Job); ending != nil {
		if s.Now.Sub(ending.LastTransitionTime.Time) > controllerReacts || ending.Type != batchv1.JobSuccessCriteriaMet {
			return analyzer.NoRemedy("the work succeeded, but this cluster's Job controller ignores the condition %s", ending.Type)
		}
		plan.Done = true
	}
	return plan
}
