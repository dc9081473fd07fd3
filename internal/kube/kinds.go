package kube

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Object is any Kubernetes object. The kinds declared here come as their typed structs.
// Whatever this package returns has its kind set, is shared, and must not be changed.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind says where objects of one kind are served, so that no discovery is needed.
type Kind struct {
	Group, Version, Name, Resource string
	// MetadataOnly asks a server for labels, annotations and owners alone.
	// Other custom kinds come as *unstructured.Unstructured.
	MetadataOnly bool
}

// The built-in kinds that unstick reads or writes. Secrets and ConfigMaps are not among them.
var (
	Pods            = Kind{Version: "v1", Name: "Pod", Resource: "pods"}
	Events          = Kind{Version: "v1", Name: "Event", Resource: "events"}
	Claims          = Kind{Version: "v1", Name: "PersistentVolumeClaim", Resource: "persistentvolumeclaims"}
	Services        = Kind{Version: "v1", Name: "Service", Resource: "services"}
	ServiceAccounts = Kind{Version: "v1", Name: "ServiceAccount", Resource: "serviceaccounts"}
	Namespaces      = Kind{Version: "v1", Name: "Namespace", Resource: "namespaces"}
	Nodes           = Kind{Version: "v1", Name: "Node", Resource: "nodes"}
	Jobs            = Kind{Group: "batch", Version: "v1", Name: "Job", Resource: "jobs"}
	CronJobs        = Kind{Group: "batch", Version: "v1", Name: "CronJob", Resource: "cronjobs"}
	ReplicaSets     = Kind{Group: "apps", Version: "v1", Name: "ReplicaSet", Resource: "replicasets"}
	Deployments     = Kind{Group: "apps", Version: "v1", Name: "Deployment", Resource: "deployments"}
	StatefulSets    = Kind{Group: "apps", Version: "v1", Name: "StatefulSet", Resource: "statefulsets"}
	DaemonSets      = Kind{Group: "apps", Version: "v1", Name: "DaemonSet", Resource: "daemonsets"}
	Leases          = Kind{Group: "coordination.k8s.io", Version: "v1", Name: "Lease", Resource: "leases"}
)

// FoundationDBClusters is the one custom kind that is read whole.
var FoundationDBClusters = Kind{Group: "apps.foundationdb.org", Version: "v1beta2", Name: "FoundationDBCluster", Resource: "foundationdbclusters"}

// KindInfo is what discovery would tell of a kind, and its Go types.
type KindInfo struct {
	// Object and List are empty values of the Go types. Without them objects are unstructured.
	Object, List runtime.Object
	// ClusterScoped means that its objects have no namespace.
	ClusterScoped bool
	// Custom means that a CustomResourceDefinition serves it, which may not be installed.
	Custom bool
	// ShortName is kubectl's abbreviation.
	ShortName string
	// Workload means that it is a pod or runs pods. Owns is the kind that it creates to that end.
	Workload bool
	Owns     Kind
}

// builtins ends with Events, Jobs and pods in the order of a recording: what is known of an object comes before it.
var builtins = []struct {
	kind Kind
	info KindInfo
}{
	{Namespaces, KindInfo{Object: &corev1.Namespace{}, List: &corev1.NamespaceList{}, ShortName: "ns", ClusterScoped: true}},
	{Nodes, KindInfo{Object: &corev1.Node{}, List: &corev1.NodeList{}, ShortName: "no", ClusterScoped: true}},
	{Leases, KindInfo{Object: &coordinationv1.Lease{}, List: &coordinationv1.LeaseList{}}},
	{ServiceAccounts, KindInfo{Object: &corev1.ServiceAccount{}, List: &corev1.ServiceAccountList{}, ShortName: "sa"}},
	{Claims, KindInfo{Object: &corev1.PersistentVolumeClaim{}, List: &corev1.PersistentVolumeClaimList{}, ShortName: "pvc"}},
	{Services, KindInfo{Object: &corev1.Service{}, List: &corev1.ServiceList{}, ShortName: "svc"}},
	{Events, KindInfo{Object: &corev1.Event{}, List: &corev1.EventList{}, ShortName: "ev"}},
	{DaemonSets, workload(&appsv1.DaemonSet{}, &appsv1.DaemonSetList{}, "ds", Pods)},
	{ReplicaSets, workload(&appsv1.ReplicaSet{}, &appsv1.ReplicaSetList{}, "rs", Pods)},
	{StatefulSets, workload(&appsv1.StatefulSet{}, &appsv1.StatefulSetList{}, "sts", Pods)},
	{Deployments, workload(&appsv1.Deployment{}, &appsv1.DeploymentList{}, "deploy", ReplicaSets)},
	{CronJobs, workload(&batchv1.CronJob{}, &batchv1.CronJobList{}, "cj", Jobs)},
	{Jobs, workload(&batchv1.Job{}, &batchv1.JobList{}, "", Pods)},
	{Pods, workload(&corev1.Pod{}, &corev1.PodList{}, "po", Kind{})},
}

func workload(object, list runtime.Object, shortName string, owns Kind) KindInfo {
	return KindInfo{Object: object, List: list, ShortName: shortName, Workload: true, Owns: owns}
}

// builtin is the Registry of no needs. It answers for the methods of Kind.
var builtin = NewRegistry(nil)

// KindFor returns the kind with this API version and name, and whether it is built in.
// A custom kind comes back without its resource.
func KindFor(apiVersion, name string) (Kind, bool) {
	gvk := schema.FromAPIVersionAndKind(apiVersion, name)
	kind := Kind{Group: gvk.Group, Version: gvk.Version, Name: name}
	if known, ok := builtin.Lookup(kind.GroupKind()); ok {
		return known, true
	}
	return kind, false
}

// KindOf returns an object's kind, from its Go type if it is built in and does not state one.
// Any other kind comes back without its resource, so compare it with Is.
func KindOf(obj Object) Kind {
	gvk := obj.GetObjectKind().GroupVersionKind()
	if gvk.Kind == "" {
		if gvks, _, err := builtin.scheme.ObjectKinds(obj); err == nil {
			gvk = gvks[0]
		}
	}
	kind, _ := KindFor(gvk.ToAPIVersionAndKind())
	return kind
}

// GVK is the kind's group, version and name.
func (k Kind) GVK() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: k.Group, Version: k.Version, Kind: k.Name}
}

// GroupKind is the kind's group and name.
func (k Kind) GroupKind() schema.GroupKind { return k.GVK().GroupKind() }

// Is reports whether two kinds are one, in whichever version.
func (k Kind) Is(other Kind) bool { return k.key() == other.key() }

// Builtin reports whether the kind is one of those declared here.
func (k Kind) Builtin() bool { return k.Name != "" && builtin.Need(k).Kind == k }

// IsWorkload reports whether the kind is Pod, or a built-in kind that runs pods.
func (k Kind) IsWorkload() bool { return builtin.Info(k).Workload }

// Owns returns the kind that a built-in workload creates, if any.
func (k Kind) Owns() (Kind, bool) {
	owns := builtin.Info(k).Owns
	return owns, owns != Kind{}
}

// Namespaced reports whether objects of a built-in kind live in a namespace. Registry.Namespaced knows the other kinds too.
func (k Kind) Namespaced() bool { return builtin.Namespaced(k) }

// key ignores case, as Flyte spells its kind in two ways.
func (k Kind) key() schema.GroupKind {
	return schema.GroupKind{Group: k.Group, Kind: strings.ToLower(k.Name)}
}

func (k Kind) gvr() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.Group, Version: k.Version, Resource: k.Resource}
}
