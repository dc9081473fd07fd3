package kube

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
)

// ErrExpired means that a watch cannot go on from where it stopped.
var ErrExpired = errors.New("the watch has expired")

// Change is one change to an object, with the whole object as the API server sent it.
type Change struct {
	Type   watch.EventType
	Object *unstructured.Unstructured
}

// Version returns the resourceVersion from which a watch sees only what changes from now on.
func (a *API) Version(ctx context.Context, kind Kind, namespace string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	list, err := a.metadata.Resource(kind.gvr()).Namespace(namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return "", fmt.Errorf("list %s: %w", kind.Resource, err)
	}
	return list.ResourceVersion, nil
}

// Watch passes on the changes after a version until the connection ends, and returns the
// version that it reached. With an empty version it begins with every existing object.
func (a *API) Watch(ctx context.Context, kind Kind, namespace, version string, deliver func(Change)) (string, error) {
	// The server ends the watch in time, so that a connection that died silently is noticed.
	const lifetime = 300
	stream, err := a.dynamic.Resource(kind.gvr()).Namespace(namespace).Watch(ctx,
		metav1.ListOptions{ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(lifetime))})
	if err != nil {
		return version, watchError(kind, err)
	}
	defer stream.Stop()
	for change := range stream.ResultChan() {
		obj, ok := change.Object.(*unstructured.Unstructured)
		if change.Type == watch.Error || !ok {
			return version, watchError(kind, apierrors.FromObject(change.Object))
		}
		version = obj.GetResourceVersion()
		if change.Type != watch.Bookmark {
			deliver(Change{Type: change.Type, Object: obj})
		}
	}
	return version, nil
}

func watchError(kind Kind, err error) error {
	if expired(err) {
		err = ErrExpired
	}
	return fmt.Errorf("watch %s: %w", kind.Resource, err)
}
