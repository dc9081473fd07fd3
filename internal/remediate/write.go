package remediate

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

const (
	status = "status"
	// configIssue is the pod condition that Kubernetes' documentation has a podFailurePolicy match.
	configIssue = "ConfigIssue"
)

// write carries out a plan. Every request is conditional on the object that was evaluated.
func (r *Remediator) write(ctx context.Context, v *analyzer.Verdict, logs []LogTail) error {
	plan := &v.Plan
	switch {
	case plan.Action == finding.FailTask:
		return r.failTask(ctx, v)
	case len(plan.Delete) > 0:
		return r.remove(ctx, v, logs)
	case plan.Action == finding.FailPod:
		return r.failPod(ctx, v)
	case plan.Action == finding.FailJob && plan.Deadline:
		return r.patch(ctx, plan.Object, "", kube.Patch{Spec: kube.SpecPatch{ActiveDeadlineSeconds: 1}})
	case plan.Action == finding.FailJob:
		return r.endJob(ctx, v, batchv1.JobFailureTarget, logs)
	case plan.Action == finding.CompleteJob:
		return r.endJob(ctx, v, batchv1.JobSuccessCriteriaMet, logs)
	case plan.Action == finding.PatchTemplate:
		return r.patch(ctx, plan.Object, "", kube.ReorderPatch(kube.KindOf(plan.Object), plan.Order))
	default:
		return fmt.Errorf("there is no way to carry out %s", plan.Action)
	}
}

// endJob tells the Job controller how the Job ends. That removes its pods, so the evidence
// goes onto the Job in the same write.
func (r *Remediator) endJob(ctx context.Context, v *analyzer.Verdict, ending batchv1.JobConditionType, logs []LogTail) error {
	patch := kube.Patch{
		Annotations: r.mark(v),
		Status:      kube.StatusPatch{Conditions: []batchv1.JobCondition{r.condition(ending, &v.Finding)}},
	}
	if saved := r.evidence(v, logs); saved != "" {
		patch.Annotations[wellknown.Evidence] = saved
	}
	return r.patch(ctx, v.Plan.Object, status, patch)
}

// failPod gives a pod on a node a deadline, because its kubelet would revert a patched phase.
// Where there is no kubelet to enforce a deadline, the phase holds.
func (r *Remediator) failPod(ctx context.Context, v *analyzer.Verdict) error {
	var (
		pod   kube.Object = v.Subject.Pod
		patch kube.Patch
	)
	if v.Diagnosis.Cause.Config {
		patch.Status.Conditions = []batchv1.JobCondition{r.condition(configIssue, &v.Finding)}
	}
	if v.Subject.Pod.Spec.NodeName == "" {
		patch.Annotations = r.mark(v)
		patch.Status.Phase, patch.Status.Reason, patch.Status.Message = corev1.PodFailed, v.Finding.Cause.Reason(), statement(&v.Finding)
		return r.patch(ctx, pod, status, patch)
	}
	if v.Diagnosis.Cause.Config {
		var err error
		if pod, err = r.client.Patch(ctx, pod, status, patch); err != nil {
			return err
		}
	}
	return r.patch(ctx, pod, "", kube.Patch{Annotations: r.mark(v), Spec: kube.SpecPatch{ActiveDeadlineSeconds: 1}})
}

func (r *Remediator) failTask(ctx context.Context, v *analyzer.Verdict) error {
	return r.airflow.For(v.Subject.Policy, v.Finding.Namespace).Fail(ctx, v.Plan.Task, statement(&v.Finding))
}

func (r *Remediator) patch(ctx context.Context, obj kube.Object, subresource string, patch kube.Patch) error {
	_, err := r.client.Patch(ctx, obj, subresource, patch)
	return err
}

func (r *Remediator) mark(v *analyzer.Verdict) map[string]string {
	return map[string]string{wellknown.Cause: string(v.Finding.Cause), wellknown.ActedAt: r.client.Now().Format(time.RFC3339)}
}

func (r *Remediator) condition(name batchv1.JobConditionType, f *finding.Finding) batchv1.JobCondition {
	now := metav1.NewTime(r.client.Now())
	return batchv1.JobCondition{
		Type: name, Status: corev1.ConditionTrue, LastProbeTime: now, LastTransitionTime: now,
		// The Job controller labels a metric with the reason, so names go in the message.
		Reason: f.Cause.Reason(), Message: statement(f),
	}
}

// longestStatement fits an Airflow note.
const longestStatement = 1000

// statement is what unstick leaves for whoever finds the workload failed.
func statement(f *finding.Finding) string {
	return text.Cut(text.Line(fmt.Sprintf("unstick: %s: %s. Fix: %s", f.Cause, f.Summary, f.Fix)), longestStatement)
}

// deleters is how many finished pods are being deleted at one time.
const deleters = 16

// ErrNothingDone means that another replica was quicker, or that time ran out. There is nothing to record.
var ErrNothingDone = errors.New("nothing was deleted")

// remove deletes the objects of a plan, once the evidence in them is saved.
func (r *Remediator) remove(ctx context.Context, v *analyzer.Verdict, logs []LogTail) error {
	if err := r.saveEvidence(ctx, v, logs); err != nil {
		return err
	}
	if v.Plan.GarbageCollect && len(v.Plan.Delete) > 1 {
		return r.deleteFailedPods(ctx, v)
	}
	for _, obj := range v.Plan.Delete {
		if err := r.client.Delete(ctx, obj); err != nil {
			return err
		}
		v.Finding.Remedy.Deleted++
	}
	return nil
}

// deleteFailedPods deletes as much of a pile as there is time for, the oldest first.
func (r *Remediator) deleteFailedPods(ctx context.Context, v *analyzer.Verdict) error {
	r.deletions.SetLimit(rate.Limit(v.Subject.Policy.Guards.DeletesPerSecond))
	var deleted atomic.Int64
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(deleters)
	for _, pod := range v.Plan.Delete {
		// Wait would give up early when it sees the deadline coming, and the sweep would seem finished.
		select {
		case <-time.After(r.deletions.Reserve().Delay()):
		case <-running.Done():
		}
		if running.Err() != nil {
			break
		}
		group.Go(func() error {
			switch err := r.client.Delete(ctx, pod); {
			case err == nil:
				deleted.Add(1)
			case !IsConflict(err) && ctx.Err() == nil:
				return err
			}
			return nil
		})
	}
	err := group.Wait()
	v.Finding.Remedy.Deleted = int(deleted.Load())
	if err == nil && v.Finding.Remedy.Deleted == 0 {
		return ErrNothingDone
	}
	return err
}
