//go:build e2e

package lab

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
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// ImageVersion is stamped into the image that ImageUnderTest builds, and is its tag.
const ImageVersion = "e2e"

var image struct {
	sync.Mutex
	built bool
}

// ImageUnderTest returns an image with a tag: $UNSTICK_E2E_IMAGE, or else one that ko builds
// on an empty base and that is put on the node.
func ImageUnderTest(t testing.TB) string {
	t.Helper()
	if given := os.Getenv("UNSTICK_E2E_IMAGE"); given != "" {
		return given
	}
	load := strings.Fields(os.Getenv("UNSTICK_E2E_LOAD"))
	if _, err := exec.LookPath("ko"); err != nil || len(load) == 0 {
		t.Skip("needs UNSTICK_E2E_IMAGE, or else ko and in UNSTICK_E2E_LOAD a command that loads an image archive")
	}
	// Knative Serving asks no registry about the tags of this host.
	const repository = "dev.local/unstick"
	image.Lock()
	defer image.Unlock()
	if !image.built {
		archive := filepath.Join(t.TempDir(), "image.tar")
		ko := exec.Command("ko", "build", "./cmd/unstick", "--bare", "--push=false", "--sbom=none",
			"--tarball", archive, "--tags", ImageVersion, "--platform", "linux/"+runtime.GOARCH)
		ko.Dir = Path()
		ko.Env = append(os.Environ(), "KO_DOCKER_REPO="+repository, "KO_DEFAULTBASEIMAGE="+emptyBase(t), "VERSION="+ImageVersion)
		for _, cmd := range []*exec.Cmd{ko, exec.Command(load[0], append(load[1:], archive)...)} {
			out, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", out)
		}
		image.built = true
	}
	return repository + ":" + ImageVersion
}

// emptyBase serves an image with no layers, on which only a static binary can run.
func emptyBase(t testing.TB) string {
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
