package events

import (
	"context"
	"errors"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
)

// Watch starts to send what an ApiServerSource in Resource mode would: each change from now on
// to objects of these kinds, in a namespace or in all, and serially for each kind. Like that
// source it loses the changes of a watch that has expired, so only a sweep is complete.
//
// It returns once the watches have their starting points. The function that it returns waits
// until the context ends or the API server withdraws the permission.
func Watch(ctx context.Context, api *kube.API, namespace string, kinds []kube.Kind, send func(*event.Event)) (func() error, error) {
	versions := make([]string, len(kinds))
	for i, kind := range kinds {
		var err error
		if versions[i], err = api.Version(ctx, kind, namespace); err != nil {
			return nil, err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, kind := range kinds {
		group.Go(func() error { return watchKind(ctx, api, namespace, kind, versions[i], send) })
	}
	return group.Wait, nil
}

// watchKind starts a watch again whenever it ends. client-go's RetryWatcher does not back off:
// the watches of 500 namespaces would send an API server that is down 1,500 requests a second.
func watchKind(ctx context.Context, api *kube.API, namespace string, kind kube.Kind, version string, send func(*event.Event)) error {
	deliver := func(change kube.Change) {
		if data, err := change.Object.MarshalJSON(); err == nil {
			send(apiserversource.Resource(api.Host(), change.Type, kind, change.Object, data, api.Now()))
		}
	}
	backoff := wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 8, Cap: 30 * time.Second}
	err := backoff.DelayWithReset(clock.RealClock{}, 2*time.Minute).Until(ctx, true, true, func(ctx context.Context) (_ bool, err error) {
		if version == "" {
			version, err = api.Version(ctx, kind, namespace)
		}
		if err == nil {
			version, err = api.Watch(ctx, kind, namespace, version, deliver)
		}
		if err == nil || ctx.Err() != nil || apierrors.IsForbidden(err) {
			return false, err
		}
		if errors.Is(err, kube.ErrExpired) {
			version = ""
		}
		logging.FromContext(ctx).Warnw("A watch broke, and will be started again", "namespace", namespace, "error", err)
		return false, nil
	})
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Being told to stop is no failure.
	}
	return err
}
