//go:build e2e

package e2e

import (
	"encoding/json"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

func TestAWatchActsOnTheFirstFailedAttemptAfterTheGrace(t *testing.T) {
	t.Parallel()
	c := lab.Connect(t)
	namespace := c.Namespace("prompt", policy.Enforce)
	p := lab.NewPolicy(t, lab.SideBySide+"causes: {volume-source-missing: {grace: 30s}}")
	f := lab.Start(t, c.Account(), p, "--watch", "--sweep-every", "5m", "-n", namespace)
	c.Eventually(patience, "the first sweep", func() bool { return len(f.Lines("Sweep ended")) > 0 })

	var (
		mu       sync.Mutex
		attempts []time.Time
	)
	c.Source(namespace, func(e *event.Event) {
		var warning corev1.Event
		if json.Unmarshal(e.Data(), &warning) == nil && warning.Reason == "FailedMount" {
			mu.Lock()
			defer mu.Unlock()
			attempts = append(attempts, warning.LastTimestamp.Time)
		}
	})
	// A kubelet sets up only the volumes that a container mounts.
	c.Apply(namespace, jobOf("etl", busybox, `volumes: [{name: creds, secret: {secretName: absent}}]
      initContainers: [{name: login, image: "`+busybox+`", command: ["true"], volumeMounts: [{name: creds, mountPath: /creds}]}]`))
	var due time.Time
	c.Eventually(patience, "the finding", func() bool {
		for _, found := range lab.Report(t, "scan", "-n", namespace, "--policy", p.Path).Findings {
			if found.Cause == "volume-source-missing" {
				due = found.Due
			}
		}
		return !due.IsZero()
	})
	c.Eventually(patience, "the Job to fail", func() bool { return len(failedJobs(c, namespace)) == 1 })

	mu.Lock()
	defer mu.Unlock()
	first := slices.IndexFunc(attempts, func(at time.Time) bool { return !at.Before(due) })
	require.GreaterOrEqual(t, first, 0, "the Job was failed with no attempt after the grace")
	job := lab.Get[*batchv1.Job](c, kube.Jobs, namespace, "etl")
	// The rest of the way to Failed is the kubelet's and the Job controller's.
	delay := condition(job, batchv1.JobFailureTarget).LastTransitionTime.Sub(attempts[first])
	t.Logf("the attempt came %s after the grace, FailureTarget %s after it, and Failed %s after it",
		attempts[first].Sub(due), delay, condition(job, batchv1.JobFailed).LastTransitionTime.Sub(attempts[first]))
	assert.LessOrEqual(t, delay, 15*time.Second)
	assert.Len(t, f.Lines("Sweep ended"), 1, "no sweep has helped")
}
