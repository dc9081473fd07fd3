package wait_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/kube"
	kt "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/manifest"
	"github.com/unstick/unstick/internal/wait"
)

func listed(workloads []wait.Workload) (list []string) {
	for _, w := range workloads {
		list = append(list, strings.TrimSuffix(fmt.Sprintf("%s %s hook=%t", w.Namespace, w.Key, w.Hook), " hook=false"))
	}
	return list
}

func inManifests(t *testing.T, source string, selector labels.Selector) ([]string, error) {
	objects, problems := manifest.Read([]string{"-"}, manifest.Options{Stdin: strings.NewReader(source)})
	require.Empty(t, problems)
	workloads, err := wait.InManifests(objects, "here", selector)
	return listed(workloads), err
}

func TestTheWorkloadsOfManifests(t *testing.T) {
	const chart = `---
# Source: shop/templates/disabled.yaml
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: api}, spec: {template: {metadata: {labels: {tier: web}}}}}
---
apiVersion: v1
kind: List
items:
- {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: data}}
- {apiVersion: v1, kind: Service, metadata: {name: db}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: nightly}}
---
{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: train}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: "pre-rollback, pre-upgrade"}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {generateName: seed-, annotations: {argocd.argoproj.io/hook: PreSync}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: test-connection, annotations: {helm.sh/hook: test}}}
`
	all, err := inManifests(t, chart, labels.Everything())
	require.NoError(t, err)
	assert.Equal(t, []string{"here Deployment/api", "data StatefulSet/db", "here Job/migrate hook=true"}, all)

	web, err := inManifests(t, chart, labels.SelectorFromSet(labels.Set{"tier": "web"}))
	require.NoError(t, err)
	assert.Equal(t, []string{"here Deployment/api"}, web)

	_, err = inManifests(t, chart+"---\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: load-}}", labels.Everything())
	assert.ErrorContains(t, err, "<stdin>:22: this Job has no name")

	for _, typo := range []string{"apps/v1, kind: Deploymnet", "extensions/v1beta1, kind: Deployment", "v1, kind: Job", "v1, kind: Pod."} {
		source := chart + "---\n{apiVersion: " + typo + ", metadata: {name: a}}"
		_, problems := manifest.Read([]string{"-"}, manifest.Options{Stdin: strings.NewReader(source)})
		require.Len(t, problems, 1, typo)
		assert.Regexp(t, "^<stdin>:22: .* has no (valid )?kind", problems[0].Error())
	}
}

func TestASelectorTakesWorkloadsAndNotWhatTheyRun(t *testing.T) {
	label := func(obj kube.Object) { obj.GetLabels()["app"] = "shop" }
	api := deployment("api", newPod("api-1", kt.Label("app", "shop"))).
		But(kt.Each(func(d *appsv1.Deployment) { d.Spec.Template.Labels = map[string]string{"app": "shop"} }))
	others := kt.Scene{kt.Job("nightly-1", 0)}.Under(kt.CronJob("nightly", batchv1.AllowConcurrent)).
		With(kt.Job("migrate", 0), newPod("bare"), newPod("test", kt.Annotation("helm.sh/hook", "test"))).But(label)
	cluster := kt.New(api.With(others...).With(kt.Job("unrelated", 0))...)

	selected, err := wait.Select(t.Context(), cluster, kt.Home, wait.Kinds, labels.SelectorFromSet(labels.Set{"app": "shop"}))
	require.NoError(t, err)
	assert.Equal(t, []string{"shop Deployment/api", "shop Job/migrate", "shop Pod/bare"}, listed(selected))
}
