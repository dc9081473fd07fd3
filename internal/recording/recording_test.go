package recording

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/wellknown"
)

const (
	request    = `{"method":"PUT","path":"/admin","headers":{"ce-id":"1","Authorization":"Bearer x","Host":"elsewhere"},"body":{"a":1}}`
	structured = `{"specversion":"1.0","id":"1","source":"s","type":"t"}`
)

func TestBadLinesAreNamedAndTheOthersRead(t *testing.T) {
	var lines []int
	var problems []string
	for read, err := range Read(strings.NewReader("\ufeff" + request + "\r\n\r\n" + request[:20] + "\n{}\n" + `{"headers":{"Ce-Id":"a\nb"}}` + "\n" + structured)) {
		if lines = append(lines, read.Line); err != nil {
			problems = append(problems, err.Error())
		}
	}
	assert.Equal(t, []int{1, 3, 4, 5, 6}, lines)
	assert.Equal(t, []string{
		"not a line of JSON: unexpected end of JSON input", "neither a recorded request nor a CloudEvent", `header "Ce-Id" is not valid in HTTP`,
	}, problems)
}

func TestARecordingChoosesOnlyTheEvent(t *testing.T) {
	recorded, err := parse([]byte(request))
	require.NoError(t, err)
	sent, err := recorded.To(t.Context(), "http://127.0.0.1:8080/")
	require.NoError(t, err)
	assert.Equal(t, "POST http://127.0.0.1:8080/", sent.Method+" "+sent.URL.String())
	assert.Equal(t, http.Header{"Ce-Id": {"1"}}, sent.Header)
}

func TestRedactLeavesNoSecret(t *testing.T) {
	const (
		meta      = `"metadata":{"name":"a","annotations":{"kubectl.kubernetes.io/last-applied-configuration":"hush","unstick/evidence":"hush","unstick/ignore":"true"}}`
		container = `{"name":"first","image":"i","command":["sh","-c","until nc hush 1; do :; done"],"env":[{"name":"A","value":"hush"}],
			"lifecycle":{"postStart":{"exec":{"command":["hush"]}}},"livenessProbe":{"httpGet":{"httpHeaders":[{"name":"A","value":"hush"}]}}}`
		spec = `"spec":{"initContainers":[` + container + `],"containers":[{"name":"main","args":["hush"]}],"ephemeralContainers":[` + container + `],
			"volumes":[{"name":"v","csi":{"driver":"d","volumeAttributes":{"key":"hush"}}},{"name":"w","flexVolume":{"options":{"key":"hush"}}}]}`
		template = `"spec":{"template":{` + meta + `,` + spec + `}}`
		status   = `"status":{"containerStatuses":[{"lastState":{"terminated":{"message":"hush"}},"state":{"waiting":{"message":"exec: \"hush\": not found"}}}]}`
	)
	for _, row := range [][3]string{
		{"v1", "Pod", spec + "," + status},
		{"batch/v1", "Job", template},
		{"batch/v1", "CronJob", `"spec":{"jobTemplate":{` + meta + `,` + template + `}}`},
		{"apps/v1", "Deployment", template}, {"apps/v1", "ReplicaSet", template}, {"apps/v1", "StatefulSet", template}, {"apps/v1", "DaemonSet", template},
		{"v1", "Event", `"reason":"Unhealthy","message":"probe failed: hush"`},
		{"v1", "Event", `"reason":"FailedCreate","message":"spec.containers[0].env[0].value: Invalid value: \"hush\""`},
		{"v1", "Service", `"spec":{"externalName":"hush"}`},
		{"apps.foundationdb.org/v1beta2", "FoundationDBCluster", `"spec":{"skip":true,"processes":{"env":"hush"}},"status":{"connectionString":"hush"}`},
	} {
		obj, err := kube.Decode(row[0], row[1], []byte("{"+meta+","+row[2]+"}"))
		require.NoError(t, err)
		before, err := json.Marshal(obj)
		require.NoError(t, err)
		clean, err := NewRedactor(registry.Kinds()).Redact(obj)
		require.NoError(t, err)
		data, err := json.Marshal(clean)
		require.NoError(t, err)
		assert.NotContains(t, string(data), "hush", row[1])
		assert.Equal(t, "true", clean.GetAnnotations()[wellknown.Ignore], row[1])

		after, err := json.Marshal(obj)
		require.NoError(t, err)
		assert.Equal(t, before, after, "the original is left as it was")
		if pod, ok := clean.(*corev1.Pod); ok {
			assert.True(t, wellknown.IsWait(pod, &pod.Spec.InitContainers[0]), "a replay must still see that it waits")
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(request + "\n" + structured))
	f.Fuzz(func(t *testing.T, data []byte) {
		for recorded, err := range Read(bytes.NewReader(data)) {
			assert.Positive(t, recorded.Line)
			if err == nil {
				_, err = recorded.To(t.Context(), "/")
				assert.NoError(t, err)
			}
		}
	})
}
