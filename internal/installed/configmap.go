package installed

import (
	"cmp"
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/unstick/unstick/internal/kube"
)

// The names that config/base installs.
const (
	defaultNamespace = "unstick"
	configMapName    = "unstick-policy"
	policyKey        = "policy.yaml"
	bindingName      = "unstick-cluster"
)

var (
	configMaps = kube.Kind{Version: "v1", Name: "ConfigMap", Resource: "configmaps"}
	bindings   = kube.Kind{Group: rbacv1.GroupName, Version: "v1", Name: "ClusterRoleBinding", Resource: "clusterrolebindings"}
)

// Getter reads one object of a live cluster.
type Getter interface {
	Get(ctx context.Context, kind kube.Kind, namespace, name string) (kube.Object, error)
}

type configMap struct{ namespace, policy string }

func (c configMap) String() string { return "ConfigMap " + c.namespace + "/" + configMapName }

// Reference refers to the ConfigMap of an installation in a namespace, or else in the default one.
func Reference(namespace string) corev1.ObjectReference {
	return corev1.ObjectReference{
		APIVersion: configMaps.Version, Kind: configMaps.Name,
		Namespace: cmp.Or(namespace, defaultNamespace), Name: configMapName,
	}
}

// read finds the ConfigMap in the default namespace, or else in that of the function's account.
// It does not search by name: anyone with a namespace could then choose the policy of an administrator's scan.
func read(ctx context.Context, cluster Getter) (configMap, error) {
	namespace := defaultNamespace
	found, err := get[corev1.ConfigMap](ctx, cluster, configMaps, namespace, configMapName)
	if absentOrForbidden(err) {
		binding, bindingErr := get[rbacv1.ClusterRoleBinding](ctx, cluster, bindings, "", bindingName)
		if bindingErr != nil && !absentOrForbidden(bindingErr) {
			return configMap{}, bindingErr
		}
		for _, subject := range binding.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind && subject.Namespace != defaultNamespace {
				namespace = subject.Namespace
				found, err = get[corev1.ConfigMap](ctx, cluster, configMaps, namespace, configMapName)
				break
			}
		}
	}
	return configMap{namespace, found.Data[policyKey]}, err
}

func absentOrForbidden(err error) bool {
	return errors.Is(err, kube.ErrAbsent) || apierrors.IsForbidden(err)
}

// get converts an object of a kind that no analyzer needs, and that therefore comes unstructured.
func get[T any](ctx context.Context, cluster Getter, kind kube.Kind, namespace, name string) (typed T, err error) {
	obj, err := cluster.Get(ctx, kind, namespace, name)
	if err != nil {
		return typed, err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err == nil {
		err = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &typed)
	}
	return typed, err
}
