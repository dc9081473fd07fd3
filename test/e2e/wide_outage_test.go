//go:build e2e

package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

var outageWidth = flag.Int("namespaces", 30, "how many namespaces the wide outage reaches")

// team is a namespace with one Job, whose image is its own and whose registry is everyone's.
type team struct {
	namespace string
	pod       *corev1.Pod
	attempts  int32
}

func TestAWideOutageLeadsToNoActionAndOneAnnouncement(t *testing.T) {
	c := lab.Connect(t)
	forgetOutages(t, c)
	kubelet := c.StartKubelet()
	teams := make([]*team, *outageWidth)
	var namespaces []string
	prefix := "wide-" + strings.ToLower(rand.Text()[:5])
	for i := range teams {
		teams[i] = &team{namespace: fmt.Sprintf("%s-%d", prefix, i)}
		namespaces = append(namespaces, teams[i].namespace)
	}
	forEach(t, teams, func(tm *team) error { return tm.enrol(t, c, kubelet) })
	forEach(t, teams, func(tm *team) error { return tm.failPull(t, kubelet) })

	// The hardest start: every grace is over, and no replica has seen any of the trouble begin.
	time.Sleep(trialGrace)
	first, second := proxy.Start(t, c.Account()), proxy.Start(t, c.Account())
	p := lab.NewPolicy(t, trialGraces)
	replicas := []*lab.Function{lab.Start(t, first.Config(), p), lab.Start(t, second.Config(), p)}
	began := time.Now()
	round := func() { forEach(t, teams, func(tm *team) error { return tm.failPull(t, kubelet, replicas...) }) }
	c.Eventually(2*patience, "every Job to be held", func() bool {
		round()
		return len(workloadWrites(first, second)) > 0 || heldAsOutage(replicas...) == len(teams)
	})
	round()
	t.Logf("%d rounds and %d requests in %s", teams[0].attempts-1,
		len(first.Requests())+len(second.Requests()), time.Since(began).Round(time.Second))

	require.Empty(t, workloadWrites(first, second))
	assert.Len(t, incidents(c, namespaces), 1)
	assert.Len(t, append(replicas[0].Lines("Workloads share a cause"), replicas[1].Lines("Workloads share a cause")...), 1)

	// It was the outage alone that held them: where it does not count as one, the same Job is failed.
	for _, f := range replicas {
		f.Kill()
	}
	forgetOutages(t, c)
	unguarded := lab.Start(t, c.Account(), lab.NewPolicy(t, trialGraces+noOutages))
	c.Eventually(patience, "an action without the guard", func() bool {
		require.NoError(t, teams[0].failPull(t, kubelet, unguarded))
		return len(unguarded.Lines("Remedy applied")) > 0
	})
}

func forEach(t *testing.T, teams []*team, do func(*team) error) {
	var group errgroup.Group
	group.SetLimit(32)
	for _, tm := range teams {
		group.Go(func() error { return do(tm) })
	}
	require.NoError(t, group.Wait())
}

// enrol creates the namespace with the shipped bindings, and its Job. It waits for the Job's pod.
func (tm *team) enrol(t *testing.T, c *lab.Cluster, kubelet *lab.Kubelet) error {
	ctx, objects := t.Context(), c.Objects("e2e")
	namespace := &corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: tm.namespace, Labels: map[string]string{wellknown.Mode: string(policy.Enforce)}},
	}
	if err := objects.Create(ctx, namespace); err != nil {
		return err
	}
	t.Cleanup(func() { assert.NoError(t, objects.Delete(context.Background(), namespace)) })
	bindings, err := os.ReadFile(lab.Path("config", "enrol", "access", "bindings.yaml"))
	if err != nil {
		return err
	}
	for document := range strings.SplitSeq(string(bindings), "\n---\n") {
		binding := &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: tm.namespace}}
		if err := yaml.Unmarshal([]byte(document), binding); err != nil {
			return err
		}
		if err := objects.Create(ctx, binding); err != nil {
			return err
		}
	}

	job := newJob("nightly", corev1.Container{Name: "main", Image: "registry.example/" + tm.namespace + ":1"})
	job.Namespace, job.Spec.Template.Spec.NodeName = tm.namespace, kubelet.Node
	if err := objects.Create(ctx, job); err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, patience, false, func(ctx context.Context) (bool, error) {
		pods, err := kube.List[*corev1.Pod](ctx, c, kube.Pods, kube.Query{Namespace: tm.namespace})
		if len(pods) > 0 {
			tm.pod = pods[0].DeepCopy()
		}
		return tm.pod != nil, err
	})
}

// failPull fails one more attempt. Each replica then gets the hint and a ping, all at the same moment.
// One that is overloaded may refuse them, as the next round brings more.
func (tm *team) failPull(t *testing.T, kubelet *lab.Kubelet, replicas ...*lab.Function) error {
	tm.attempts++
	warning, err := kubelet.FailPull(t.Context(), tm.pod, tm.attempts)
	if err != nil {
		return err
	}
	data, err := json.Marshal(warning)
	if err != nil {
		return err
	}
	var sending errgroup.Group
	for _, f := range replicas {
		for _, e := range []*event.Event{
			apiserversource.Resource("lab", watch.Modified, kube.Events, warning, data, time.Now()),
			apiserversource.NewPing(tm.namespace, time.Now()),
		} {
			sending.Go(func() error {
				_, err := f.Send(e)
				return err
			})
		}
	}
	return sending.Wait()
}
