package functions

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap/zapcore"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/policy"
)

func TestItStartsWithABrokenPolicyAndActsOnNothingUntilThatIsMended(t *testing.T) {
	for mistake, content := range map[string]string{"line 2: grace": "mode: enforce\ngrace: 5m\n", "read the policy": ""} {
		t.Run(mistake, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "policy.yaml")
			if content != "" {
				require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
			}
			writes := make(chan string, 10)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					http.NotFound(w, r)
					return
				}
				body, _ := io.ReadAll(r.Body)
				writes <- r.URL.Path + " " + string(body)
			}))
			defer server.Close()
			var log bytes.Buffer
			f := New(Options{
				Log:     zapcore.Lock(zapcore.AddSync(&log)),
				Cluster: func() (*rest.Config, error) { return &rest.Config{Host: server.URL}, nil },
			})
			require.NoError(t, f.Start(t.Context(), map[string]string{"UNSTICK_POLICY": path}))
			assert.Equal(t, policy.Observe, f.policy().MaxMode)
			assert.False(t, f.policyIsValid())

			require.NoError(t, os.WriteFile(path, []byte("mode: enforce"), 0o600))
			assert.Equal(t, policy.Enforce, f.policy().MaxMode)
			assert.True(t, f.policyIsValid())

			require.NoError(t, f.Stop(t.Context()))
			assert.Equal(t, 1, strings.Count(log.String(), mistake))
			require.Len(t, writes, 1)
			assert.Regexp(t, `(?s)^/api/v1/namespaces/[^/]+/events .*unstick-policy.*PolicyBroken.*`+mistake, <-writes)
		})
	}
}

func TestThePolicyIsTheMountedOneUnlessAnotherIsNamed(t *testing.T) {
	defer func(path string) { mountedPolicy = path }(mountedPolicy)
	mountedPolicy = filepath.Join(t.TempDir(), "unstick", "policy.yaml")
	assert.Empty(t, policyPath(nil), "a laptop has the defaults")
	require.NoError(t, os.Mkdir(filepath.Dir(mountedPolicy), 0o700))
	assert.Equal(t, mountedPolicy, policyPath(nil))
	assert.Equal(t, "mine.yaml", policyPath(map[string]string{"UNSTICK_POLICY": "mine.yaml"}))
}
