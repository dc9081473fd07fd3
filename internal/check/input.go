package check

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/manifest"
)

// The kinds that a pod or a claim refers to.
var (
	secrets         = kube.Kind{Version: "v1", Name: "Secret", Resource: "secrets"}
	configMaps      = kube.Kind{Version: "v1", Name: "ConfigMap", Resource: "configmaps"}
	volumes         = kube.Kind{Version: "v1", Name: "PersistentVolume", Resource: "persistentvolumes"}
	storageClasses  = kube.Kind{Group: "storage.k8s.io", Version: "v1", Name: "StorageClass", Resource: "storageclasses"}
	priorityClasses = kube.Kind{Group: "scheduling.k8s.io", Version: "v1", Name: "PriorityClass", Resource: "priorityclasses"}
	runtimeClasses  = kube.Kind{Group: "node.k8s.io", Version: "v1", Name: "RuntimeClass", Resource: "runtimeclasses"}
	namespaces      = kube.Namespaces
)

func clusterScoped(kind kube.Kind) bool {
	return slices.Contains([]kube.Kind{namespaces, volumes, storageClasses, priorityClasses, runtimeClasses}, kind)
}

// object is an object of the input.
type object struct {
	*manifest.Object
	// namespace is empty if neither the object nor the user names one.
	namespace string
	// idle says why the object makes no pod at present, if it does not.
	idle     string
	optedOut bool
}

func (o *object) name() string { return cmp.Or(o.GetName(), o.GetGenerateName()) }

func (o *object) String() string { return o.GetKind() + " " + o.name() }

func (o *object) place(at manifest.Path) Place {
	return Place{File: o.File, Line: o.Line(at...), Source: o.Source}
}

func (o *object) groupKind() schema.GroupKind { return o.GroupVersionKind().GroupKind() }

// mayBeIn is also true if either namespace is not known: charts name it on some objects and not on others.
func (o *object) mayBeIn(namespace string) bool {
	return o.namespace == namespace || o.namespace == "" || namespace == ""
}

// text returns a field that is a string, and nothing for any other.
func (o *object) text(path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object.Object, path...)
	return value
}

type objectName struct {
	kind schema.GroupKind
	name string
}

// input holds the objects for look-up.
type input struct {
	byKind map[schema.GroupKind][]*object
	// byName holds several under one name if they are in different namespaces, or if the input has one twice.
	byName map[objectName][]*object
	// makers holds, under the name of a Secret, the objects from which a controller makes it.
	makers map[objectName][]*object
	// custom holds the custom resources from which an operator may make objects.
	custom []*object
	// rules are those of all Roles and ClusterRoles.
	rules []rbacv1.PolicyRule

	workloads []*workload
	claims    []claim
	budgets   []budget
}

type claim struct {
	*object
	typed corev1.PersistentVolumeClaim
}

func newInput(objects []*manifest.Object, namespace string, report *Report) *input {
	in := &input{
		byKind: map[schema.GroupKind][]*object{}, byName: map[objectName][]*object{}, makers: map[objectName][]*object{},
	}
	for _, read := range objects {
		o := &object{Object: read, namespace: cmp.Or(read.GetNamespace(), namespace)}
		o.optedOut = isOptedOut(o)
		key := objectName{o.groupKind(), o.GetName()}
		in.byKind[key.kind], in.byName[key] = append(in.byKind[key.kind], o), append(in.byName[key], o)
		if !describesOthers().MatchString(key.kind.Group) {
			in.custom = append(in.custom, o)
		}
		for _, made := range madeFrom(o) {
			in.makers[made] = append(in.makers[made], o)
		}
		if err := in.decode(o); err != nil {
			report.unreadable(err)
		}
	}
	return in
}

func (in *input) decode(o *object) *manifest.Error {
	switch o.groupKind().String() {
	case "PersistentVolumeClaim":
		c := claim{object: o}
		if err := o.Decode(&c.typed); err != nil {
			return err
		}
		in.claims = append(in.claims, c)
	case "PodDisruptionBudget.policy":
		b := budget{object: o}
		if err := o.Decode(&b.typed); err != nil {
			return err
		}
		in.budgets = append(in.budgets, b)
	case "Role.rbac.authorization.k8s.io", "ClusterRole.rbac.authorization.k8s.io":
		var role rbacv1.Role
		if err := o.Decode(&role); err != nil {
			return err
		}
		in.rules = append(in.rules, role.Rules...)
	case "Secret":
		return o.Decode(&corev1.Secret{})
	case "ConfigMap":
		return o.Decode(&corev1.ConfigMap{})
	default:
		w, err := newWorkload(o)
		if w != nil {
			in.workloads = append(in.workloads, w)
		}
		return err
	}
	return nil
}

// find returns the objects that a reference from a namespace may mean.
func (in *input) find(kind kube.Kind, namespace, name string) []*object {
	if clusterScoped(kind) {
		namespace = ""
	}
	return within(namespace, in.byName[objectName{kind.GroupKind(), name}])
}

func within(namespace string, objects []*object) []*object {
	return slices.DeleteFunc(slices.Clone(objects), func(o *object) bool { return !o.mayBeIn(namespace) })
}
