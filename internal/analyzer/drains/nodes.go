package drains

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
)

// drainTaints holds what each taint of a node that is being emptied says of it.
var drainTaints = map[string]string{
	corev1.TaintNodeUnschedulable:    "is cordoned",
	"karpenter.sh/disrupted":         "is being removed by Karpenter",
	"karpenter.sh/disruption":        "is being removed by Karpenter",
	"ToBeDeletedByClusterAutoscaler": "is being removed by the autoscaler",
}

// drain is the sign that a node is being emptied. An eviction that is refused leaves no trace of its own.
type drain struct {
	state string
	since time.Time
}

// readDrains returns the drains of some nodes, by name. It makes one request, or one for each page of nodes.
func readDrains(ctx context.Context, scope *analyzer.Scope, names []string) (map[string]*drain, error) {
	var (
		nodes []*corev1.Node
		err   error
	)
	switch len(names) {
	case 0:
	case 1:
		var node *corev1.Node
		if node, err = kube.Get[*corev1.Node](ctx, scope.Reader, kube.Nodes, "", names[0]); err == nil {
			nodes = append(nodes, node)
		}
	default:
		nodes, err = kube.List[*corev1.Node](ctx, scope.Reader, kube.Nodes, kube.Query{})
	}
	drains := map[string]*drain{}
	for _, node := range nodes {
		drains[node.Name] = drainOf(node)
	}
	return drains, err
}

func drainOf(node *corev1.Node) *drain {
	// Not every taint has a time, and the last change to the node errs late.
	changed := facts.ChangedAt(node, "")
	for _, taint := range node.Spec.Taints {
		switch state := drainTaints[taint.Key]; {
		case state == "":
		case taint.TimeAdded != nil:
			return &drain{state, taint.TimeAdded.Time}
		case node.DeletionTimestamp != nil:
			return &drain{state, node.DeletionTimestamp.Time}
		default:
			return &drain{state, changed}
		}
	}
	if node.Spec.Unschedulable {
		return &drain{drainTaints[corev1.TaintNodeUnschedulable], changed}
	}
	return nil
}
