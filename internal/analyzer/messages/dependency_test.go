package messages

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyACauseThatIsTheSameOnEveryNodeIsNotNodeLocal(t *testing.T) {
	for _, tt := range []struct {
		stage   Stage
		message string
		want    bool
	}{
		{Mount, setUp + `secret "db" not found`, false},
		{Mount, setUp + `[configmap "conf" not found, references non-existent secret key: a]`, false},
		{Mount, unable + `: error processing PVC batch/data: failed to fetch PVC from API server: persistentvolumeclaims "data" not found`, false},
		{Mount, setUp + `hostPath type check failed: /mnt/scratch is not a directory`, true},
		{Mount, nfs + `mount.nfs: an incorrect mount option was specified`, true},
		{Mount, setUp + `a new complaint`, true},
		{Pull, "InvalidImageName", false},
		{Pull, failed + absent, false},
		{Pull, "ErrImageNeverPull", true},
		{Pull, failed + anonymous, true},
		{Pull, failed + unpack + `no match for platform in manifest: not found`, true},
		{Pull, `short name mode is enforcing, but image name nginx returns ambiguous list`, true},
		// The refused credential may be the node's, and the only one that can see the image.
		{Pull, failed + `[` + anonymous + `, rpc error: code = NotFound desc = ` + absent + `]`, true},
		{Create, `couldn't find key a in Secret batch/db`, false},
		{Create, `container has runAsNonRoot and image will run as root` + ofPod, false},
		{Create, `set memory limit 1 too low; should be at least 12582912`, true},
		{Sandbox, `a new complaint`, true},
		{Schedule, `persistentvolumeclaim "data" not found`, false},
		{Admit, forbidden + `error looking up service account batch/sa: serviceaccount "sa" not found`, false},
	} {
		assert.Equal(t, tt.want, Read(tt.stage, tt.message, lab, nil).NodeLocal, tt.message)
	}
}

func TestEachDependencyIsClusterScopedUnlessItsKindIsNamespaced(t *testing.T) {
	namespaced := []string{
		"", "Secret", "ConfigMap", "PersistentVolumeClaim", "ServiceAccount", "SecretProviderClass", "ResourceQuota",
		"NetworkAttachmentDefinition", "namespace",
	}
	for stage, e := range eachExample {
		got := Read(stage, e.message, lab, nil)
		kind, _, _ := strings.Cut(got.Dependency, ` "`)
		assert.Equal(t, !slices.Contains(namespaced, kind), got.ClusterScoped, got.Dependency)
	}
}

func TestAnImagesRegistryIsTheDependencyThatARefusedPullHas(t *testing.T) {
	for name, want := range map[string]string{
		"reg.example.com/shop/app:1.2": `registry "reg.example.com"`,
		"127.0.0.1:5000/app@sha256:1a": `registry "127.0.0.1:5000"`,
		"localhost/app":                `registry "localhost"`,
		"shop/app:1.2":                 `registry "docker.io"`,
		"nginx:1.27":                   `registry "docker.io"`,
		"":                             "",
	} {
		assert.Equal(t, want, RegistryDependency(name))
		assert.Equal(t, want, Read(Pull, "pull failed: 401 Unauthorized", Context{Image: name}, nil).Dependency)
	}
}
