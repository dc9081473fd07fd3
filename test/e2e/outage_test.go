//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

// outageGraces leave the guards at their defaults.
const outageGraces = `
causes:
  image-unavailable: {grace: 10s}
  volume-source-missing: {grace: 10s}
`

// forgetOutages gives a test the cluster's shared Lease to itself. Such a test must not be parallel:
// the workloads of other tests would count towards its outage, and be held by it.
func forgetOutages(t *testing.T, c *lab.Cluster) {
	forget := func() { c.Kubectl("delete", "lease", "unstick-cluster", "-n", "default", "--ignore-not-found") }
	forget()
	t.Cleanup(forget)
}

// heldAsOutage counts the objects that the functions have reported as held by an outage.
func heldAsOutage(functions ...*lab.Function) int {
	held := map[string]bool{}
	for _, f := range functions {
		for _, line := range f.Lines("Workload is stuck") {
			if line.Guard == string(finding.GuardIncident) {
				held[line.Namespace+"/"+line.Object] = true
			}
		}
	}
	return len(held)
}

// incidents returns the announcements of outages in some namespaces.
func incidents(c *lab.Cluster, namespaces []string) []string {
	var messages []string
	for _, e := range ownEvents(c, metav1.NamespaceAll, "Incident") {
		if slices.Contains(namespaces, e.Namespace) {
			messages = append(messages, e.Message)
		}
	}
	return messages
}

func TestJobsAreHeldThroughAnOutageAndThenComplete(t *testing.T) {
	forgetOutages(t, lab.Connect(t))

	t.Run("a registry refuses six teams", func(t *testing.T) {
		t.Parallel()
		c := lab.Connect(t)
		image := lab.StartRegistry(t).Add("app", http.StatusForbidden)
		var jobs []*batchv1.Job
		for range 6 {
			job := newJob("nightly", pulling("main", image))
			job.Namespace = c.Namespace("team", policy.Enforce)
			jobs = append(jobs, job)
		}
		retried := func() bool { return len(image.Pulls()) >= 2*len(jobs) }
		rideOut(t, c, jobs, retried, func() { image.Publish(0) })
	})

	t.Run("eight Jobs lose a Secret each", func(t *testing.T) {
		t.Parallel()
		c := lab.Connect(t)
		namespace := c.Namespace("secrets", policy.Enforce)
		var jobs []*batchv1.Job
		for i := range 8 {
			job := jobWithoutSecret(fmt.Sprintf("app-%d", i), nil)
			job.Namespace = namespace
			jobs = append(jobs, job)
		}
		retried := func() bool {
			return slices.ContainsFunc(lab.List[*corev1.Event](c, kube.Events, namespace, "app-"), func(e *corev1.Event) bool {
				return e.Reason == "FailedMount" && e.Count >= 6
			})
		}
		rideOut(t, c, jobs, retried, func() {
			for _, job := range jobs {
				c.Kubectl("create", "secret", "generic", job.Name, "-n", namespace)
			}
		})
	})
}

// rideOut creates Jobs, and ends their outage once the kubelet has retried after the grace and all are held.
func rideOut(t *testing.T, c *lab.Cluster, jobs []*batchv1.Job, retried func() bool, mend func()) {
	var namespaces []string
	for _, job := range jobs {
		namespaces = append(namespaces, job.Namespace)
	}
	namespaces = slices.Compact(namespaces)
	through := proxy.Start(t, c.Account())
	f := lab.Start(t, through.Config(), lab.NewPolicy(t, outageGraces))
	feed(t, c, f, namespaces...)
	for _, job := range jobs {
		require.NoError(t, c.Objects("e2e").Create(context.Background(), job))
	}
	acted := func() bool { return len(workloadWrites(through)) > 0 }

	c.Eventually(patience, "every Job to be held", func() bool { return acted() || retried() && heldAsOutage(f) == len(jobs) })
	mend()
	for _, job := range jobs {
		c.Eventually(patience, job.Name+" to complete", func() bool {
			return acted() || condition(lab.Get[*batchv1.Job](c, kube.Jobs, job.Namespace, job.Name), batchv1.JobComplete) != nil
		})
	}
	assert.Empty(t, workloadWrites(through))
	assert.Len(t, f.Lines("Workloads share a cause"), 1)
	assert.Len(t, incidents(c, namespaces), 1)
}
