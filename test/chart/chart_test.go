//go:build e2e

package chart

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

const (
	patience = 3 * time.Minute
	busybox  = "localhost/busybox:1"
	badImage = "localhost/UPPER:1"
)

// The steps share one release, as a cluster has only one.
func TestTheLifeOfARelease(t *testing.T) {
	c := lab.ConnectBare(t)
	// Not the namespace of the overlays, so that a name which the chart has left as it was would show.
	home, team, other := c.Namespace("platform", ""), c.Namespace("team", ""), c.Namespace("other", "")
	c.Kubectl("label", "namespace", home, "pod-security.kubernetes.io/enforce=restricted")
	c.Apply(team, lab.Job("healthy", busybox, ""))
	account := "system:serviceaccount:" + home + ":unstick"
	values := "{namespaces: [" + team + "], policy: {causes: {image-invalid: {grace: 3s}}}}"

	notes := lab.Chart(t, "install", home, values, "--wait", "--timeout", patience.String())
	t.Cleanup(func() {
		if t.Failed() {
			log, _ := lab.Kubectl("", "logs", "deployment/unstick", "-n", home)
			t.Log(log)
		}
		_, _ = lab.Helm(t, "", "uninstall", "unstick", "-n", home) // The last step has done so, unless one failed.
		c.Kubectl("delete", "crd", "episodes.unstick.dev", "--ignore-not-found")
	})
	assert.Contains(t, notes, "kubectl label namespace "+team+" unstick/mode=enforce")
	episodes := func() string {
		return c.Kubectl("get", "episodes", "-n", team, "-o", "jsonpath={.items[*].metadata.uid}")
	}

	t.Run("it only observes at first", func(t *testing.T) {
		c := c.For(t)
		c.Apply(team, lab.Job("observed", badImage, ""))
		c.Eventually(patience, "the remedy to be held", func() bool {
			return c.Kubectl("get", "events", "-n", team, "--field-selector", "reason=RemedyHeld", "-o", "name") != ""
		})
		assert.Empty(t, c.FailedJobs(team))
		c.Kubectl("delete", "job", "observed", "-n", team)
	})

	t.Run("it fails a Job from its pod, under its own account and memory limit", func(t *testing.T) {
		c := c.For(t)
		c.SetMode(team, policy.Enforce)
		c.Apply(team, lab.Job("typo", badImage, ""))
		c.Eventually(patience, "the Job to fail", func() bool { return len(c.FailedJobs(team)) > 0 })
		assert.Equal(t, []string{"typo"}, c.FailedJobs(team))

		pods := lab.List[*corev1.Pod](c, kube.Pods, home, "unstick")
		require.Len(t, pods, 1)
		pod := c.Kubectl("get", "pod", pods[0].Name, "-n", home, "-o", "jsonpath={.spec.serviceAccountName} "+
			"{.status.containerStatuses[0].resources.limits.memory} {.status.containerStatuses[0].restartCount}")
		assert.Equal(t, "unstick 256Mi 0", pod)
		assert.Contains(t, c.Kubectl("logs", pods[0].Name, "-n", home), `"message":"Remedy applied"`)
	})

	t.Run("its account is held to its remedies and its namespaces", func(t *testing.T) {
		_, err := lab.Kubectl("", "label", "job", "healthy", "-n", team, "changed=yes", "--as", account)
		assert.ErrorContains(t, err, "unstick may not change labels")
		_, err = lab.Kubectl("", "get", "pods", "-n", other, "--as", account)
		assert.ErrorContains(t, err, "forbidden")
	})

	t.Run("an install whose hook is stuck ends early with the cause", func(t *testing.T) {
		_, err := lab.Helm(t, "", "install", "app", "testdata/hook-chart", "-n", team,
			"--set", "grace=5s", "--wait=legacy", "--timeout", patience.String())
		assert.ErrorContains(t, err, "ContainerConfig")
	})

	t.Run("an upgrade keeps the episodes", func(t *testing.T) {
		before := strings.Fields(episodes())
		require.NotEmpty(t, before)
		lab.Chart(t, "upgrade", home, values, "--set", "metrics.enabled=true", "--wait", "--timeout", patience.String())
		assert.Subset(t, strings.Fields(episodes()), before)
	})

	t.Run("a pod that starts with a broken policy becomes ready, and says what is wrong", func(t *testing.T) {
		c := c.For(t)
		c.Kubectl("patch", "configmap", "unstick-policy", "-n", home, "-p", `{"data": {"policy.yaml": "maxMod: observe"}}`)
		c.Kubectl("rollout", "restart", "deployment/unstick", "-n", home)
		c.Kubectl("rollout", "status", "deployment/unstick", "-n", home, "--timeout", patience.String())
		c.Eventually(patience, "an Event that quotes the mistake", func() bool {
			return strings.Contains(c.Kubectl("get", "events", "-n", home, "--field-selector", "reason=PolicyBroken"), "maxMod")
		})
	})

	t.Run("an uninstall leaves workloads and episodes alone", func(t *testing.T) {
		c := c.For(t)
		job := lab.Get[*batchv1.Job](c, kube.Jobs, team, "healthy")
		_, err := lab.Helm(t, "", "uninstall", "unstick", "-n", home, "--wait")
		require.NoError(t, err)
		assert.Equal(t, job, lab.Get[*batchv1.Job](c, kube.Jobs, team, "healthy"))
		assert.EqualValues(t, 1, job.Status.Active)
		assert.NotEmpty(t, episodes())
		assert.Empty(t, c.Kubectl("get", "-A", "-o", "name", "-l", "app.kubernetes.io/name=unstick",
			"clusterroles,clusterrolebindings,rolebindings,validatingadmissionpolicies,deployments"))
	})
}
