package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strconv"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

// Component is the name under which unstick writes: its user agent, field manager and Event source.
const Component = "unstick"

const (
	// requestTimeout keeps one request that hangs from using up a whole sweep.
	requestTimeout = 10 * time.Second
	// The client's own limit is a backstop; the API server's priority and fairness sets the pace.
	requestsPerSecond, requestBurst = 500, 500
	maxLogBytes                     = 64 << 10
)

// API is the Client of an API server. It uses no discovery and keeps no cache.
type API struct {
	host     string
	kinds    *Registry
	rest     *rest.RESTClient
	dynamic  dynamic.Interface
	metadata metadata.Interface
	clock    *serverClock
	timeout  time.Duration
	decoder  runtime.Decoder

	listed          atomic.Int64
	smallPagesUntil atomic.Pointer[time.Time]
}

// NewAPI prepares a client, without making a request.
func NewAPI(config *rest.Config, kinds *Registry) (*API, error) {
	api := &API{host: config.Host, kinds: kinds, clock: &serverClock{local: time.Now}, timeout: requestTimeout}
	config = rest.CopyConfig(config)
	if config.Timeout > 0 {
		// On the HTTP client it would cut watches short as well.
		api.timeout, config.Timeout = config.Timeout, 0
	}
	config.UserAgent = Component
	config.WarningHandler = rest.NoWarnings{}
	config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(requestsPerSecond, requestBurst)
	config.Wrap(api.clock.watch)
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	if api.dynamic, err = dynamic.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	if api.metadata, err = metadata.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	config.GroupVersion = &schema.GroupVersion{Version: "v1"}
	codecs := serializer.NewCodecFactory(kinds.scheme)
	config.NegotiatedSerializer, api.decoder = codecs.WithoutConversion(), codecs.UniversalDeserializer()
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	if api.rest, err = rest.RESTClientForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	return api, nil
}

// Host is the API server's address.
func (a *API) Host() string { return a.host }

// Kinds returns the kinds that the client knows.
func (a *API) Kinds() *Registry { return a.kinds }

// Now returns the API server's time.
func (a *API) Now() time.Time { return a.clock.now() }

// Sleep waits for a time, or until the context ends.
func (a *API) Sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

// Ping checks that the API server answers and accepts the credentials.
func (a *API) Ping(ctx context.Context) error {
	return a.rest.Get().AbsPath("/version").Timeout(a.timeout).MaxRetries(0).Do(ctx).Error()
}

// Get implements Reader.
func (a *API) Get(ctx context.Context, kind Kind, namespace, name string) (obj Object, err error) {
	ctx, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	switch {
	case a.kinds.typed(kind):
		obj = a.kinds.newObject(kind)
		err = a.request(http.MethodGet, kind, namespace).Name(name).Do(ctx).Into(obj)
		if err == nil && obj.GetName() != name {
			err = errors.New("the answer is not that object")
		}
	case kind.MetadataOnly:
		obj, err = a.metadata.Resource(kind.gvr()).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	default:
		obj, err = a.dynamic.Resource(kind.gvr()).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	}
	if a.absent(kind, err) {
		return nil, fmt.Errorf("%s %q %w", kind.Name, name, ErrAbsent)
	}
	if err != nil {
		return nil, fmt.Errorf("get %s %q: %w", kind.Name, name, err)
	}
	return a.kinds.Trim(setGVK(obj, kind)), nil
}

// absent tells the API server's own 404 from that of a proxy in the way. A custom kind
// whose definition is not installed gets a bare 404 as well, and has no objects.
func (a *API) absent(kind Kind, err error) bool {
	return apierrors.IsNotFound(err) && (a.kinds.custom(kind) || !apierrors.IsUnexpectedServerError(err))
}

// Logs implements LogReader.
func (a *API) Logs(ctx context.Context, namespace, pod, container string, previous bool, lines int) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	stream, err := a.request(http.MethodGet, Pods, namespace).Name(pod).SubResource("log").
		Param("container", container).Param("previous", strconv.FormatBool(previous)).Param("tailLines", strconv.Itoa(lines)).
		SetHeader("Accept", "application/json, */*").Stream(ctx)
	if err != nil {
		return "", fmt.Errorf("read the log of Pod %q: %w", pod, err)
	}
	defer stream.Close()
	log, err := io.ReadAll(io.LimitReader(stream, maxLogBytes))
	return string(log), err
}

// Create implements Client.
func (a *API) Create(ctx context.Context, obj Object) error {
	return a.send(ctx, "create", obj, a.request(http.MethodPost, writtenKind(obj), obj.GetNamespace()))
}

// Put implements Client.
func (a *API) Put(ctx context.Context, obj Object) error {
	if writtenKind(obj) != Leases {
		return a.send(ctx, "update", obj, a.named(http.MethodPut, obj))
	}
	stored := a.kinds.newObject(Leases)
	if err := a.write(ctx, "update", obj, a.named(http.MethodPut, obj).Body(obj), stored); err != nil {
		return err
	}
	obj.SetUID(stored.GetUID())
	obj.SetResourceVersion(stored.GetResourceVersion())
	return nil
}

// Patch implements Client.
func (a *API) Patch(ctx context.Context, obj Object, subresource string, patch Patch) (Object, error) {
	body, err := patch.For(obj)
	if err != nil {
		return nil, err
	}
	request := a.named(http.MethodPatch, obj).SetHeader("Content-Type", string(types.StrategicMergePatchType)).Body(body)
	if subresource != "" {
		request = request.SubResource(subresource)
	}
	kind := KindOf(obj)
	patched := a.kinds.newObject(kind)
	if err := a.write(ctx, "patch", obj, request, patched); err != nil {
		return nil, err
	}
	return a.kinds.Trim(setGVK(patched, kind)), nil
}

// Delete implements Client.
func (a *API) Delete(ctx context.Context, obj Object) error {
	options := &metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: new(obj.GetUID()), ResourceVersion: new(obj.GetResourceVersion())},
	}
	return a.write(ctx, "delete", obj, a.named(http.MethodDelete, obj).Body(options), nil)
}

func (a *API) write(ctx context.Context, verb string, obj Object, request *rest.Request, into Object) error {
	if err := a.doUncancelled(ctx, request, into); err != nil {
		return fmt.Errorf("%s %s %q: %w", verb, KindOf(obj).Name, obj.GetName(), err)
	}
	return nil
}

// doUncancelled sends a request unless the caller's time is up, and then waits for the answer even if that ends.
// A write that is cut off may or may not have happened, and a deletion can stop half-way, with the pod Terminating.
func (a *API) doUncancelled(ctx context.Context, request *rest.Request, into Object) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), a.timeout)
	defer cancel()
	result := request.Do(ctx)
	if result.Error() != nil || into == nil {
		return result.Error()
	}
	return result.Into(into)
}

func (a *API) named(method string, obj Object) *rest.Request {
	return a.request(method, writtenKind(obj), obj.GetNamespace()).Name(obj.GetName())
}

func (a *API) request(method string, kind Kind, namespace string) *rest.Request {
	prefix := path.Join("/apis", kind.Group, kind.Version)
	if kind.Group == "" {
		prefix = path.Join("/api", kind.Version)
	}
	return a.rest.Verb(method).AbsPath(prefix).NamespaceIfScoped(namespace, namespace != "").Resource(kind.Resource)
}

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
