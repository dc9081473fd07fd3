package events

import (
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestAKindThatANeedBringsGivesHints(t *testing.T) {
	extended := kube.NewRegistry(append(registry.Needs(), ct.NewKindNeeds()...))
	kinds = func() *kube.Registry { return extended }
	t.Cleanup(func() { kinds = registry.Kinds })

	const (
		driver  = `"apiVersion":"storage.k8s.io/v1","kind":"CSIDriver"`
		warning = `"apiVersion":"v1","kind":"Event","metadata":{"namespace":"etl","name":"a.1"},"type":"Warning","involvedObject":`
	)
	theDriver := Hint{APIVersion: "storage.k8s.io/v1", Kind: "CSIDriver", Name: "a"}
	for name, row := range map[string]struct {
		change, data string
		want         Hint
	}{
		"a change":    {"resource.update", driver + `,"metadata":{"name":"a"}`, theDriver},
		"a reference": {"ref.update", driver + `,"name":"a"`, theDriver},
		"a deletion":  {"resource.delete", driver + `,"metadata":{"name":"a"}`, Hint{}},
		"a warning":   {"resource.add", warning + `{` + driver + `,"name":"a"}`, theDriver},
		"a path":      {"resource.update", driver + `,"metadata":{"name":"../a"}`, Hint{}},
		"a warning without the API version": {
			"resource.add", warning + `{"kind":"PodDisruptionBudget","name":"a"}`,
			Hint{APIVersion: "policy/v1", Kind: "PodDisruptionBudget", Namespace: "etl", Name: "a"},
		},
		"a change that wakes nothing": {
			"resource.update", `"apiVersion":"policy/v1","kind":"PodDisruptionBudget","metadata":{"namespace":"etl","name":"a"}`, Hint{},
		},
		"fields of other types than a pod's": {
			"resource.add", `"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a"},"status":{"ready":true}`,
			Hint{APIVersion: "example.com/v1", Kind: "Widget", Name: "a"},
		},
	} {
		e := event.New()
		e.SetType("dev.knative.apiserver." + row.change)
		e.DataEncoded = []byte("{" + row.data + "}")
		hint, err := Parse(&e)
		require.NoError(t, err, name)
		assert.Equal(t, row.want, hint, name)
	}
}
