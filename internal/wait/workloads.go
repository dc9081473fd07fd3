package wait

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

// Kinds are those that can be waited for.
var Kinds = []kube.Kind{kube.Deployments, kube.StatefulSets, kube.DaemonSets, kube.Jobs, kube.Pods}

// Workload names something to wait for.
type Workload struct {
	analyzer.Key
	// Hook means that a deploy tool creates it only at some steps, and may have removed it again.
	Hook bool
}

// Select lists the workloads that match a selector, in a namespace or in all. What another workload
// runs is left out: the pods of a rollout come and go, and a CronJob keeps Jobs that failed long ago.
func Select(ctx context.Context, r kube.Reader, namespace string, kinds []kube.Kind, selector labels.Selector) ([]Workload, error) {
	var selected []Workload
	for _, kind := range kinds {
		objects, err := r.List(ctx, kind, kube.Query{Namespace: namespace, Keep: func(obj kube.Object) bool {
			return matches(obj, selector) && !runByWorkload(obj) && !otherHook(obj)
		}})
		if err != nil {
			return nil, err
		}
		for _, obj := range objects {
			selected = append(selected, Workload{Key: analyzer.KeyOf(obj), Hook: isHook(obj)})
		}
	}
	return selected, nil
}

// matches tries a selector on a workload's labels together with those of its pods, as many have none of their own.
func matches(obj kube.Object, selector labels.Selector) bool {
	var ofPods labels.Set
	if template := facts.TemplateOf(obj); template != nil {
		ofPods = template.Labels
	}
	return selector.Matches(labels.Merge(ofPods, obj.GetLabels()))
}

func runByWorkload(obj kube.Object) bool {
	owner := kube.OwnerOf(obj)
	if owner == nil {
		return false
	}
	kind, _ := kube.KindFor(owner.APIVersion, owner.Kind)
	return kind.IsWorkload()
}

// deploySteps are the hooks of Helm and Argo CD that are part of a deployment.
var deploySteps = []string{"pre-install", "post-install", "pre-upgrade", "post-upgrade", "PreSync", "Sync", "PostSync"}

func hooksOf(obj metav1.Object) []string {
	annotations := obj.GetAnnotations()
	return slices.Concat(wellknown.List(annotations["helm.sh/hook"]), wellknown.List(annotations["argocd.argoproj.io/hook"]))
}

// isHook reports whether an object is a hook of Helm or Argo CD.
func isHook(obj metav1.Object) bool { return len(hooksOf(obj)) > 0 }

// otherHook reports whether an object belongs to a test, a rollback or a deletion. If it exists, it is left from one.
func otherHook(obj metav1.Object) bool {
	return isHook(obj) && !slices.ContainsFunc(hooksOf(obj), func(hook string) bool { return slices.Contains(deploySteps, hook) })
}
