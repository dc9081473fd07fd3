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

// scheme holds these kinds alone: client-go's own registers every API group at start-up.
var scheme = runtime.NewScheme()

var builtins = map[schema.GroupKind]Kind{}

func init() {
	for kind, types := range map[Kind][]runtime.Object{
		Pods:            {&corev1.Pod{}, &corev1.PodList{}},
		Events:          {&corev1.Event{}, &corev1.EventList{}},
		Claims:          {&corev1.PersistentVolumeClaim{}, &corev1.PersistentVolumeClaimList{}},
		Services:        {&corev1.Service{}, &corev1.ServiceList{}},
		ServiceAccounts: {&corev1.ServiceAccount{}, &corev1.ServiceAccountList{}},
		Namespaces:      {&corev1.Namespace{}, &corev1.NamespaceList{}},
		Nodes:           {&corev1.Node{}, &corev1.NodeList{}},
		Jobs:            {&batchv1.Job{}, &batchv1.JobList{}},
		CronJobs:        {&batchv1.CronJob{}, &batchv1.CronJobList{}},
		ReplicaSets:     {&appsv1.ReplicaSet{}, &appsv1.ReplicaSetList{}},
		Deployments:     {&appsv1.Deployment{}, &appsv1.DeploymentList{}},
		StatefulSets:    {&appsv1.StatefulSet{}, &appsv1.StatefulSetList{}},
		DaemonSets:      {&appsv1.DaemonSet{}, &appsv1.DaemonSetList{}},
		Leases:          {&coordinationv1.Lease{}, &coordinationv1.LeaseList{}},
	} {
		version := kind.GVK().GroupVersion()
		if !scheme.IsVersionRegistered(version) {
			metav1.AddToGroupVersion(scheme, version)
		}
		scheme.AddKnownTypes(version, types...)
		builtins[kind.key()] = kind
	}
}

// KindFor returns the kind with this API version and name, and whether it is built in.
// A custom kind comes back without its resource.
func KindFor(apiVersion, name string) (Kind, bool) {
	gvk := schema.FromAPIVersionAndKind(apiVersion, name)
	kind := Kind{Group: gvk.Group, Version: gvk.Version, Name: name}
	if builtin, ok := builtins[kind.key()]; ok {
		return builtin, true
	}
	return kind, false
}

// KindOf returns an object's kind, from its Go type if it does not state one.
func KindOf(obj Object) Kind {
	gvk := obj.GetObjectKind().GroupVersionKind()
	if gvk.Kind == "" {
		if gvks, _, err := scheme.ObjectKinds(obj); err == nil {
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

// Is reports whether two kinds are one, in whichever version.
func (k Kind) Is(other Kind) bool { return k.key() == other.key() }

// Builtin reports whether the kind is one of those declared here.
func (k Kind) Builtin() bool { return builtins[k.key()] == k }

// Namespaced reports whether objects of the kind live in a namespace.
func (k Kind) Namespaced() bool { return k != Namespaces && k != Nodes }

// key ignores case, as Flyte spells its kind in two ways.
func (k Kind) key() schema.GroupKind {
	return schema.GroupKind{Group: k.Group, Kind: strings.ToLower(k.Name)}
}

func (k Kind) gvr() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.Group, Version: k.Version, Resource: k.Resource}
}

// newObject returns an empty typed object of a built-in kind.
func (k Kind) newObject() Object {
	obj, _ := scheme.New(k.GVK())
	typed, _ := obj.(Object)
	return typed
}
