package manifests

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"sigs.k8s.io/kustomize/api/resmap"
)

func TestEveryOverlayRendersToKnownFields(t *testing.T) {
	for _, overlay := range overlays(t) {
		t.Run(overlay, func(t *testing.T) {
			rendered := render(t, shipped(overlay))
			require.NotZero(t, rendered.Size())
			for _, resource := range rendered.Resources() {
				object, known := map[string]any{
					"v1 Namespace":                                    &corev1.Namespace{},
					"v1 ServiceAccount":                               &corev1.ServiceAccount{},
					"v1 ConfigMap":                                    &corev1.ConfigMap{},
					"v1 LimitRange":                                   &corev1.LimitRange{},
					"apps/v1 Deployment":                              &appsv1.Deployment{},
					"networking.k8s.io/v1 NetworkPolicy":              &networkingv1.NetworkPolicy{},
					"rbac.authorization.k8s.io/v1 ClusterRole":        &rbacv1.ClusterRole{},
					"rbac.authorization.k8s.io/v1 ClusterRoleBinding": &rbacv1.ClusterRoleBinding{},
					"rbac.authorization.k8s.io/v1 Role":               &rbacv1.Role{},
					"rbac.authorization.k8s.io/v1 RoleBinding":        &rbacv1.RoleBinding{},

					"admissionregistration.k8s.io/v1 ValidatingAdmissionPolicy":        &admissionv1.ValidatingAdmissionPolicy{},
					"admissionregistration.k8s.io/v1 ValidatingAdmissionPolicyBinding": &admissionv1.ValidatingAdmissionPolicyBinding{},

					"apiextensions.k8s.io/v1 CustomResourceDefinition": &definition{},

					"serving.knative.dev/v1 Service":         &servingv1.Service{},
					"eventing.knative.dev/v1 Broker":         &broker{},
					"eventing.knative.dev/v1 Trigger":        &trigger{},
					"sources.knative.dev/v1 ApiServerSource": &apiServerSource{},
					"sources.knative.dev/v1 PingSource":      &pingSource{},
					"sources.knative.dev/v1 SinkBinding":     &sinkBinding{},
				}[resource.GetApiVersion()+" "+resource.GetKind()]
				require.True(t, known, "%s is of an unexpected kind", resource.CurId())
				data, err := resource.MarshalJSON()
				require.NoError(t, err)
				assert.NoError(t, decodeStrictly(data, object), resource.CurId())
				assert.NotContains(t, resource.GetLabels(), "unstick/mode", "applying %s again would reset the mode", resource.CurId())
			}
		})
	}
}

func TestEveryComponentHasAnExampleAndIsDocumented(t *testing.T) {
	var used []string
	for _, overlay := range overlays(t) {
		used = append(used, strings.Fields(string(read(t, path.Join("config", overlay, "kustomization.yaml"))))...)
	}
	components, err := os.ReadDir(shipped("components"))
	require.NoError(t, err)
	for _, component := range components {
		assert.Contains(t, used, "../../components/"+component.Name())
		assert.Contains(t, string(read(t, installPage)), "| `"+component.Name()+"` |")
	}
}

// pods returns the pod of the Knative Service or the Deployment, if the overlay has one.
func pods(t *testing.T, rendered resmap.ResMap) []corev1.PodSpec {
	t.Helper()
	var specs []corev1.PodSpec
	for _, service := range all[servingv1.Service](t, rendered, "Service") {
		specs = append(specs, service.Spec.Template.Spec.PodSpec)
	}
	for _, deployment := range all[appsv1.Deployment](t, rendered, "Deployment") {
		specs = append(specs, deployment.Spec.Template.Spec)
	}
	return specs
}

func env(t *testing.T, container corev1.Container, name string) string {
	t.Helper()
	i := slices.IndexFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == name })
	require.NotEqual(t, -1, i, "%s is not set", name)
	return container.Env[i].Value
}

func TestEveryInstallationIsRestrictedAndSeesPolicyChanges(t *testing.T) {
	var installations []string
	for _, overlay := range overlays(t) {
		rendered := render(t, shipped(overlay))
		for _, pod := range pods(t, rendered) {
			installations = append(installations, overlay)
			t.Run(overlay, func(t *testing.T) {
				require.Len(t, pod.Containers, 1)
				container := pod.Containers[0]
				assert.Equal(t, "unstick", pod.ServiceAccountName)
				assert.Equal(t, "/health/readiness", container.ReadinessProbe.HTTPGet.Path)
				assert.Equal(t, "/health/liveness", container.LivenessProbe.HTTPGet.Path)
				assert.Equal(t, &corev1.SecurityContext{
					AllowPrivilegeEscalation: new(false),
					Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					ReadOnlyRootFilesystem:   new(true),
					RunAsNonRoot:             new(true),
					RunAsUser:                new(int64(65532)),
					SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				}, container.SecurityContext)

				heap := resource.MustParse(strings.TrimSuffix(env(t, container, "GOMEMLIMIT"), "B"))
				assert.Less(t, heap.Value(), container.Resources.Limits.Memory().Value())

				policy := only[corev1.ConfigMap](t, rendered, "ConfigMap")
				dir, file := path.Split(env(t, container, "UNSTICK_POLICY"))
				assert.Equal(t, "unstick-policy", policy.Name, "a hash in the name would keep a change from running pods")
				assert.Contains(t, policy.Data, file)
				assert.Equal(t, policy.Name, pod.Volumes[0].ConfigMap.Name)
				assert.Contains(t, container.VolumeMounts,
					corev1.VolumeMount{Name: pod.Volumes[0].Name, MountPath: path.Clean(dir), ReadOnly: true})
			})
		}
	}
	assert.Subset(t, installations, []string{"knative", "standalone", "cluster-wide"})
}

func TestComponentsChangeEitherKindOfInstallation(t *testing.T) {
	for _, installation := range []string{"knative", "standalone"} {
		rendered := render(t, userOverlay(t, "", installation, "airflow", "metrics"))
		pod := pods(t, rendered)[0]
		assert.Equal(t, ":9464", env(t, pod.Containers[0], "UNSTICK_METRICS_ADDRESS"))
		assert.Equal(t, "unstick-airflow", pod.Volumes[1].Secret.SecretName)
		assert.Contains(t, pod.Containers[0].VolumeMounts,
			corev1.VolumeMount{Name: pod.Volumes[1].Name, MountPath: "/etc/airflow", ReadOnly: true})
		for _, service := range all[servingv1.Service](t, rendered, "Service") {
			assert.NoError(t, admit(t, &service))
		}
	}
}
