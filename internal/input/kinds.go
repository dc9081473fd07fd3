package input

import (
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
)

// objectType is an object's apiVersion and kind.
type objectType struct {
	apiVersion, kind string
}

func typeOf(kind kube.Kind) objectType {
	apiVersion, name := kind.GVK().ToAPIVersionAndKind()
	return objectType{apiVersion, name}
}

// kinds is a variable so that a test can add one.
var kinds = registry.Kinds

// builtins returns the kinds that are kept and that Kubernetes itself serves.
// Pods and Events come first, so that the owner UIDs in other objects override theirs.
func builtins() []kube.Kind {
	list := []kube.Kind{kube.Pods, kube.Events}
	for _, need := range kinds().Needs() {
		if !need.Info.Custom && !slices.Contains(list, need.Kind) {
			list = append(list, need.Kind)
		}
	}
	return list
}

// otherOwners are the owners that text names by kind alone, and whose group is not in doubt.
var otherOwners = []objectType{
	{"v1", "ReplicationController"},
	{"argoproj.io/v1alpha1", "Workflow"},
	{"tekton.dev/v1", "TaskRun"},
	{"tekton.dev/v1", "PipelineRun"},
	{"sparkoperator.k8s.io/v1beta2", "SparkApplication"},
	{"flyte.lyft.com/v1alpha1", "FlyteWorkflow"},
}

// kindNamed returns what is needed of the kind of this name, in whichever letter case.
func kindNamed(name string) (kube.Need, bool) {
	for _, need := range kinds().Needs() {
		if !need.Kind.MetadataOnly && strings.EqualFold(need.Kind.Name, name) {
			return need, true
		}
	}
	return kube.Need{}, false
}

func builtinNamed(name string) (kube.Kind, bool) {
	need, ok := kindNamed(name)
	return need.Kind, ok && !need.Info.Custom
}

// typeNamed returns the type that text means by a kind, in whichever letter case.
func typeNamed(kind string) objectType {
	if need, ok := kindNamed(kind); ok {
		return typeOf(need.Kind)
	}
	for _, owner := range otherOwners {
		if strings.EqualFold(owner.kind, kind) {
			return owner
		}
	}
	return objectType{kind: kind}
}

func (t objectType) group() string { return schema.FromAPIVersionAndKind(t.apiVersion, t.kind).Group }

// custom reports whether the type is a custom resource, whose API group always has a dot.
func (t objectType) custom() bool {
	group := t.group()
	return strings.Contains(group, ".") && !slices.Contains([]string{
		eventsv1.GroupName, coordinationv1.GroupName, "meta.k8s.io", "apiextensions.k8s.io", "audit.k8s.io",
	}, group)
}

// resolve returns the type's proper spelling and whether such objects are kept.
func (t objectType) resolve() (objectType, bool) {
	if t.custom() {
		return t, true
	}
	kind, ok := builtinNamed(t.kind)
	switch {
	case !ok || t.group() == "audit.k8s.io":
		return t, false
	case kind == kube.Events && t.group() == eventsv1.GroupName:
		return objectType{t.apiVersion, kind.Name}, true
	}
	// This also moves extensions/v1beta1 and batch/v1beta1 to where their kinds are now.
	return typeOf(kind), true
}
