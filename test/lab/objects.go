//go:build e2e

package lab

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/kube"
)

// Objects writes objects of any kind, for tests that make too many to run kubectl for each.
// An object must have its apiVersion and kind set.
type Objects struct{ client dynamic.Interface }

// Objects returns a client with no rate limit. The API server names the field manager after the agent.
func (c *Cluster) Objects(agent string) Objects {
	config := rest.CopyConfig(c.Config)
	config.UserAgent, config.QPS, config.WarningHandler = agent, -1, rest.NoWarnings{}
	return Objects{client: dynamic.NewForConfigOrDie(config)}
}

// Of returns the client for one kind in a namespace.
func (o Objects) Of(kind schema.GroupVersionKind, namespace string) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	return o.client.Resource(resource).Namespace(namespace)
}

// Create creates an object, and updates it with what the API server stored.
func (o Objects) Create(ctx context.Context, obj kube.Object) error {
	return convert(obj, func(content *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return o.holding(obj).Create(ctx, content, metav1.CreateOptions{})
	})
}

// UpdateStatus writes an object's status, and updates it with what the API server stored.
func (o Objects) UpdateStatus(ctx context.Context, obj kube.Object) error {
	return convert(obj, func(content *unstructured.Unstructured) (*unstructured.Unstructured, error) {
		return o.holding(obj).UpdateStatus(ctx, content, metav1.UpdateOptions{})
	})
}

// Delete deletes an object, and its dependents in the background.
func (o Objects) Delete(ctx context.Context, obj kube.Object) error {
	options := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	return o.holding(obj).Delete(ctx, obj.GetName(), options)
}

func (o Objects) holding(obj kube.Object) dynamic.ResourceInterface {
	return o.Of(obj.GetObjectKind().GroupVersionKind(), obj.GetNamespace())
}

func convert(obj kube.Object, write func(*unstructured.Unstructured) (*unstructured.Unstructured, error)) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	stored, err := write(&unstructured.Unstructured{Object: content})
	if err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, obj)
}
