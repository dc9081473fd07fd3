package act

import (
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

const (
	status = "status"
	// configIssue is the pod condition that Kubernetes' documentation has a podFailurePolicy match.
	configIssue = "ConfigIssue"
)

// write carries out a plan. Every request is conditional on the object that was judged.
func (p *Pass) write(ctx context.Context, c *judge.Case, logs []tail) error {
	plan := &c.Plan
	switch {
	case plan.Outside != nil:
		return plan.Outside(ctx, statement(&c.Finding))
	case len(plan.Delete) > 0:
		return p.remove(ctx, c, logs)
	case plan.Action == finding.FailPod:
		return p.failPod(ctx, c)
	case plan.Action == finding.FailJob && plan.Deadline:
		return p.patch(ctx, plan.Object, "", kube.Patch{Spec: kube.SpecPatch{ActiveDeadlineSeconds: 1}})
	case plan.Action == finding.FailJob:
		return p.endJob(ctx, c, batchv1.JobFailureTarget, logs)
	case plan.Action == finding.CompleteJob:
		return p.endJob(ctx, c, batchv1.JobSuccessCriteriaMet, logs)
	case plan.Action == finding.PatchTemplate:
		return p.patch(ctx, plan.Object, "", causes.ReorderPatch(kube.KindOf(plan.Object), plan.Order))
	default:
		return fmt.Errorf("there is no way to carry out %s", plan.Action)
	}
}

// endJob tells the Job controller how the Job ends. That removes its pods, so the evidence
// goes onto the Job in the same write.
func (p *Pass) endJob(ctx context.Context, c *judge.Case, verdict batchv1.JobConditionType, logs []tail) error {
	patch := kube.Patch{
		Annotations: p.mark(c),
		Status:      kube.StatusPatch{Conditions: []batchv1.JobCondition{p.condition(verdict, &c.Finding)}},
	}
	if saved := p.evidence(c, logs); saved != "" {
		patch.Annotations[wellknown.Evidence] = saved
	}
	return p.patch(ctx, c.Plan.Object, status, patch)
}

// failPod gives a pod on a node a deadline, because its kubelet would revert a patched phase.
// Where there is no kubelet to enforce a deadline, the phase holds.
func (p *Pass) failPod(ctx context.Context, c *judge.Case) error {
	var (
		pod   kube.Object = c.Subject.Pod
		patch kube.Patch
	)
	if c.Diagnosis.Config {
		patch.Status.Conditions = []batchv1.JobCondition{p.condition(configIssue, &c.Finding)}
	}
	if c.Subject.Pod.Spec.NodeName == "" {
		patch.Annotations = p.mark(c)
		patch.Status.Phase, patch.Status.Reason, patch.Status.Message = corev1.PodFailed, c.Finding.Cause.Reason(), statement(&c.Finding)
		return p.patch(ctx, pod, status, patch)
	}
	if c.Diagnosis.Config {
		var err error
		if pod, err = p.client.Patch(ctx, pod, status, patch); err != nil {
			return err
		}
	}
	return p.patch(ctx, pod, "", kube.Patch{Annotations: p.mark(c), Spec: kube.SpecPatch{ActiveDeadlineSeconds: 1}})
}

func (p *Pass) patch(ctx context.Context, obj kube.Object, subresource string, patch kube.Patch) error {
	_, err := p.client.Patch(ctx, obj, subresource, patch)
	return err
}

func (p *Pass) mark(c *judge.Case) map[string]string {
	return map[string]string{wellknown.Cause: string(c.Finding.Cause), wellknown.ActedAt: p.client.Now().Format(time.RFC3339)}
}

func (p *Pass) condition(name batchv1.JobConditionType, f *finding.Finding) batchv1.JobCondition {
	now := metav1.NewTime(p.client.Now())
	return batchv1.JobCondition{
		Type: name, Status: corev1.ConditionTrue, LastProbeTime: now, LastTransitionTime: now,
		// The Job controller labels a metric with the reason, so names go in the message.
		Reason: f.Cause.Reason(), Message: statement(f),
	}
}

// longestStatement fits an Event's message and an Airflow note.
const longestStatement = 1000

// statement is what unstick leaves for whoever finds the workload failed.
func statement(f *finding.Finding) string {
	return text.Cut(text.Line(fmt.Sprintf("unstick: %s: %s. Fix: %s", f.Cause, f.Summary, f.Fix)), longestStatement)
}
