package manifests

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/yaml"
)

func helmTemplate(t *testing.T, namespace, values string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip("needs helm")
	}
	file := filepath.Join(t.TempDir(), "values.yaml")
	require.NoError(t, os.WriteFile(file, []byte(values), 0o600))
	return run(t, ".", nil, "helm", "template", "unstick", shipped("chart"), "--namespace", namespace, "--values", file)
}

func renderChart(t *testing.T, namespace, values string) resmap.ResMap {
	t.Helper()
	text, err := helmTemplate(t, namespace, "image: {repository: example.com/unstick}\n"+values)
	require.NoError(t, err, text)
	require.NotContains(t, text, "ko://")
	rendered, err := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory()).NewResMapFromBytes([]byte(text))
	require.NoError(t, err)
	return rendered
}

var onlyInOne = regexp.MustCompile(`(?m)^ *(app.kubernetes.io/(instance|version|managed-by)|image|imagePullPolicy): .*\n` +
	`|^  annotations:\n    helm.sh/resource-policy: keep\n`)

// comparableObjects returns each object as sorted YAML, without what the chart and an overlay rightly differ in.
func comparableObjects(t *testing.T, rendered resmap.ResMap) map[string]string {
	objects := map[string]string{}
	for _, resource := range rendered.Resources() {
		if resource.GetKind() == "Namespace" {
			continue
		}
		if policy, ok := resource.GetDataMap()["policy.yaml"]; ok {
			withoutComments, err := yaml.YAMLToJSON([]byte(policy))
			require.NoError(t, err)
			resource.SetDataMap(map[string]string{"policy.yaml": string(withoutComments)})
		}
		// Kustomize gives these a namespace, which the API server ignores.
		if kind := resource.GetKind(); kind == "ClusterRoleBinding" || strings.HasPrefix(kind, "ValidatingAdmissionPolicy") {
			require.NoError(t, resource.SetNamespace(""))
		}
		data, err := resource.AsYAML()
		require.NoError(t, err)
		objects[resource.GetKind()+" "+resource.GetNamespace()+"/"+resource.GetName()] = onlyInOne.ReplaceAllString(string(data), "")
	}
	return objects
}

func TestTheChartRendersWhatTheOverlaysDo(t *testing.T) {
	const extras = `
metrics: {enabled: true}
airflow: {existingSecret: unstick-airflow}
roles: {enforce: false, logs: true, templates: true, foundationdb: true, foundationdb-delete: true}
`
	components := []string{"metrics", "airflow", "observe-only", "logs", "templates", "foundationdb", "foundationdb-delete", "everywhere"}
	for overlay, values := range map[string]string{
		"cluster-wide-standalone": "runtime: standalone",
		"cluster-wide":            "runtime: knative",
		"cluster-wide-sweep-only": "runtime: knative\nknative: {streaming: false}",
	} {
		for dir, values := range map[string]string{shipped(overlay): values, userOverlay(t, "", overlay, components...): values + extras} {
			want, got := comparableObjects(t, render(t, dir)), comparableObjects(t, renderChart(t, "unstick", values))
			require.Equal(t, slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got)), values)
			for id := range want {
				assert.Equal(t, want[id], got[id], "%s of %s", id, overlay)
			}
		}
	}
}

func TestTheChartEnrolsOnlyTheNamedNamespaces(t *testing.T) {
	rendered := renderChart(t, "ops", "runtime: knative\nnamespaces: [team, '2024']")
	var bound []string
	for _, kind := range []string{"RoleBinding", "ClusterRoleBinding"} {
		for _, binding := range all[rbacv1.RoleBinding](t, rendered, kind) {
			assert.Equal(t, "ops", binding.Subjects[0].Namespace, binding.Name)
			if binding.RoleRef.Kind == "ClusterRole" {
				bound = append(bound, binding.Namespace+"/"+strings.TrimPrefix(binding.RoleRef.Name, "unstick-"))
			}
		}
	}
	assert.ElementsMatch(t, []string{
		"/cluster", "/lease", "team/observe", "team/enforce", "team/source", "2024/observe", "2024/enforce", "2024/source",
	}, bound)

	source := only[apiServerSource](t, rendered, "ApiServerSource")
	assert.Equal(t, "ops", source.Metadata.Namespace, "a team's quota must not reach the adapter")
	selector, err := metav1.LabelSelectorAsSelector(source.Spec.NamespaceSelector)
	require.NoError(t, err)
	for name, want := range map[string]bool{"team": true, "2024": true, "other": false, "ops": false} {
		assert.Equal(t, want, selector.Matches(labels.Set{corev1.LabelMetadataName: name}), name)
	}

	text, err := rendered.AsYaml()
	require.NoError(t, err)
	assert.NotRegexp(t, `namespace: unstick\n|serviceaccount:unstick:|unstick\.unstick`, string(text))
	assert.NoError(t, admit(t, new(only[servingv1.Service](t, rendered, "Service"))))
}

