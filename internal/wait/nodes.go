package wait

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/kube"
)

// nodeMayCome looks beyond a pod that no node fits, for the signs of a node that its own Events do not show.
func (w *waiter) nodeMayCome(ctx context.Context, s *facts.Subject, d *analyzer.Diagnosis) bool {
	// The Cluster Autoscaler says nothing to a pod that fits on a node which it has ordered for another.
	if len(s.EventsWith("NotTriggerScaleUp")) == 0 && w.autoscaled(ctx, s.Namespace()) {
		return true
	}
	if !d.UnnamedTaints {
		return false
	}
	nodes, err := kube.List[*corev1.Node](ctx, w.cache, kube.Nodes, kube.Query{})
	if err != nil {
		w.warnUnreadable("the scheduler does not name the nodes' taints, and the nodes cannot be read: " + err.Error())
		return true
	}
	return slices.ContainsFunc(nodes, func(node *corev1.Node) bool { return mayLoseTaint(node, s.Now) })
}

// autoscaled reports whether the Cluster Autoscaler has been heard of in a namespace. Events go, so it is remembered.
func (w *waiter) autoscaled(ctx context.Context, namespace string) bool {
	if w.autoscalerSeen {
		return true
	}
	// The pod's own Events have been read from the same list.
	events, _ := kube.List[*corev1.Event](ctx, w.cache, kube.Events, kube.Query{Namespace: namespace})
	w.autoscalerSeen = slices.ContainsFunc(events, func(e *corev1.Event) bool {
		return e.Reason == "TriggeredScaleUp" || e.Reason == "NotTriggerScaleUp"
	})
	return w.autoscalerSeen
}

// mayLoseTaint takes any taint of a new node for one that an agent will lift, unless it is that of a role.
func mayLoseTaint(node *corev1.Node, now time.Time) bool {
	const startsWithin = 15 * time.Minute
	young := now.Sub(node.CreationTimestamp.Time) < startsWithin
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		ofRole := strings.HasPrefix(taint.Key, "node-role.kubernetes.io/")
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && (messages.TransientTaint(taint.Key) || young && !ofRole)
	})
}
