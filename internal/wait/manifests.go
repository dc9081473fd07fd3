package wait

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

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
		fail := func(message string) {
			problems = append(problems, &manifest.Error{File: obj.File, Line: obj.Line(), Message: message})
		}
		switch {
		case mistyped(kind):
			fail(fmt.Sprintf("Kubernetes has no kind %q in %q", obj.GetKind(), obj.GetAPIVersion()))
		case !slices.Contains(Kinds, kind), otherHook(obj), !selector.Matches(labels.Merge(ofPods, obj.GetLabels())):
		case obj.GetName() != "":
			key := analyzer.Key{Kind: kind, Namespace: cmp.Or(obj.GetNamespace(), namespace), Name: obj.GetName()}
			found = append(found, Workload{Key: key, Hook: isHook(obj)})
		case !isHook(obj):
			fail(fmt.Sprintf("this %s has no name; for a generated one, pipe in the output of kubectl create -o yaml", kind.Name))
		}
	}
	return found, errors.Join(problems...)
}

// mistyped reports whether a kind cannot have been applied. To pass over it would pass a workload that was never deployed.
func mistyped(kind kube.Kind) bool {
	switch {
	case kind.Builtin():
		return false
	case kind.Group == kube.Deployments.Group || kind.Group == kube.Jobs.Group:
		return kind.Name != "ControllerRevision"
	case !strings.Contains(kind.Group, ".") && slices.ContainsFunc(Kinds, func(k kube.Kind) bool { return k.Name == kind.Name }):
		return true // The group of a custom kind has a dot.
	default:
		return len(validation.IsDNS1035Label(strings.ToLower(kind.Name))) > 0
	}
}
