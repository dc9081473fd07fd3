package check

import (
	"cmp"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unstick/unstick/internal/analyzer/drains"
	"github.com/unstick/unstick/internal/kube"
)

type budget struct {
	*object
	typed policyv1.PodDisruptionBudget
}

// autoscalers are the kinds that set a workload's replicas, with the field of their upper bound and its default.
var autoscalers = []struct {
	kind      schema.GroupKind
	field     string
	otherwise int64
}{
	{schema.GroupKind{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}, "maxReplicas", 1},
	{schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}, "maxReplicaCount", 100},
}

func (c *checker) checkBudget(b budget) {
	selector, err := metav1.LabelSelectorAsSelector(b.typed.Spec.Selector)
	if err != nil || b.typed.Spec.Selector == nil {
		return
	}
	var selected, evictable, most int
	counted := true
	for _, w := range c.input.workloads {
		if !w.mayBeIn(b.namespace) || !selector.Matches(labels.Set(w.template.Labels)) {
			continue
		}
		selected++
		replicas := c.input.mostReplicas(w)
		most += replicas
		// A chart's hooks and tests often have its labels, and are gone by the time of a drain.
		counted = counted && (w.replicas != nil || w.ends())
		// A drain leaves a DaemonSet's pods alone.
		if replicas > 0 || w.replicas == nil && w.GetKind() != kube.DaemonSets.Name {
			evictable++
		}
	}
	if selected > 0 && evictable == 0 {
		return
	}
	if !counted {
		most = 0
	}
	if p := drains.Predict(&b.typed, most); p != nil {
		c.add(b.object, p.Field, p)
	}
}

// mostReplicas returns the upper bound of a workload's autoscaler, or else its replicas.
func (in *input) mostReplicas(w *workload) int {
	if w.replicas == nil {
		return 0
	}
	for _, autoscaler := range autoscalers {
		for _, o := range within(w.namespace, in.byKind[autoscaler.kind]) {
			kind := cmp.Or(o.text("spec", "scaleTargetRef", "kind"), kube.Deployments.Name)
			if kind == w.GetKind() && o.text("spec", "scaleTargetRef", "name") == w.GetName() {
				most, _, _ := unstructured.NestedInt64(o.Object.Object, "spec", autoscaler.field)
				return int(cmp.Or(most, autoscaler.otherwise))
			}
		}
	}
	return int(*w.replicas)
}
