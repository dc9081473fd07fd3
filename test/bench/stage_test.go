//go:build e2e

package bench

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

// stage is an enrolled namespace and a node for its pods. The controllers are real,
// and the stage plays the kubelet.
type stage struct {
	*lab.Cluster
	namespace string
	// account is the connection of unstick's ServiceAccount, which the baselines use too.
	account *rest.Config
	// guards begins the policy. With the defaults, the many missing Secrets would be one outage and nothing be remedied.
	guards string
	// binary is the build that is being measured, which may be that of the flag -baseline.
	binary     string
	isBaseline bool
	// beforePing, if set, runs ahead of each ping of pingUntilFailed.
	beforePing func(*testing.B)

	ctx     context.Context
	kubelet *rest.RESTClient
}

func newStage(b *testing.B, mode policy.Mode) *stage {
	b.Helper()
	c := lab.Connect(b)
	s := &stage{Cluster: c, namespace: c.Namespace("bench", mode), account: c.Account(), ctx: b.Context(), kubelet: newClient(b, c.Config, "kubelet")}
	s.guards, s.binary = lab.SideBySide, lab.Binary(b)
	s.keepNode(b)
	return s
}

// newClient returns a client with no rate limit. The API server names a field manager after its user agent.
func newClient(b *testing.B, connection *rest.Config, agent string) *rest.RESTClient {
	b.Helper()
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, batchv1.AddToScheme, coordinationv1.AddToScheme)
	require.NoError(b, builder.AddToScheme(scheme))
	config := rest.CopyConfig(connection)
	config.UserAgent, config.QPS, config.WarningHandler = agent, -1, rest.NoWarnings{}
	config.GroupVersion, config.ContentType = &schema.GroupVersion{Version: "v1"}, runtime.ContentTypeProtobuf
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	require.NoError(b, err)
	return client
}

// pathOf returns the URL of the objects of a kind.
func pathOf(kind kube.Kind, namespace string) string {
	prefix := path.Join("/apis", kind.Group, kind.Version)
	if kind.Group == "" {
		prefix = path.Join("/api", kind.Version)
	}
	if namespace != "" {
		prefix = path.Join(prefix, "namespaces", namespace)
	}
	return path.Join(prefix, kind.Resource)
}

// keepNode makes a node that is named after the namespace, and renews its Lease.
// Kubernetes removes the pods of a node that is missing, and rewrites those of one that is silent.
func (s *stage) keepNode(b *testing.B) {
	b.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}}
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.Now()}}
	require.NoError(b, s.add(node))
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: node.Name, OwnerReferences: ownedBy(node, kube.Nodes)}}
	require.NoError(b, s.add(lease))
	var renewing sync.WaitGroup
	renewing.Go(func() {
		wait.UntilWithContext(s.ctx, func(ctx context.Context) {
			lease.Spec.RenewTime = new(metav1.NowMicro())
			if err := s.put(lease, ""); err != nil && ctx.Err() == nil {
				b.Errorf("renew the node's Lease: %v", err)
			}
		}, 10*time.Second)
	})
	b.Cleanup(func() {
		renewing.Wait()
		s.Kubectl("delete", "node", node.Name)
	})
}

// fill makes workloads, and returns the warnings about their stuck pods.
func (s *stage) fill(b *testing.B, workloads ...workload) []*corev1.Event {
	b.Helper()
	m := &maker{shapes: readShapes(b, time.Now()), store: s, namespace: s.namespace, node: s.namespace, complained: inAMoment}
	var (
		group    errgroup.Group
		mu       sync.Mutex
		warnings []*corev1.Event
	)
	group.SetLimit(32)
	for _, w := range workloads {
		group.Go(func() error {
			made, err := m.make(w)
			mu.Lock()
			defer mu.Unlock()
			warnings = append(warnings, made...)
			return err
		})
	}
	require.NoError(b, group.Wait())
	// unstick goes by the API server's clock, which it learns to the second.
	time.Sleep(2 * time.Second)
	return warnings
}

// inAMoment dates a complaint. That counts if it is no older than its Event, which a busy API server makes a moment later.
func inAMoment() metav1.Time { return metav1.NewTime(time.Now().Add(4 * time.Second)) }

func (s *stage) add(obj kube.Object) error {
	wanted := obj.DeepCopyObject()
	if err := s.create(obj); err != nil {
		return err
	}
	switch made := obj.(type) {
	case *corev1.Pod:
		return s.report(made, wanted.(*corev1.Pod).Status)
	case *batchv1.Job:
		return s.finish(made, wanted.(*batchv1.Job).Status)
	}
	return nil
}

