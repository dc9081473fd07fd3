package main

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/analyzer/registry"
)

// clusterWith serves an installed policy and the namespace etl, in which everything else is an empty list.
func clusterWith(t *testing.T, installed string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodGet, r.Method)
		assert.NotContains(t, r.URL.Path, "secrets")
		w.Header().Set("Content-Type", "application/json")
		kind, _ := registry.Kinds().Named(path.Base(r.URL.Path))
		answer := corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: cmp.Or(kind.GVK().GroupVersion().String(), "v1"), Kind: kind.Name + "List"}}
		switch r.URL.Path {
		case "/api/v1/namespaces/unstick/configmaps/unstick-policy":
			answer.Kind, answer.Data = "ConfigMap", map[string]string{"policy.yaml": installed}
		case "/api/v1/namespaces/etl":
			answer.Kind = "Namespace"
		case "/api/v1/namespaces/etl/pods/web":
			answer.Kind = "Pod"
		}
		answer.Name = path.Base(r.URL.Path)
		assert.NoError(t, json.NewEncoder(w).Encode(answer))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestALiveCommandSaysWhichPolicyItUses(t *testing.T) {
	mine := temporary(t, "mode: enforce")
	const (
		followed = "^note: using the policy in ConfigMap unstick/unstick-policy; its maxMode is observe\n$"
		broken   = `^warning: using the built-in policy, and acting on nothing.*line 1: maxMode: "\\x1b" is not one of.*\n`
	)
	for _, row := range []struct {
		command, installed, says string
		status                   int
	}{
		{"scan", "maxMode: observe", followed, 0},
		{"scan --apply", "maxMode: observe", followed, 0},
		{"explain web", "maxMode: observe", followed, 0},
		{"scan --apply --policy " + mine, "maxMode: observe", "^note: using the policy in .*input, within .* which is observe\n$", 0},
		{"scan", `maxMode: "\e"`, broken + "$", 0},
		{"scan --apply", `maxMode: "\e"`, broken + "error: nothing was acted on.*\n$", exitError},
	} {
		r := run(t, append(strings.Fields(row.command), "-n", "etl", "-o", "json", "--server", clusterWith(t, row.installed))...)
		assert.Equal(t, row.status, r.status, row.command)
		assert.Regexp(t, row.says, r.errOut, row.command)
		assert.True(t, json.Valid([]byte(r.out)), row.command)
	}
}
