package events_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/analyzer/facts"
)

// The filter decodes too little of a pod to ask the analyzers' own question, so this test holds the two together.
func TestTheFilterPassesThePodsThatAreDiagnosed(t *testing.T) {
	const sidecar = `{"ready":true,"state":{"running":{}}}`
	for _, row := range []struct {
		status string
		// leftToOthers says what wakes the analyzer in place of this change.
		leftToOthers string
	}{
		{status: `"phase":"Succeeded"`},
		{status: `"phase":"Failed"`},
		{status: `"phase":"Pending"`},
		{status: `"phase":"Pending","conditions":[{"reason":"Unschedulable"}]`},
		{status: `"phase":"Pending","initContainerStatuses":[{"state":{"running":{}}}]`},
		{status: `"phase":"Pending","containerStatuses":[{"state":{"waiting":{"reason":"ErrImagePull"}}}]`},
		{status: `"phase":"Running","containerStatuses":[` + sidecar + `]`},
		{status: `"phase":"Running","containerStatuses":[{"ready":true,"restartCount":9,"state":{"running":{}}}]`},
		{status: `"phase":"Running","containerStatuses":[{"state":{"waiting":{"reason":"CrashLoopBackOff"}}}]`},
		{status: `"phase":"Running","containerStatuses":[{"restartCount":1,"state":{"terminated":{"exitCode":1}}}]`},
		{status: `"phase":"Running","containerStatuses":[{"state":{"terminated":{}}},` + sidecar + `]`},
		{status: `"phase":"Running","initContainerStatuses":[{"state":{"terminated":{}}}],"containerStatuses":[` + sidecar + `]`},
		{status: `"phase":"Running","initContainerStatuses":[{"state":{"waiting":{"reason":"CrashLoopBackOff"}}}]`},
		{`"phase":"Running","containerStatuses":[{"ready":false,"state":{"running":{}}}]`, "its probe's warning"},
		{`"phase":"Running","containerStatuses":[{"restartCount":9,"state":{"running":{}}}]`, "its next crash"},
		{`"phase":"Running","containerStatuses":[{"state":{"terminated":{"exitCode":1}}}]`, "its restart"},
		{`"phase":"Running","containerStatuses":[{"state":{"waiting":{"reason":"ContainerCreating"}}}]`, "a warning"},
	} {
		data := pod("", row.status)
		var whole corev1.Pod
		require.NoError(t, json.Unmarshal([]byte(data), &whole))
		hint, err := events.Parse(eventOf("resource.update", data))
		require.NoError(t, err)

		diagnosed, passed := !facts.HealthyOrFinished(&whole), hint != events.Hint{}
		if row.leftToOthers != "" {
			assert.True(t, diagnosed && !passed, "%s no longer waits for %s", row.status, row.leftToOthers)
		} else {
			assert.Equal(t, diagnosed, passed, "facts.HealthyOrFinished and podHint disagree on %s", row.status)
		}
	}
}
