//go:build e2e

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

// The image's function watches every namespace that it has access to, so this test
// is not parallel: it must not meet the workloads of the others.
func TestTheImageFailsAStuckJobBeforeAndAfterAnUpgradeOfTheManifests(t *testing.T) {
	c := lab.Connect(t)
	c.ResetClusterLease()
	image := lab.ImageUnderTest(t)
	namespace := c.Namespace("image", policy.Enforce)
	c.Apply(namespace, jobOf("healthy", busybox, ""))

	apply := func(manifests string) {
		_, err := lab.Kubectl(strings.ReplaceAll(manifests, "ko://github.com/unstick/unstick/cmd/unstick", image), "apply", "-f", "-")
		require.NoError(t, err)
	}
	t.Cleanup(func() {
		c.Kubectl("delete", "deployment", "unstick", "-n", "unstick", "--cascade=foreground")
		c.Kubectl("apply", "-k", lab.Path("config", "base"))
	})
	c.Kubectl("annotate", "namespace", namespace, "unstick/grace=3s")

	// It begins on the first release's manifests, which know nothing of what has been added since.
	c.Kubectl("delete", "-n", "unstick", "-l", "app.kubernetes.io/name=unstick",
		"crd,clusterroles,roles,rolebindings,validatingadmissionpolicybindings,validatingadmissionpolicies")
	first, err := os.ReadFile("testdata/first-release.yaml")
	require.NoError(t, err)
	apply(strings.Replace(string(first), "replicas: 1", "replicas: 0", 1))
	// The lab has no Service routing, so the pod is given the API server's own address.
	server := strings.Fields(c.Kubectl("get", "endpointslice", "kubernetes", "-n", "default", "-o", "jsonpath={.endpoints[0].addresses[0]} {.ports[0].port}"))
	c.Kubectl("set", "env", "deployment/unstick", "-n", "unstick", "KUBERNETES_SERVICE_HOST="+server[0], "KUBERNETES_SERVICE_PORT="+server[1])
	c.Kubectl("scale", "deployment/unstick", "-n", "unstick", "--replicas", "1")
	c.Kubectl("rollout", "status", "deployment/unstick", "-n", "unstick", "--timeout", patience.String())

	// The next sweep is five minutes away, so it is the watch that finds this one.
	c.Apply(namespace, jobOf("typo", "localhost/UPPER:1", ""))
	c.Eventually(patience/2, "the Job to fail", func() bool { return len(failedJobs(c, namespace)) > 0 })
	assert.Equal(t, []string{"typo"}, failedJobs(c, namespace))
	log := c.Kubectl("logs", "deployment/unstick", "-n", "unstick")
	assert.Contains(t, log, `"message":"Remedy applied"`)
	assert.NotContains(t, strings.ToLower(log), "episode")
	for line := range strings.Lines(log) {
		// On a busy machine the API server can miss a readiness probe.
		if !strings.Contains(line, `"message":"Not ready"`) {
			assert.NotContains(t, line, `"severity":"ERROR"`)
		}
	}
	_, stderr, status := lab.Run(t, "history", "-n", namespace)
	assert.Equal(t, 2, status)
	assert.Contains(t, stderr, "keeps no history")

	apply(c.Kubectl("kustomize", lab.Path("config", "standalone")))
	c.Kubectl("wait", "--for=condition=Established", "crd/episodes.unstick.dev")
	c.Kubectl("rollout", "status", "deployment/unstick", "-n", "unstick", "--timeout", patience.String())
	c.Apply(namespace, jobWithoutClaim("later"))
	c.Eventually(patience/2, "the next remedy to be on record", func() bool {
		_, episodes := historyOf(t, namespace)
		return episodes["job/later"].Applied == 1 && len(failedJobs(c, namespace)) > 1
	})
	assert.Equal(t, []string{"later", "typo"}, failedJobs(c, namespace))
}
