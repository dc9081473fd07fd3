//go:build e2e

package manifests

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const account = "system:serviceaccount:unstick:unstick"

func needCluster(t *testing.T) {
	t.Helper()
	if os.Getenv("UNSTICK_E2E") != "1" || os.Getenv("KUBECONFIG") == "" {
		t.Skip("changes the cluster that KUBECONFIG names; set that and UNSTICK_E2E=1")
	}
}

func kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return mustRun(t, ".", nil, "kubectl", args...)
}

// connect returns a client that acts as user, or without one as KUBECONFIG's own. kubectl will not
// do for this: it reads a subresource before it patches it, which unstick's roles do not allow.
func connect(t *testing.T, user string) *dynamic.DynamicClient {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	require.NoError(t, err)
	config.Impersonate.UserName, config.QPS, config.WarningHandler = user, -1, rest.NoWarnings{}
	client, err := dynamic.NewForConfig(config)
	require.NoError(t, err)
	return client
}

// eventually is for roles, labels and policies, which reach the API server's caches a moment late.
func eventually(t *testing.T, check func(*assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, time.Minute, 200*time.Millisecond)
}

func createNamespace(t *testing.T, name string) {
	t.Helper()
	if output, err := run(t, ".", nil, "kubectl", "create", "namespace", name); err != nil {
		require.Contains(t, output, "AlreadyExists")
	}
}