// finish writes the status of a finished Job. Its start cannot be changed, and its controller may have set that.
func (s *stage) finish(job *batchv1.Job, status batchv1.JobStatus) error {
	for {
		status.StartTime = cmp.Or(job.Status.StartTime, new(metav1.Now()))
		if status.CompletionTime != nil {
			status.CompletionTime = status.StartTime
		}
		job.Status = status
		if err := s.put(job, "status"); !apierrors.IsConflict(err) {
			return err
		}
		if err := s.kubelet.Get().AbsPath(pathOf(kube.Jobs, s.namespace), job.Name).Do(s.ctx).Into(job); err != nil {
			return err
		}
	}
}

func (s *stage) start(job *batchv1.Job, wanted func() *corev1.Pod) (*corev1.Pod, error) {
	if err := s.create(job); err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err := wait.PollUntilContextTimeout(s.ctx, 100*time.Millisecond, patience, false, func(ctx context.Context) (bool, error) {
		err := s.kubelet.Get().AbsPath(pathOf(kube.Pods, s.namespace)).Param("resourceVersion", "0").
			Param("labelSelector", batchv1.JobNameLabel+"="+job.Name).Do(ctx).Into(&pods)
		return len(pods.Items) > 0, err
	})
	if err != nil {
		return nil, fmt.Errorf("wait for the pod of Job %q: %w", job.Name, err)
	}
	return &pods.Items[0], s.report(&pods.Items[0], wanted().Status)
}

// report writes a pod's status, as a kubelet does that has just taken the pod.
func (s *stage) report(pod *corev1.Pod, status corev1.PodStatus) error {
	status.QOSClass = pod.Status.QOSClass
	pod.ResourceVersion, pod.Status = "", status
	return s.put(pod, "status")
}

func (s *stage) create(obj kube.Object) error {
	err := s.kubelet.Post().AbsPath(pathOf(kube.KindOf(obj), obj.GetNamespace())).Body(obj).Do(s.ctx).Into(obj)
	if err != nil {
		return fmt.Errorf("create %q: %w", obj.GetName(), err)
	}
	return nil
}

func (s *stage) put(obj kube.Object, subresource string) error {
	err := s.kubelet.Put().AbsPath(pathOf(kube.KindOf(obj), obj.GetNamespace()), obj.GetName(), subresource).Body(obj).Do(s.ctx).Into(obj)
	if err != nil {
		return fmt.Errorf("update %q: %w", obj.GetName(), err)
	}
	return nil
}

// count returns how many objects of a kind the namespace has.
func (s *stage) count(b *testing.B, kind kube.Kind) (n int) {
	b.Helper()
	_, err := s.List(b.Context(), kind, kube.Query{Namespace: s.namespace, Keep: func(kube.Object) bool { n++; return false }})
	require.NoError(b, err)
	return n
}

// serve starts the function as it is shipped, but with no graces.
func (s *stage) serve(b *testing.B, args ...string) *lab.Function {
	b.Helper()
	asShipped(b)
	return lab.StartBuild(b, s.binary, s.account, s.policy(b), args...)
}

func (s *stage) policy(b *testing.B) *lab.Policy {
	guards := s.guards
	if s.isBaseline {
		guards = regexp.MustCompile(`(?m)^ *clusterBudget:.*$`).ReplaceAllString(guards, "") // It may not know that key.
	}
	return lab.NewPolicy(b, guards+noGrace)
}

// eachBuild runs a benchmark with the build of the flag -baseline, if there is one, and then with this one.
func (s *stage) eachBuild(b *testing.B, name string, measure func(*testing.B)) {
	once := func(b *testing.B) {
		for b.Loop() {
			measure(b)
		}
	}
	if *baselineBuild != "" {
		s.binary, s.isBaseline = *baselineBuild, true
		b.Run(name+"/baseline", once)
	}
	s.binary, s.isBaseline = lab.Binary(b), false
	b.Run(name+"/unstick", once)
}

// scan returns the arguments of a scan of the namespace.
func (s *stage) scan(b *testing.B, args ...string) []string {
	b.Helper()
	return append([]string{
		s.binary, "scan", "-n", s.namespace, "-o", "json", "--kubeconfig", lab.Kubeconfig(b, s.account), "--policy", s.policy(b).Path,
	}, args...)
}

// kubectl returns a maker of kubectl's arguments. Its discovery is cached, as on anyone's machine.
func (s *stage) kubectl(b *testing.B) func(args ...string) []string {
	b.Helper()
	common := []string{"kubectl", "-n", s.namespace, "--kubeconfig", lab.Kubeconfig(b, s.account), "--cache-dir", b.TempDir()}
	with := func(args ...string) []string { return append(common[:len(common):len(common)], args...) }
	measure(b, with("get", "cronjobs", "--field-selector", "metadata.name=none"))
	return with
}
