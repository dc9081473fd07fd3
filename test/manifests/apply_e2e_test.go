//go:build e2e

package manifests

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
)

func TestEveryOverlayAppliesWithTheRealCRDs(t *testing.T) {
	needCluster(t)
	serving := strings.TrimSpace(mustRun(t, ".", nil, "go", "list", "-m", "-f", "{{.Dir}}", "knative.dev/serving"))
	kubectl(t, "apply", "--server-side", "-f", upstream(t, "crds"), "-f", filepath.Join(serving, "config/core/300-resources/service.yaml"))
	kubectl(t, "wait", "--for=condition=Established", "crd", "--all")
	kubectl(t, "apply", "-k", shipped("base"))

	for _, overlay := range overlays(t) {
		t.Run(overlay, func(t *testing.T) {
			rendered := render(t, shipped(overlay))
			for _, binding := range all[rbacv1.RoleBinding](t, rendered, "RoleBinding") {
				createNamespace(t, binding.Namespace)
			}
			// Pod Security answers a Deployment that is not restricted with a warning.
			kubectl(t, "apply", "--validate=strict", "--warnings-as-errors", "-k", shipped(overlay))

			// Eventing starts no adapter whose account lacks one of these.
			for _, source := range all[apiServerSource](t, rendered, "ApiServerSource") {
				user := "system:serviceaccount:" + source.Metadata.Namespace + ":" + source.Spec.ServiceAccountName
				for _, resource := range source.Spec.Resources {
					for _, verb := range []string{"get", "list", "watch"} {
						eventually(t, func(c *assert.CollectT) {
							output, err := run(t, ".", nil, "kubectl", "auth", "can-i", verb, resource.Kind, "--as", user, "-n", source.Metadata.Namespace)
							assert.NoError(c, err, output)
						})
					}
				}
			}

			// Cluster-wide rights must not reach the next overlay, or the next test.
			kubectl(t, "delete", "clusterrolebindings", "-l", "app.kubernetes.io/name=unstick")
		})
	}

	eventually(t, func(c *assert.CollectT) {
		var policies admissionv1.ValidatingAdmissionPolicyList
		list := kubectl(t, "get", "validatingadmissionpolicies", "-l", "app.kubernetes.io/name=unstick", "-o", "json")
		require.NoError(c, json.Unmarshal([]byte(list), &policies))
		require.NotEmpty(c, policies.Items)
		for _, policy := range policies.Items {
			require.Equal(c, policy.Generation, policy.Status.ObservedGeneration, "%s is not type-checked yet", policy.Name)
			if checked := policy.Status.TypeChecking; checked != nil {
				assert.Empty(c, checked.ExpressionWarnings, policy.Name)
			}
		}
	})
}
