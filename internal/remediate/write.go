package remediate

import (
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

const status = "status"

// write carries out a plan. Every request is conditional on the object that was evaluated.
func (r *Remediator) write(ctx context.Context, v *analyzer.Verdict, logs []LogTail) error {
	plan := &v.Plan
	if err := r.saveCause(ctx, v, logs); err != nil {
		return err
	}
	switch {
	case plan.Action == finding.FailTask:
		return r.failTask(ctx, v)
	case len(plan.Delete) > 0:
		return r.remove(ctx, v, logs)
	case plan.Action == finding.FailPod:
		return r.failPod(ctx, v)
	case plan.Action == finding.FailJob && plan.Deadline:
		return r.apply(ctx, plan.Object, "", kube.Patch{Spec: kube.SpecPatch{ActiveDeadlineSeconds: 1}})
	case plan.Action == finding.FailJob:
		return r.endJob(ctx, v, batchv1.JobFailureTarget, logs)
	case plan.Action == finding.CompleteJob:
		return r.endJob(ctx, v, batchv1.JobSuccessCriteriaMet, logs)
	case plan.Action == finding.PatchTemplate:
		return r.apply(ctx, plan.Object, "", kube.ReorderPatch(kube.KindOf(plan.Object), plan.Order))
	default:
		return fmt.Errorf("there is no way to carry out %s", plan.Action)
	}
}

// endJob tells the Job controller how the Job ends. That removes its pods, so the evidence
// goes onto the Job in the same write.
func (r *Remediator) endJob(ctx context.Context, v *analyzer.Verdict, ending batchv1.JobConditionType, logs []LogTail) error {
	patch := kube.Patch{
		Annotations: r.actionAnnotations(v),
		Status:      kube.StatusPatch{Conditions: []batchv1.JobCondition{r.condition(ending, &v.Finding)}},
	}
	if saved := r.evidence(v, logs, wellknown.LastRemedy{}); saved != "" {
		patch.Annotations[wellknown.Evidence] = saved
	}
	return r.apply(ctx, v.Plan.Object, status, patch)
}

// failPod gives a pod on a node a deadline, because its kubelet would revert a patched phase.
// Where there is no kubelet to enforce a deadline, the phase holds.
func (r *Remediator) failPod(ctx context.Context, v *analyzer.Verdict) error {
	var (
		pod   kube.Object = v.Subject.Pod
		patch kube.Patch
	)
	if v.Diagnosis.Cause.Config {
		patch.Status.Conditions = []batchv1.JobCondition{r.condition(facts.ConfigIssue, &v.Finding)}
	}
	if v.Subject.Pod.Spec.NodeName == "" {
		patch.Annotations = r.actionAnnotations(v)
		patch.Status.Phase, patch.Status.Reason, patch.Status.Message = corev1.PodFailed, v.Finding.Cause.Reason(), failureMessage(&v.Finding)
		return r.apply(ctx, pod, status, patch)
	}
	if v.Diagnosis.Cause.Config {
		var err error
		if pod, err = r.patch(ctx, pod, status, patch); err != nil {
			return err
		}
	}
	return r.apply(ctx, pod, "", kube.Patch{Annotations: r.actionAnnotations(v), Spec: kube.SpecPatch{ActiveDeadlineSeconds: 1}})
}

func (r *Remediator) failTask(ctx context.Context, v *analyzer.Verdict) error {
	if err := r.allowed(); err != nil {
		return err
	}
	return r.airflow.For(v.Subject.Policy, v.Finding.Namespace).Fail(ctx, v.Plan.Task, failureMessage(&v.Finding))
}

func (r *Remediator) apply(ctx context.Context, obj kube.Object, subresource string, patch kube.Patch) error {
	_, err := r.patch(ctx, obj, subresource, patch)
	return err
}

func (r *Remediator) actionAnnotations(v *analyzer.Verdict) map[string]string {
	annotations := map[string]string{wellknown.Cause: string(v.Finding.Cause), wellknown.ActedAt: r.client.Now().Format(time.RFC3339)}
	if v.ApprovedBy != "" {
		annotations[wellknown.ApprovedBy] = v.ApprovedBy
	}
	return annotations
}

func (r *Remediator) condition(name batchv1.JobConditionType, f *finding.Finding) batchv1.JobCondition {
	now := metav1.NewTime(r.client.Now())
	return batchv1.JobCondition{
		Type: name, Status: corev1.ConditionTrue, LastProbeTime: now, LastTransitionTime: now,
		// The Job controller labels a metric with the reason, so names go in the message.
		Reason: f.Cause.Reason(), Message: failureMessage(f),
	}
}

// longestMessage fits an Airflow note.
const longestMessage = 1000

// failureMessage is what unstick leaves for whoever finds the workload failed.
func failureMessage(f *finding.Finding) string {
	return text.Cut(text.Line(fmt.Sprintf("unstick: %s: %s. Fix: %s", f.Cause, f.Summary, f.Fix)), longestMessage)
}
