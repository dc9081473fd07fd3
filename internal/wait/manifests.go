package wait

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/manifest"
)

// InManifests returns the workloads among some objects that match a selector. Those that name no namespace get this one.
func InManifests(objects []*manifest.Object, namespace string, selector labels.Selector) ([]Workload, error) {
	var (
		found    []Workload
		problems []error
	)
	for _, obj := range objects {
		kind, _ := kube.KindFor(obj.GetAPIVersion(), obj.GetKind())
		ofPods, _, _ := unstructured.NestedStringMap(obj.Object, "spec", "template", "metadata", "labels")
		switch {
		case !slices.Contains(Kinds, kind), otherHook(obj), !selector.Matches(labels.Merge(ofPods, obj.GetLabels())):
		case obj.GetName() != "":
			key := analyzer.Key{Kind: kind, Namespace: cmp.Or(obj.GetNamespace(), namespace), Name: obj.GetName()}
			found = append(found, Workload{Key: key, Hook: isHook(obj)})
		case !isHook(obj):
			message := fmt.Sprintf("this %s has no name; for a generated one, pipe in the output of kubectl create -o yaml", kind.Name)
			problems = append(problems, &manifest.Error{File: obj.File, Line: obj.Line(), Message: message})
		}
	}
	return found, errors.Join(problems...)
}
