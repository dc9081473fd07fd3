package input

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestAKindThatANeedBringsIsRead(t *testing.T) {
	extended := kube.NewRegistry(append(registry.Needs(), ct.NewKindNeeds()...))
	kinds = func() *kube.Registry { return extended }
	t.Cleanup(func() { kinds = registry.Kinds })

	in := Read([]string{"-"}, Options{Namespace: "etl", Stdin: strings.NewReader(`
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
status: {currentHealthy: 2}
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: disk}
spec: {attachRequired: true}
---
apiVersion: v1
kind: Event
metadata: {name: disk.1, namespace: default}
involvedObject: {kind: CSIDriver, name: disk}
type: Warning
`)})
	require.Empty(t, in.Problems)
	budget, err := kube.Get[*policyv1.PodDisruptionBudget](t.Context(), in.Snapshot, ct.Budgets, "etl", "web")
	require.NoError(t, err)
	assert.EqualValues(t, 2, budget.Status.CurrentHealthy)
	driver, err := kube.Get[*storagev1.CSIDriver](t.Context(), in.Snapshot, ct.Drivers, "", "disk")
	require.NoError(t, err)
	assert.Equal(t, new(true), driver.Spec.AttachRequired)
	require.NotEmpty(t, driver.UID)
	about, _ := in.Snapshot.List(t.Context(), kube.Events, kube.Query{About: driver.UID})
	assert.Len(t, about, 1)
}
