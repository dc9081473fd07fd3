package wait

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// Each row is one branch of kubectl rollout status, at generation 2.
func TestARolloutIsDoneWhenKubectlSaysSo(t *testing.T) {
	const (
		done, waits, refused = finding.WaitDone, finding.WaitUnfinished, finding.WaitError

		rolling     = "replicas: 3, updateStrategy: {type: RollingUpdate}"
		partitioned = "replicas: 3, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 2}}"
		seen        = "observedGeneration: 2, "
	)
	for _, row := range []struct {
		kind, spec, status string
		want               finding.WaitOutcome
	}{
		{"Deployment", "replicas: 3", seen + "replicas: 3, updatedReplicas: 3, availableReplicas: 3", done},
		{"Deployment", "replicas: 3", "observedGeneration: 1, replicas: 3, updatedReplicas: 3, availableReplicas: 3", waits},
		{"Deployment", "replicas: 3", seen + "replicas: 2, updatedReplicas: 2, availableReplicas: 2", waits},
		{"Deployment", "replicas: 3", seen + "replicas: 4, updatedReplicas: 3, availableReplicas: 4", waits},
		{"Deployment", "replicas: 3", seen + "replicas: 3, updatedReplicas: 3, readyReplicas: 3, availableReplicas: 2", waits},
		{"Deployment", "replicas: 1", seen + "replicas: 3, updatedReplicas: 3, availableReplicas: 3", done},
		{"Deployment", "replicas: 0", seen, done},
		{"Deployment", "replicas: 1, paused: true", seen + "replicas: 1, updatedReplicas: 1, availableReplicas: 1", done},
		{"Deployment", "replicas: 1, paused: true", seen + "replicas: 1, availableReplicas: 1", waits},
		{"Deployment", "replicas: 0", seen + "conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]", waits},

		{"StatefulSet", rolling, seen + "readyReplicas: 3, currentRevision: b, updateRevision: b", done},
		{"StatefulSet", rolling, seen + "readyReplicas: 3, updatedReplicas: 3, currentRevision: a, updateRevision: b", waits},
		{"StatefulSet", rolling, seen + "readyReplicas: 2", waits},
		{"StatefulSet", rolling, "observedGeneration: 1, readyReplicas: 3", waits},
		{"StatefulSet", partitioned, seen + "readyReplicas: 3, updatedReplicas: 1, currentRevision: a, updateRevision: b", done},
		{"StatefulSet", partitioned, seen + "readyReplicas: 3", waits},
		{"StatefulSet", partitioned, seen + "readyReplicas: 2, updatedReplicas: 1", waits},
		{"StatefulSet", "replicas: 1, updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 5}}", seen + "readyReplicas: 1", done},
		{"StatefulSet", "replicas: 1, updateStrategy: {type: OnDelete}", seen + "readyReplicas: 1", refused},

		{"DaemonSet", rolling, seen + "desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2", done},
		{"DaemonSet", rolling, seen + "desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2", waits},
		{"DaemonSet", rolling, seen + "desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberReady: 2, numberAvailable: 1", waits},
		{"DaemonSet", rolling, seen, done},
		{"DaemonSet", rolling, "", waits},
		{"DaemonSet", "updateStrategy: {type: OnDelete}", seen, refused},
	} {
		source := "{metadata: {name: a, generation: 2}, spec: {" + row.spec + "}, status: {" + row.status + "}}"
		data, err := yaml.YAMLToJSON([]byte(source))
		require.NoError(t, err)
		obj, err := kube.Decode("apps/v1", row.kind, data)
		require.NoError(t, err)
		assert.Equal(t, row.want, statusOf(obj).outcome, "%s %s", row.kind, source)
	}
}
