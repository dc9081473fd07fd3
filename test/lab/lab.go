//go:build e2e

// Package lab is what the end-to-end tests share: a real cluster, and unstick running against it
// as the ServiceAccount and with the roles that it ships.
//
// The tests create, fail and delete workloads. They use the cluster that KUBECONFIG names,
// and only if UNSTICK_E2E=1 says so.
package lab

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// Cluster is the cluster under test, as its administrator.
type Cluster struct {
	*kube.API
	Config *rest.Config
	t      testing.TB
}

// Connect returns the cluster with unstick's account, roles and admission policies installed.
// It skips the test unless that was asked for.
func Connect(t testing.TB) *Cluster {
	t.Helper()
	c := ConnectBare(t)
	require.NoError(t, install())
	return c
}

// ConnectBare is Connect, but installs nothing.
func ConnectBare(t testing.TB) *Cluster {
	t.Helper()
	if os.Getenv("UNSTICK_E2E") != "1" {
		t.Skip("set UNSTICK_E2E=1 and KUBECONFIG to run against a cluster that you can throw away")
	}
	path := os.Getenv("KUBECONFIG")
	require.NotEmpty(t, path, "KUBECONFIG must name the cluster: ~/.kube/config is never used")
	config, err := clientcmd.BuildConfigFromFlags("", path)
	require.NoError(t, err)
	api, err := kube.NewAPI(config, registry.Kinds())
	require.NoError(t, err)
	return &Cluster{API: api, Config: config, t: t}
}

var install = sync.OnceValue(func() error {
	_, err := Kubectl("", "apply", "-k", Path("config", "base"))
	return err
})

// For returns the same cluster, reporting to a subtest.
func (c *Cluster) For(t testing.TB) *Cluster { return &Cluster{API: c.API, Config: c.Config, t: t} }

// Path returns a path in the checkout.
func Path(elements ...string) string {
	root, _ := os.Getwd() // A test runs in its package's directory.
	for filepath.Base(root) != "test" && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	return filepath.Join(append([]string{filepath.Dir(root)}, elements...)...)
}

// Shared returns a path in $UNSTICK_SHARED, which holds other projects' files, and whether it exists.
func Shared(elements ...string) (string, bool) {
	dir := os.Getenv("UNSTICK_SHARED")
	path := filepath.Join(append([]string{dir}, elements...)...)
	_, err := os.Stat(path)
	return path, dir != "" && err == nil
}

// Kubectl runs kubectl with some input, and returns its output.
func Kubectl(input string, args ...string) (string, error) {
	cmd := exec.Command("kubectl", args...)
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, stderr.String())
	}
	return string(out), err
}

// Kubectl runs kubectl, which must succeed.
func (c *Cluster) Kubectl(args ...string) string {
	c.t.Helper()
	out, err := Kubectl("", args...)
	require.NoError(c.t, err)
	return out
}

// Apply applies manifests in a namespace.
func (c *Cluster) Apply(namespace, manifests string) {
	c.t.Helper()
	_, err := Kubectl(manifests, "apply", "-n", namespace, "-f", "-")
	require.NoError(c.t, err)
}

// Namespace creates a namespace with a name of its own, enrols it, and removes it after the test.
func (c *Cluster) Namespace(prefix string, mode policy.Mode, components ...string) string {
	c.t.Helper()
	name := prefix + "-" + strings.ToLower(rand.Text()[:5])
	c.Kubectl("create", "namespace", name)
	c.t.Cleanup(func() { c.Kubectl("delete", "namespace", name, "--wait=false", "--ignore-not-found") })
	if mode != "" {
		c.Enrol(name, mode, components...)
	}
	c.Eventually(time.Minute, "the default ServiceAccount", func() bool {
		_, err := c.Get(context.Background(), kube.ServiceAccounts, name, "default")
		return err == nil
	})
	return name
}

// Enrol gives unstick a namespace with the shipped bindings, and those of some components.
func (c *Cluster) Enrol(namespace string, mode policy.Mode, components ...string) {
	c.t.Helper()
	args := []string{"apply", "-n", namespace, "-f", Path("config", "enrol", "access", "bindings.yaml")}
	for _, component := range components {
		args = append(args, "-f", Path("config", "components", component, "binding.yaml"))
	}
	c.Kubectl(args...)
	c.SetMode(namespace, mode)
}

// SetMode labels a namespace.
func (c *Cluster) SetMode(namespace string, mode policy.Mode) {
	c.t.Helper()
	c.Kubectl("label", "namespace", namespace, "--overwrite", wellknown.Mode+"="+string(mode))
}

// Account returns the connection of unstick's ServiceAccount.
func (c *Cluster) Account() *rest.Config {
	c.t.Helper()
	account := rest.AnonymousClientConfig(c.Config)
	account.BearerToken = strings.TrimSpace(c.Kubectl("create", "token", "unstick", "-n", "unstick", "--duration", "2h"))
	return account
}

// Kubeconfig writes a connection to a file, and returns its path.
func Kubeconfig(t testing.TB, connection *rest.Config) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"lab": {
			Server: connection.Host, CertificateAuthority: connection.CAFile, CertificateAuthorityData: connection.CAData,
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"lab": {Token: connection.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"lab": {Cluster: "lab", AuthInfo: "lab"}},
		CurrentContext: "lab",
	}, path))
	return path
}

// Eventually polls until something holds.
func (c *Cluster) Eventually(patience time.Duration, what string, holds func() bool) {
	c.t.Helper()
	for deadline, pause := time.Now().Add(patience), 50*time.Millisecond; !holds(); pause = min(2*pause, time.Second) {
		require.True(c.t, time.Now().Before(deadline), "waited %s in vain for %s", patience, what)
		time.Sleep(pause)
	}
}

// Get reads an object, and returns nil if it does not exist.
func Get[T kube.Object](c *Cluster, kind kube.Kind, namespace, name string) T {
	c.t.Helper()
	obj, err := kube.Get[T](context.Background(), c, kind, namespace, name)
	if !errors.Is(err, kube.ErrAbsent) {
		require.NoError(c.t, err)
	}
	return obj
}

// List reads the objects of a namespace whose names begin with a prefix.
func List[T kube.Object](c *Cluster, kind kube.Kind, namespace, prefix string) []T {
	c.t.Helper()
	named := func(obj kube.Object) bool { return strings.HasPrefix(obj.GetName(), prefix) }
	list, err := kube.List[T](context.Background(), c, kind, kube.Query{Namespace: namespace, Keep: named})
	require.NoError(c.t, err)
	return list
}
