package drains

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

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

// readDrains returns the drains by the names of their nodes: that of one node, or all if the name is empty.
// Nodes that may not be read are reported as unchecked.
func readDrains(ctx context.Context, scope *analyzer.Scope, name string) (map[string]*drain, error) {
	drains := map[string]*drain{}
	note := func(obj kube.Object) bool {
		if node, ok := obj.(*corev1.Node); ok {
			if found := drainOf(node); found != nil {
				drains[node.Name] = found
			}
		}
		return false
	}
	var err error
	if name == "" {
		_, err = scope.Reader.List(ctx, kube.Nodes, kube.Query{Keep: note})
	} else {
		var node kube.Object
		node, err = scope.Reader.Get(ctx, kube.Nodes, "", name)
		note(node)
	}
	if apierrors.IsForbidden(err) {
		scope.RecordUnchecked(kube.Nodes)
		return nil, nil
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
