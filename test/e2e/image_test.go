//go:build e2e

package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/test/lab"
)

// The image's function watches every namespace that it has access to, so this test
// is not parallel: it must not meet the workloads of the others.
func TestTheImageRunsAsAPodAndFailsAStuckJob(t *testing.T) {
	c := lab.Connect(t)
	c.ResetClusterLease()
	image := buildImage(t)
	namespace := c.Namespace("image", policy.Enforce)
	c.Apply(namespace, jobOf("healthy", busybox, ""))

	manifests := strings.ReplaceAll(c.Kubectl("kustomize", lab.Path("config", "standalone")), "ko://github.com/unstick/unstick/cmd/unstick", image)
	manifests = strings.Replace(manifests, "replicas: 1", "replicas: 0", 1)
	_, err := lab.Kubectl(manifests, "apply", "-f", "-")
	require.NoError(t, err)
	t.Cleanup(func() {
		c.Kubectl("delete", "deployment", "unstick", "-n", "unstick", "--cascade=foreground")
		c.Kubectl("apply", "-k", lab.Path("config", "base"))
	})
	c.Kubectl("patch", "configmap", "unstick-policy", "-n", "unstick", "-p", `{"data":{"policy.yaml":"causes: {image-invalid: {grace: 3s}}"}}`)
	// The lab has no Service routing, so the pod is given the API server's own address.
	server := strings.Fields(c.Kubectl("get", "endpointslice", "kubernetes", "-n", "default", "-o", "jsonpath={.endpoints[0].addresses[0]} {.ports[0].port}"))
	c.Kubectl("set", "env", "deployment/unstick", "-n", "unstick", "KUBERNETES_SERVICE_HOST="+server[0], "KUBERNETES_SERVICE_PORT="+server[1])
	c.Kubectl("scale", "deployment/unstick", "-n", "unstick", "--replicas", "1")
	c.Kubectl("rollout", "status", "deployment/unstick", "-n", "unstick", "--timeout", patience.String())

	// The next sweep is five minutes away, so it is the watch that finds this one.
	c.Apply(namespace, jobOf("typo", "localhost/UPPER:1", ""))
	c.Eventually(patience/2, "the Job to fail", func() bool { return len(failedJobs(c, namespace)) > 0 })
	assert.Equal(t, []string{"typo"}, failedJobs(c, namespace))
	assert.Contains(t, c.Kubectl("logs", "deployment/unstick", "-n", "unstick"), `"message":"Remedy applied"`)
}

// buildImage builds the image with ko, on an empty base, and puts it on the node.
func buildImage(t *testing.T) string {
	load := strings.Fields(os.Getenv("UNSTICK_E2E_LOAD"))
	if _, err := exec.LookPath("ko"); err != nil || len(load) == 0 {
		t.Skip("needs ko, and in UNSTICK_E2E_LOAD a command that loads an image archive, such as: kind load image-archive")
	}
	archive := filepath.Join(t.TempDir(), "image.tar")
	ko := exec.Command("ko", "build", "./cmd/unstick", "--bare", "--push=false", "--sbom=none", "--tarball", archive, "--tags", "e2e", "--platform", "linux/"+runtime.GOARCH)
	ko.Dir, ko.Env = lab.Path(), append(os.Environ(), "KO_DOCKER_REPO=lab.invalid/unstick", "KO_DEFAULTBASEIMAGE="+emptyBase(t), "VERSION=e2e")
	for _, cmd := range []*exec.Cmd{ko, exec.Command(load[0], append(load[1:], archive)...)} {
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	return "lab.invalid/unstick:e2e"
}

// emptyBase serves an image with no layers, on which only a static binary can run.
func emptyBase(t *testing.T) string {
	const manifestType = "application/vnd.docker.distribution.manifest.v2+json"
	config := fmt.Sprintf(`{"architecture":%q,"os":"linux","config":{"User":"65532"},"rootfs":{"type":"layers","diff_ids":[]}}`, runtime.GOARCH)
	manifest := fmt.Sprintf(`{"schemaVersion":2,"mediaType":%q,"layers":[],"config":{"mediaType":"application/vnd.docker.container.image.v1+json","size":%d,"digest":"sha256:%x"}}`,
		manifestType, len(config), sha256.Sum256([]byte(config)))
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/manifests/") {
			w.Header().Set("Content-Type", manifestType)
			_, _ = io.WriteString(w, manifest)
		} else if strings.Contains(r.URL.Path, "/blobs/") {
			_, _ = io.WriteString(w, config)
		}
	}))
	t.Cleanup(registry.Close)
	return strings.TrimPrefix(registry.URL, "http://") + "/base:latest"
}
