package check

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/lazy"
)

// requestTimeout is longer than the 30 s that a webhook may take.
const requestTimeout = 40 * time.Second

// Cluster asks an API server whether objects exist, and what it would make of a pod. It cannot change anything.
type Cluster struct {
	core     *rest.RESTClient
	metadata metadata.Interface
}

// NewCluster prepares a client, without making a request.
func NewCluster(config *rest.Config) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.UserAgent, config.WarningHandler = kube.Component, rest.NoWarnings{}
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	config.QPS = -1 // Requests are sent one at a time.
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return dryRunOnly{next} })
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &Cluster{}
	if c.metadata, err = metadata.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	if err := corev1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config.APIPath, config.GroupVersion = "/api", &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	c.core, err = rest.RESTClientForConfigAndClient(config, client)
	return c, err
}

// The paths may follow a prefix, as behind Rancher's proxy.
var (
	podsPath   = lazy.Regexp(`/api/v1/namespaces/[^/]+/pods$`)
	secretPath = lazy.Regexp(`/api/v1/(watch/)?(namespaces/[^/]+/)?secrets(/|$)`)
)

// dryRunOnly lies below every client of a Cluster, so that no mistake above it can write or read a Secret.
type dryRunOnly struct{ next http.RoundTripper }

func (t dryRunOnly) RoundTrip(request *http.Request) (*http.Response, error) {
	path, isDryRun := request.URL.Path, slices.Equal(request.URL.Query()["dryRun"], []string{metav1.DryRunAll})
	if request.Method == http.MethodGet && !secretPath().MatchString(path) ||
		request.Method == http.MethodPost && podsPath().MatchString(path) && isDryRun {
		return t.next.RoundTrip(request)
	}
	if request.Body != nil {
		request.Body.Close()
	}
	return nil, fmt.Errorf("%s %s was not sent: check only reads, never a Secret, and dry-runs pods", request.Method, path)
}

// Ping checks that the API server answers and accepts the credentials.
func (c *Cluster) Ping(ctx context.Context) error {
	return c.core.Get().AbsPath("/version").MaxRetries(0).Do(ctx).Error()
}

// get asks for an object's metadata, so that not even a ConfigMap's data is read.
func (c *Cluster) get(ctx context.Context, kind kube.Kind, namespace, name string) error {
	resource := kind.GVK().GroupVersion().WithResource(kind.Resource)
	_, err := c.metadata.Resource(resource).Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	return err
}

// volumeClasses returns the names of the classes that the cluster's PersistentVolumes have.
func (c *Cluster) volumeClasses(ctx context.Context) (map[string]bool, error) {
	classes := map[string]bool{}
	for options := (metav1.ListOptions{Limit: 500}); ; {
		var page corev1.PersistentVolumeList
		request := c.core.Get().Resource(volumes.Resource).VersionedParams(&options, metav1.ParameterCodec)
		if err := request.Do(ctx).Into(&page); err != nil {
			return nil, err
		}
		for _, volume := range page.Items {
			classes[cmp.Or(volume.Annotations[corev1.BetaStorageClassAnnotation], volume.Spec.StorageClassName)] = true
		}
		if page.Continue == "" {
			return classes, nil
		}
		options.Continue = page.Continue
	}
}

// dryRun returns a pod as the API server would store it.
func (c *Cluster) dryRun(ctx context.Context, pod *corev1.Pod) (*corev1.Pod, error) {
	admitted := &corev1.Pod{}
	request := c.core.Post().Namespace(pod.Namespace).Resource(kube.Pods.Resource).Param("dryRun", metav1.DryRunAll)
	return admitted, request.Body(pod).Do(ctx).Into(admitted)
}
