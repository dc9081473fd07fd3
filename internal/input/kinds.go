package input

import (
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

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

type builtin struct {
	kind   kube.Kind
	fields reflect.Type
}

var builtins = []builtin{
	{kube.Pods, reflect.TypeFor[corev1.Pod]()},
	{kube.Events, reflect.TypeFor[corev1.Event]()},
	{kube.Claims, reflect.TypeFor[corev1.PersistentVolumeClaim]()},
	{kube.Services, reflect.TypeFor[corev1.Service]()},
	{kube.ServiceAccounts, reflect.TypeFor[corev1.ServiceAccount]()},
	{kube.Namespaces, reflect.TypeFor[corev1.Namespace]()},
	{kube.Nodes, reflect.TypeFor[corev1.Node]()},
	{kube.Jobs, reflect.TypeFor[batchv1.Job]()},
	{kube.CronJobs, reflect.TypeFor[batchv1.CronJob]()},
	{kube.ReplicaSets, reflect.TypeFor[appsv1.ReplicaSet]()},
	{kube.Deployments, reflect.TypeFor[appsv1.Deployment]()},
	{kube.StatefulSets, reflect.TypeFor[appsv1.StatefulSet]()},
	{kube.DaemonSets, reflect.TypeFor[appsv1.DaemonSet]()},
	{kube.Leases, reflect.TypeFor[coordinationv1.Lease]()},
}

// otherOwners are the owners that text names by kind alone, and whose group is not in doubt.
var otherOwners = []objectType{
	{"v1", "ReplicationController"},
	{"argoproj.io/v1alpha1", "Workflow"},
	{"tekton.dev/v1", "TaskRun"},
	{"tekton.dev/v1", "PipelineRun"},
	{"sparkoperator.k8s.io/v1beta2", "SparkApplication"},
	{"flyte.lyft.com/v1alpha1", "FlyteWorkflow"},
	{"apps.foundationdb.org/v1beta2", "FoundationDBCluster"},
}

func builtinNamed(kind string) (builtin, bool) {
	at := slices.IndexFunc(builtins, func(b builtin) bool { return strings.EqualFold(b.kind.Name, kind) })
	if at < 0 {
		return builtin{}, false
	}
	return builtins[at], true
}

// typeNamed returns the type that text means by a kind, in whichever letter case.
func typeNamed(kind string) objectType {
	if b, ok := builtinNamed(kind); ok {
		return typeOf(b.kind)
	}
	for _, owner := range otherOwners {
		if strings.EqualFold(owner.kind, kind) {
			return owner
		}
	}
	return objectType{kind: kind}
}

func (t objectType) group() string { return schema.FromAPIVersionAndKind(t.apiVersion, t.kind).Group }

// custom reports whether the type is from a group that only a dot can name.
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
	b, ok := builtinNamed(t.kind)
	switch {
	case !ok || t.group() == "audit.k8s.io":
		return t, false
	case b.kind == kube.Events && t.group() == eventsv1.GroupName:
		return objectType{t.apiVersion, b.kind.Name}, true
	}
	// This also moves extensions/v1beta1 and batch/v1beta1 to where their kinds are now.
	return typeOf(b.kind), true
}
