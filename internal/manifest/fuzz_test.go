package manifest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/unstick/unstick/internal/manifest"
)

func FuzzRead(f *testing.F) {
	f.Add(`# Source: shop/templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: &labels {app: web}}
spec:
  replicas: 2
  template:
    metadata: {labels: {<<: *labels}}
    spec:
      containers:
      - {name: main, resources: {limits: {cpu: "1e3", memory: 1Gi}}, ports: [{containerPort: 80}]}
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {generateName: login-}, stringData: {key: "a\tb"}}
`)
	f.Add(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}}` + "\n" + `{"kind": "JobList", "items": [{}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		objects, errs := manifest.Read([]string{"-"}, manifest.Options{Stdin: strings.NewReader(text)})
		require.NotZero(t, len(objects)+len(errs), "nothing was read, and nothing says why")
		for _, err := range errs {
			require.NotEmpty(t, err.Message)
		}
		for _, obj := range objects {
			require.NotEmpty(t, obj.GetKind())
			require.Positive(t, obj.Line("spec", "template", "spec", "containers", "0", "name"))
			if err := obj.Decode(&appsv1.Deployment{}); err != nil {
				require.Positive(t, err.Line)
			}
		}
	})
}
