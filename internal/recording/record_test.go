package recording

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestKindsThatNeedsBringAreRecordedWithOnlyTheirFields(t *testing.T) {
	answers := map[string]string{
		"/apis/policy/v1/namespaces/etl/poddisruptionbudgets": `{"apiVersion":"policy/v1","kind":"PodDisruptionBudgetList","items":[
			{"metadata":{"namespace":"etl","name":"web"},"spec":{"minAvailable":"hush"},"status":{"disruptionsAllowed":3}}]}`,
		"/apis/example.com/v1/widgets": `{"apiVersion":"example.com/v1","kind":"WidgetList","items":[
			{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"w","labels":{"env":"prod"}},"status":{"ready":true,"token":"hush"},
			"spec":{"password":"hush","template":{"metadata":{"annotations":{"a":"hush"}},"env":[{"value":"hush"}],
			"spec":{"containers":[{"resources":{},"workingDir":"hush"}]}}}}]}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if answers[r.URL.Path] == "" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answers[r.URL.Path])
	}))
	defer server.Close()
	api, err := kube.NewAPI(&rest.Config{Host: server.URL}, kube.NewRegistry(ct.NewKindNeeds()))
	require.NoError(t, err)

	var (
		out     bytes.Buffer
		skipped []error
	)
	ended, end := context.WithCancel(t.Context())
	end()
	recorder := &Recorder{API: api, Namespace: "etl", Out: &out, Skipped: func(err error) { skipped = append(skipped, err) }}
	_, err = recorder.Record(t.Context(), ended)
	require.NoError(t, err)
	require.Len(t, skipped, 1)
	require.ErrorContains(t, skipped[0], "csidrivers")

	assert.NotContains(t, out.String(), "hush")
	var bodies []string
	for request, err := range Read(&out) {
		require.NoError(t, err)
		bodies = append(bodies, string(request.Body))
	}
	require.Len(t, bodies, 3, "two objects and a ping")
	assert.Contains(t, bodies[0], `"disruptionsAllowed":3`)
	assert.JSONEq(t, `{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"w","labels":{"env":"prod"}},"status":{"ready":true},
		"spec":{"template":{"metadata":{"annotations":{}},"spec":{"containers":[{"resources":{}}]}}}}`, bodies[1])
}

func TestNoNeedBringsACommandIntoARecording(t *testing.T) {
	kinds := kube.NewRegistry(append(registry.Needs(), kube.Need{Kind: kube.Pods, Fields: []string{"spec.containers", "spec.volumes"}}))
	pod, err := kinds.Decode("v1", "Pod", []byte(`{"metadata":{"name":"a"},"spec":{
		"containers":[{"args":["hush"],"env":[{"value":"hush"}],"readinessProbe":{"periodSeconds":7,"exec":{"command":["hush"]}},
		"livenessProbe":{"httpGet":{"httpHeaders":[{"value":"hush"}]}}}],
		"volumes":[{"csi":{"volumeAttributes":{"key":"hush"}}},{"flexVolume":{"options":{"key":"hush"}}}]}}`))
	require.NoError(t, err)
	clean, err := NewRedactor(kinds).Redact(pod)
	require.NoError(t, err)
	data, err := json.Marshal(clean)
	require.NoError(t, err)
	assert.NotContains(t, string(data), "hush")
	assert.Contains(t, string(data), `"periodSeconds":7`)
}
