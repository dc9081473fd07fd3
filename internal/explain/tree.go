package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

type tree struct {
	scope       *analyzer.Scope
	explanation *finding.Explanation
	causes      map[finding.Ref]finding.Cause
}

// buildTree lists the subject's owners above it, and what it owns below.
func buildTree(ctx context.Context, scope *analyzer.Scope, explanation *finding.Explanation, s *facts.Subject) {
	t := &tree{scope: scope, explanation: explanation, causes: map[finding.Ref]finding.Cause{}}
	for _, f := range explanation.Findings {
		t.causes[f.Object()] = f.Cause
	}
	for i, owner := range slices.Backward(s.Owners) {
		node := finding.TreeNode{Ref: owner.Ref, Depth: len(s.Owners) - 1 - i, Status: statusOf(owner.Object)}
		if owner.Gone {
			node.Status = "deleted"
		}
		explanation.Tree = append(explanation.Tree, node)
	}
	explanation.Tree = append(explanation.Tree, t.subtree(ctx, s.Object, len(s.Owners))...)
}

// subtree returns an object and a few of its descendants: those with findings first, then the newest.
func (t *tree) subtree(ctx context.Context, obj kube.Object, depth int) []finding.TreeNode {
	const few = 3
	self := finding.TreeNode{Ref: facts.RefOf(obj), Depth: depth, Status: statusOf(obj), Cause: t.causes[facts.RefOf(obj)]}
	if pod, ok := obj.(*corev1.Pod); ok && self.Cause == "" && !kube.Finished(pod) && !facts.Ready(pod) {
		t.explanation.Unready++
	}
	kind, ok := kube.KindOf(obj).Owns()
	if !ok || obj.GetUID() == "" {
		return []finding.TreeNode{self}
	}
	children, err := t.scope.Reader.List(ctx, kind, kube.Query{Namespace: t.scope.Namespace, Owner: obj.GetUID()})
	t.scope.RecordError(err)
	slices.SortStableFunc(children, func(a, b kube.Object) int { return b.GetCreationTimestamp().Compare(a.GetCreationTimestamp().Time) })
	var troubled, rest [][]finding.TreeNode
	for _, child := range children {
		nodes := t.subtree(ctx, child, depth+1)
		if slices.ContainsFunc(nodes, func(node finding.TreeNode) bool { return node.Cause != "" }) {
			troubled = append(troubled, nodes)
		} else {
			rest = append(rest, nodes)
		}
	}
	slices.Reverse(troubled)
	shown := slices.Concat(troubled, rest)
	if len(shown) > few {
		shown = shown[:few]
		shown[few-1][0].More = len(children) - few
	}
	return append([]finding.TreeNode{self}, slices.Concat(shown...)...)
}

func statusOf(obj kube.Object) string {
	switch o := obj.(type) {
	case *corev1.Pod:
		return podStatus(o)
	case *batchv1.Job:
		if ended := facts.JobCondition(o, batchv1.JobComplete, batchv1.JobFailed, batchv1.JobSuspended); ended != nil {
			return fmt.Sprintf("%s (%s)", ended.Type, cmp.Or(ended.Reason, "no reason given"))
		}
		// This is final. The condition Failed follows only once the pods have stopped.
		if failure := facts.JobCondition(o, batchv1.JobFailureTarget); failure != nil {
			return fmt.Sprintf("%s (%s)", batchv1.JobFailed, cmp.Or(failure.Reason, "no reason given"))
		}
		return fmt.Sprintf("%d active, %d succeeded, %d failed", o.Status.Active, o.Status.Succeeded, o.Status.Failed)
	case *batchv1.CronJob:
		if ptr.Deref(o.Spec.Suspend, false) {
			return "suspended"
		}
		return fmt.Sprintf("%q, %s, %d active", o.Spec.Schedule, cmp.Or(o.Spec.ConcurrencyPolicy, batchv1.AllowConcurrent), len(o.Status.Active))
	case *corev1.PersistentVolumeClaim:
		return string(o.Status.Phase)
	case *corev1.Namespace:
		return string(o.Status.Phase)
	case *policyv1.PodDisruptionBudget:
		return text.Count(int(o.Status.DisruptionsAllowed), "disruption") + " allowed"
	case *appsv1.Deployment:
		if o.Spec.Paused {
			return "paused, " + readyOf(o.Status.ReadyReplicas, ptr.Deref(o.Spec.Replicas, 1))
		}
		return readyOf(o.Status.ReadyReplicas, ptr.Deref(o.Spec.Replicas, 1))
	case *appsv1.ReplicaSet:
		return readyOf(o.Status.ReadyReplicas, ptr.Deref(o.Spec.Replicas, 1))
	case *appsv1.StatefulSet:
		return readyOf(o.Status.ReadyReplicas, ptr.Deref(o.Spec.Replicas, 1))
	case *appsv1.DaemonSet:
		return readyOf(o.Status.NumberReady, o.Status.DesiredNumberScheduled)
	default:
		return ""
	}
}

func readyOf(ready, wanted int32) string { return fmt.Sprintf("%d/%d ready", ready, wanted) }

func podStatus(pod *corev1.Pod) string {
	reason := cmp.Or(pod.Status.Reason, facts.Condition(pod, corev1.PodScheduled).Reason)
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil {
			reason = cmp.Or(reason, waiting.Reason)
		} else if ended := status.State.Terminated; ended != nil && ended.ExitCode != 0 {
			reason = cmp.Or(reason, ended.Reason)
		}
	}
	if pod.DeletionTimestamp != nil {
		reason = "Terminating"
	}
	if reason == "" {
		return string(pod.Status.Phase)
	}
	return fmt.Sprintf("%s (%s)", pod.Status.Phase, reason)
}
