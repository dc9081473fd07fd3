package reconcile

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/incident"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/text"
)

// reserve takes the action's place in the namespace's budget and in the cluster's.
func (r *run) reserve(ctx context.Context, v *analyzer.Verdict) error {
	if v.Plan.GarbageCollect || v.ApprovedBy != "" {
		return nil
	}
	uid, inForce := v.Plan.Object.GetUID(), v.Subject.Policy
	if err := r.namespaceLease.Reserve(ctx, uid, inForce); err != nil || r.clusterLease.Lease == nil {
		return err
	}
	ended := incident.Failing(incident.MemberOf(v.Subject, v.Diagnosis))
	return r.unlessDenied(ctx, r.clusterLease.Reserve(context.WithoutCancel(ctx), uid, inForce, ended...))
}

// release gives back the places that were taken for a plan which will not be tried. The verdict that
// has replaced it may be nil. Replicas share a place, so it stays if another has acted, or may be about to.
func (r *run) release(ctx context.Context, plan analyzer.Plan, now *analyzer.Verdict) {
	// After a failed request the action is tried again, in the same place.
	if now != nil && (now.Finding.Remedy.Guard == finding.GuardUnknown || now.Finding.Remedy.Status == finding.Applied) {
		return
	}
	uid := plan.Object.GetUID()
	if own := r.namespaceLease.Lease; own == nil || !own.Took(uid) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), remedyTimeout)
	defer cancel()
	current, err := r.Cluster.Get(ctx, kube.KindOf(plan.Object), plan.Object.GetNamespace(), plan.Object.GetName())
	if err != nil || !unremedied(plan.Object, current) {
		return
	}
	for _, held := range []*lease.Lease{r.namespaceLease.Lease, r.clusterLease.Lease} {
		if held == nil {
			continue
		}
		if err := held.Release(ctx, uid); err != nil {
			logging.FromContext(ctx).Warnw("A place in the budget stays spent", "error", text.Line(err.Error()))
		}
	}
}

// unremedied reports whether it is sure that no remedy was written between two reads of its target.
func unremedied(before, after kube.Object) bool {
	if before.GetUID() != after.GetUID() || after.GetDeletionTimestamp() != nil {
		return false
	}
	switch after := after.(type) {
	case *corev1.Pod:
		was, ok := before.(*corev1.Pod)
		return ok && after.Status.Phase != corev1.PodFailed &&
			ptr.Equal(was.Spec.ActiveDeadlineSeconds, after.Spec.ActiveDeadlineSeconds)
	case *batchv1.Job:
		was, ok := before.(*batchv1.Job)
		return ok && len(was.Status.Conditions) == len(after.Status.Conditions) &&
			ptr.Equal(was.Spec.ActiveDeadlineSeconds, after.Spec.ActiveDeadlineSeconds)
	default:
		return before.GetResourceVersion() == after.GetResourceVersion()
	}
}
