//go:build e2e

package manifests

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDefaultRequestsLetTheAdapterPassAQuota(t *testing.T) {
	needCluster(t)
	const namespace = "quota"
	createNamespace(t, namespace)
	defer kubectl(t, "delete", "namespace", namespace, "--wait=false")
	kubectl(t, "create", "quota", "requests", "-n", namespace, "--hard", "requests.cpu=1,requests.memory=1Gi")
	// Like Eventing's adapter, this pod has no requests.
	createPod := func() (string, error) {
		return run(t, ".", nil, "kubectl", "run", "adapter", "-n", namespace, "--image", "adapter", "--dry-run=server")
	}
	eventually(t, func(c *assert.CollectT) {
		output, _ := createPod()
		assert.Contains(c, output, "must specify requests.cpu")
	})
	kubectl(t, "apply", "-n", namespace, "-f", shipped("components/default-requests/limit-range.yaml"))
	eventually(t, func(c *assert.CollectT) {
		output, err := createPod()
		assert.NoError(c, err, output)
	})
}