func TestTheChartTakesSlacksURLFromASecret(t *testing.T) {
	rendered := renderChart(t, "unstick", "slack: {existingSecret: hook}\npolicy: {mode: 'off', notify: {labels: [owner]}}")
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	require.NoError(t, os.WriteFile(policy, []byte(only[corev1.ConfigMap](t, rendered, "ConfigMap").Data["policy.yaml"]), 0o600))
	loaded := mustRun(t, root, nil, "go", "run", "./cmd/unstick", "policy", policy)
	assert.Contains(t, loaded, "urlFile: /etc/unstick-slack/url")
	assert.Contains(t, loaded, "owner")

	pod := pods(t, rendered)[0]
	assert.Equal(t, "hook", pod.Volumes[1].Secret.SecretName)
	assert.Contains(t, pod.Containers[0].VolumeMounts,
		corev1.VolumeMount{Name: pod.Volumes[1].Name, MountPath: "/etc/unstick-slack", ReadOnly: true})
}

func TestTheDashboardAsksOnlyForWhatTheRulesKnow(t *testing.T) {
	rendered := renderChart(t, "unstick", "alerts: {enabled: true}\ndashboard: {enabled: true}\nmetrics: {podMonitor: {enabled: true}}")
	rules := only[eventingObject[json.RawMessage]](t, rendered, "PrometheusRule").Spec
	want, err := yaml.YAMLToJSON(read(t, "config/alerts/rules.yaml"))
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(rules))

	configMaps := all[corev1.ConfigMap](t, rendered, "ConfigMap")
	i := slices.IndexFunc(configMaps, func(c corev1.ConfigMap) bool { return c.Labels["grafana_dashboard"] == "1" })
	require.NotEqual(t, -1, i)
	dashboard := configMaps[i].Data["unstick.json"]
	require.True(t, json.Valid([]byte(dashboard)))
	series := regexp.MustCompile(`[\w:]*unstick_[\w:]+`)
	asked := series.FindAllString(dashboard, -1)
	require.NotEmpty(t, asked)
	assert.Subset(t, series.FindAllString(string(rules), -1), asked)
	assert.Equal(t, "metrics", pods(t, rendered)[0].Containers[0].Ports[1].Name, "the PodMonitor's port")
}

func TestTheChartRefusesBadValues(t *testing.T) {
	const image = "image: {repository: example.com/unstick}\n"
	for values, complaint := range map[string]string{
		"":                                       "set image.repository",
		"image: {repository: 'example.com/a:1'}": "repository",
		image + "runtime: lambda":                "runtime",
		image + "namespace: [team]":              "namespace",
		image + "namespaces: [Team]":             "namespaces",
		image + "roles: {admin: true}":           "admin",
		image + "policy: {maxMod: observe}":      "maxMod",
		image + "policy: {maxMode: off}":         "maxMode",
		image + "policy: {causes: {image-invalid: {grace: soon}}}":         "grace",
		image + "runtime: knative\nmetrics: {podMonitor: {enabled: true}}": "otlpEndpoint",
	} {
		output, err := helmTemplate(t, "unstick", values)
		assert.Error(t, err, values)
		assert.Contains(t, output, complaint, values)
	}
}

// A key whose entries are all commented out is null, and Helm then drops its default.
func TestTheChartTakesEmptyLabelsAndAnnotations(t *testing.T) {
	const monitoring = "metrics: {podMonitor: {enabled: true, labels: null}}\n" +
		"alerts: {enabled: true, labels: null}\ndashboard: {enabled: true, labels: null}\n"
	for _, values := range []string{monitoring, "runtime: knative\n"} {
		assert.Len(t, pods(t, renderChart(t, "unstick", values+"podLabels:\npodAnnotations:\n")), 1)
	}
}
