package functions

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/policy"
)

func TestOnlyTheInstalledFunctionIgnoresTheConfigMap(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/api/v1/namespaces/unstick/configmaps/unstick-policy", r.URL.Path)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "ConfigMap", "data": {"policy.yaml": "{mode: off, maxMode: observe}"}}`)
	}))
	defer server.Close()
	host, port, err := net.SplitHostPort(server.Listener.Addr().String())
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.WriteFile(file, []byte("mode: enforce"), 0o600))

	for name, row := range map[string]struct {
		file, host    string
		mode, maxMode policy.Mode
	}{
		"a laptop":                 {"", "", policy.Off, policy.Observe},
		"a laptop with a file":     {file, "", policy.Enforce, policy.Observe},
		"a pod of another cluster": {file, "kubernetes.invalid", policy.Enforce, policy.Observe},
		"a pod with no file":       {"", host, policy.Off, policy.Observe},
		"the installed function":   {file, host, policy.Enforce, policy.Enforce},
	} {
		t.Run(name, func(t *testing.T) {
			var log bytes.Buffer
			f := New(Options{Log: &log, Cluster: func() (*rest.Config, error) { return &rest.Config{Host: server.URL}, nil }})
			require.NoError(t, f.Start(t.Context(), map[string]string{
				"UNSTICK_POLICY": row.file, "KUBERNETES_SERVICE_HOST": row.host, "KUBERNETES_SERVICE_PORT": port,
			}))
			assert.Equal(t, row.mode, f.policy().Mode)
			assert.Equal(t, row.maxMode, f.policy().MaxMode)
			require.NoError(t, f.Stop(t.Context()))
			assert.Equal(t, row.maxMode == policy.Observe, strings.Contains(log.String(), "ConfigMap unstick/unstick-policy"))
		})
	}
}
