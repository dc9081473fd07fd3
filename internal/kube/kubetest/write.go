package kubetest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/unstick/unstick/internal/kube"
)

// Create implements kube.Client.
func (f *Fake) Create(ctx context.Context, obj kube.Object) error {
	return f.write(ctx, Call{Verb: Create, Object: obj}, func(held kube.Object) error {
		if held != nil {
			return apierrors.NewAlreadyExists(resourceOf(obj), obj.GetName())
		}
		f.create(obj)
		return nil
	})
}

// Put implements kube.Client. Only a Lease can be created by it.
func (f *Fake) Put(ctx context.Context, obj kube.Object) error {
	return f.write(ctx, Call{Verb: Put, Object: obj}, func(held kube.Object) error {
		switch {
		case held == nil && kube.KindOf(obj) != kube.Leases:
			return apierrors.NewNotFound(resourceOf(obj), obj.GetName())
		case held == nil && obj.GetUID() == "":
			f.create(obj)
		case held != nil && obj.GetResourceVersion() == "":
			return invalid(obj, "resourceVersion", "must be specified for an update")
		case held == nil || obj.GetResourceVersion() != held.GetResourceVersion():
			return conflict(obj)
		default:
			f.store(clone(obj))
		}
		obj.SetResourceVersion(f.objects[keyOf(obj)].GetResourceVersion())
		return nil
	})
}

// Patch implements kube.Client.
func (f *Fake) Patch(ctx context.Context, obj kube.Object, subresource string, patch kube.Patch) (patched kube.Object, err error) {
	err = f.write(ctx, Call{Verb: Patch, Object: obj, Subresource: subresource, Patch: patch}, func(held kube.Object) error {
		// The server drops the half of a patch that belongs to the other resource.
		if subresource == "status" {
			patch.Spec = kube.SpecPatch{}
		} else {
			patch.Status = kube.StatusPatch{}
		}
		body, err := patch.For(obj)
		switch {
		case err != nil:
			return err
		case held == nil:
			return apierrors.NewNotFound(resourceOf(obj), obj.GetName())
		case held.GetUID() != obj.GetUID():
			return invalid(obj, "uid", "field is immutable")
		case held.GetResourceVersion() != obj.GetResourceVersion():
			return conflict(obj)
		}
		merged, err := merge(held, body)
		if err != nil {
			return apierrors.NewBadRequest(err.Error())
		}
		f.sign(merged, subresource)
		f.store(merged)
		if patched, err = f.view.Get(ctx, kube.KindOf(obj), obj.GetNamespace(), obj.GetName()); err == nil {
			patched = clone(patched)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return patched, nil
}

// Delete implements kube.Client. An object with a finalizer, and a pod that a kubelet must stop, are only marked.
func (f *Fake) Delete(ctx context.Context, obj kube.Object) error {
	return f.write(ctx, Call{Verb: Delete, Object: obj}, func(held kube.Object) error {
		pod, _ := held.(*corev1.Pod)
		switch {
		case held == nil:
			return apierrors.NewNotFound(resourceOf(obj), obj.GetName())
		case held.GetUID() != obj.GetUID() || held.GetResourceVersion() != obj.GetResourceVersion():
			return conflict(obj)
		case pod != nil && pod.Spec.NodeName != "" && !kube.Finished(pod):
			held.SetDeletionTimestamp(new(metav1.NewTime(f.Now().Add(corev1.DefaultTerminationGracePeriodSeconds * time.Second))))
			f.store(held)
		case len(held.GetFinalizers()) > 0:
			held.SetDeletionTimestamp(new(metav1.NewTime(f.Now())))
			f.store(held)
		default:
			f.remove(held)
		}
		return nil
	})
}

// write runs apply under the lock, with the stored object of the same name or nil.
func (f *Fake) write(ctx context.Context, call Call, apply func(held kube.Object) error) error {
	call.Object = clone(call.Object)
	call.Kind, call.Namespace, call.Name = kube.KindOf(call.Object), call.Object.GetNamespace(), call.Object.GetName()
	err := f.begin(ctx, call)
	if err == nil {
		f.mu.Lock()
		if err = apply(f.objects[keyOf(call.Object)]); err == nil {
			f.writes = append(f.writes, call)
		}
		hook := f.after
		f.mu.Unlock()
		if err == nil && hook != nil {
			err = hook(call)
		}
	}
	if err != nil {
		return fmt.Errorf("%s %s %q: %w", call.Verb, call.Kind.Name, call.Name, err)
	}
	return nil
}

func (f *Fake) create(obj kube.Object) {
	obj = clone(obj)
	obj.SetCreationTimestamp(metav1.NewTime(f.Now()))
	f.store(obj)
}

// sign leaves unstick's entry in managedFields.
func (f *Fake) sign(obj kube.Object, subresource string) {
	others := slices.DeleteFunc(obj.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == kube.Component && entry.Subresource == subresource
	})
	obj.SetManagedFields(append(others, Written(kube.Component, subresource, metav1.NewTime(f.Now()))))
}

func merge(held kube.Object, patch []byte) (kube.Object, error) {
	original, err := json.Marshal(held)
	if err != nil {
		return nil, err
	}
	merged, err := strategicpatch.StrategicMergePatch(original, patch, held)
	if err != nil {
		return nil, err
	}
	apiVersion, kind := kube.KindOf(held).GVK().ToAPIVersionAndKind()
	return kube.Decode(apiVersion, kind, merged)
}

func resourceOf(obj kube.Object) schema.GroupResource {
	kind := kube.KindOf(obj)
	return schema.GroupResource{Group: kind.Group, Resource: kind.Resource}
}

func conflict(obj kube.Object) error {
	return apierrors.NewConflict(resourceOf(obj), obj.GetName(), errors.New("the object has been modified"))
}

func invalid(obj kube.Object, metadataField, why string) error {
	return apierrors.NewInvalid(kube.KindOf(obj).GVK().GroupKind(), obj.GetName(),
		field.ErrorList{field.Invalid(field.NewPath("metadata", metadataField), field.OmitValueType{}, why)})
}
