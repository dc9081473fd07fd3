package episode_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
)

// The sample has every field, also those that do not occur together. Clusters hold such objects, so it never changes.
func TestAStoredEpisodeOpensWholeAndIsFoundAgain(t *testing.T) {
	stored, err := os.ReadFile("testdata/v1.yaml")
	require.NoError(t, err)
	var e episode.Episode
	require.NoError(t, yaml.UnmarshalStrict(stored, &e))
	want, err := yaml.YAMLToJSON(stored)
	require.NoError(t, err)
	got, err := json.Marshal(e)
	require.NoError(t, err)
	assert.JSONEq(t, string(want), string(got))
	assert.True(t, e.Status.WrongKill())

	f := &finding.Finding{Namespace: "etl", Workload: e.Spec.Workload, Cause: e.Spec.Cause, Since: e.Spec.Since}
	assert.Equal(t, e.Name, episode.New(f, nil).Name)
	assert.Subset(t, e.Labels, episode.New(f, nil).Labels)
	next := episode.New(f, &e)
	assert.Equal(t, strings.TrimSuffix(e.Name, "1")+"2", next.Name)
	assert.Equal(t, e.Status.Ended, next.Spec.Since, "two episodes of a series never overlap")
}

func TestAnyWorkloadGetsAValidNameOfItsOwn(t *testing.T) {
	names := map[string]bool{}
	for _, workload := range []string{
		"job/a", "pod/a", "job/A", "airflow/dag/", "airflow/dag/Täglich_1", "", "job/" + strings.Repeat("a.", 126), "job/" + strings.Repeat("a.", 125),
	} {
		e := episode.New(&finding.Finding{Workload: workload, Cause: "crash-loop"}, nil)
		assert.Empty(t, validation.IsDNS1123Label(e.Name), workload)
		assert.Equal(t, "unstick", e.Namespace)
		assert.Empty(t, e.Record().Namespace)
		assert.False(t, names[e.Name], workload)
		names[e.Name] = true
	}
}

func TestTheFirstActionAndTheLatestStay(t *testing.T) {
	var status episode.Status
	for i := range 25 {
		status.AddAction(episode.Action{Target: fmt.Sprint(i)})
	}
	status.AddAction(episode.Action{Target: "refused", Error: "forbidden"})
	require.Len(t, status.Actions, 10)
	assert.Equal(t, []string{"0", "17", "refused"}, []string{status.Actions[0].Target, status.Actions[1].Target, status.Actions[9].Target})
	assert.Equal(t, 25, status.Applied)
}
