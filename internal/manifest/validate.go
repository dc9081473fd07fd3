package manifest

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/unstick/unstick/internal/lazy"
)

var (
	validKind       = lazy.Regexp(`^[A-Za-z][A-Za-z0-9-]*$`)
	validAPIVersion = lazy.Regexp(`^([a-z0-9.-]+/)?[a-z0-9-]+$`)
)

// builtIn holds the kinds of the groups that workloads are made of, by their names in lower case.
var builtIn = sync.OnceValue(func() map[string]schema.GroupVersionKind {
	scheme := runtime.NewScheme()
	groups := runtime.NewSchemeBuilder(corev1.AddToScheme, appsv1.AddToScheme, batchv1.AddToScheme, policyv1.AddToScheme)
	utilruntime.Must(groups.AddToScheme(scheme))
	kinds := map[string]schema.GroupVersionKind{}
	for gvk := range scheme.AllKnownTypes() {
		obj, _ := scheme.New(gvk)
		if _, named := obj.(metav1.Object); named {
			kinds[strings.ToLower(gvk.Kind)] = gvk
		}
	}
	return kinds
})

// validate refuses what kubectl could not send to any server. A misspelt Deployment would otherwise be
// passed over as a kind of no interest.
func (o *Object) validate() *Error {
	var head struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        struct {
			Name      string `json:"name"`
			Namespace string `json:"namespace"`
		} `json:"metadata"`
	}
	only := *o
	only.Object = map[string]any{
		"apiVersion": o.Object["apiVersion"], "kind": o.Object["kind"], "metadata": o.Object["metadata"],
	}
	if err := only.Decode(&head); err != nil {
		return err
	}
	group := o.GroupVersionKind().Group
	known, isKnown := builtIn()[strings.ToLower(head.Kind)]
	switch {
	case group == "kustomize.config.k8s.io", head.Kind == "" && strings.HasPrefix(filepath.Base(o.File), "kustomization."):
		return o.errorAt(nil, "this is a kustomization: pipe the output of kubectl kustomize to -f -")
	case !validKind().MatchString(head.Kind):
		return o.errorAt(Path{"kind"}, "this is not a Kubernetes object: it has no valid kind")
	case !validAPIVersion().MatchString(head.APIVersion):
		return o.errorAt(Path{"apiVersion"}, "this is not a Kubernetes object: it has no valid apiVersion")
	case strings.Contains(group, "."), strings.HasSuffix(head.Kind, "List"):
		// The group of a custom resource has a dot, and may have any kind.
		return nil
	case isKnown && known.GroupKind() != o.GroupVersionKind().GroupKind():
		message := fmt.Sprintf("%s has no kind %s; %s has %s", head.APIVersion, head.Kind, known.GroupVersion(), known.Kind)
		return o.errorAt(Path{"kind"}, message)
	case !isKnown && (group == appsv1.GroupName || group == batchv1.GroupName):
		return o.errorAt(Path{"kind"}, fmt.Sprintf("%s has no kind %s", head.APIVersion, head.Kind))
	case isKnown && head.Metadata.Name == "" && o.GetGenerateName() == "":
		return o.errorAt(Path{"metadata", "name"}, fmt.Sprintf("this %s has no name", head.Kind))
	case head.Metadata.Namespace != "" && len(validation.IsDNS1123Label(head.Metadata.Namespace)) > 0:
		return o.errorAt(Path{"metadata", "namespace"}, "a namespace has at most 63 of the characters a-z, 0-9 and -")
	default:
		return nil
	}
}
