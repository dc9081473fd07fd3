package reconcile_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// laggingCache serves pages of pods as an API server does whose watch cache has stood still since it was made.
type laggingCache struct {
	*ct.Fake
	api *kube.API
}

func newLaggingCache(t *testing.T, fake *ct.Fake) laggingCache {
	current := func() (pods []corev1.Pod) {
		listed, err := kube.List[*corev1.Pod](t.Context(), fake, kube.Pods, kube.Query{Namespace: ct.Home})
		assert.NoError(t, err)
		for _, pod := range listed {
			pods = append(pods, *pod)
		}
		return pods
	}
	cached := current()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page := corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, Items: current()}
		switch query := r.URL.Query(); {
		case query.Has("resourceVersion"):
			page.Items = cached
		case query.Has("continue"):
			page.Items = page.Items[1:]
		default:
			page.Continue, page.RemainingItemCount, page.Items = "more", new(int64(len(page.Items)-1)), page.Items[:1]
		}
		w.Header().Set("Content-Type", "application/json")
		assert.NoError(t, json.NewEncoder(w).Encode(page))
	}))
	t.Cleanup(server.Close)
	api, err := kube.NewAPI(&rest.Config{Host: server.URL}, registry.Kinds())
	require.NoError(t, err)
	return laggingCache{fake, api}
}

func (c laggingCache) Page(ctx context.Context, kind kube.Kind, query kube.Query, token string, each func(kube.Object)) (string, error) {
	if kind == kube.Pods {
		return c.api.Page(ctx, kind, query, token, each)
	}
	return c.Fake.Page(ctx, kind, query, token, each)
}

func TestAWatchCacheThatLagsDoesNotRuleOutAnOutage(t *testing.T) {
	outage := rt.OnOneImage(5)
	first := len(outage) / 5
	env := rt.NewEnv(t, "", slices.Clone(outage[:first]).With(rt.Working("a-long-running")...))
	env.Options.Cluster = newLaggingCache(t, env.Fake)
	env.Set(outage[first:]...)

	assert.Equal(t, rt.Times(5, "image-unavailable: fail-job held by incident"), rt.Verdicts(env.Sweep().Findings))
	assert.Empty(t, env.Actions())
}
