//go:build e2e

package manifests

import (
	"cmp"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"
)

// fixture is an object to try a change on. Its fields are YAML without the outer braces.
type fixture struct{ apiVersion, kind, metadata, body, status string }

const (
	containers = `initContainers: [{name: wait, image: a}, {name: proxy, image: a, restartPolicy: Always}], containers: [{name: main, image: a}]`
	template   = `selector: {matchLabels: {app: a}}, replicas: 0, template: {metadata: {labels: {app: a}}, spec: {` + containers + `}}`
	jobSpec    = `template: {spec: {restartPolicy: Never, ` + containers + `}}`
	marked     = `labels: {team: a}, annotations: {note: a, unstick/grace: 1h}`
	ready      = `phase: Running, conditions: [{type: Ready, status: "True"}]`
	notReady   = `phase: Running, conditions: [{type: Ready, status: "False"}]`
)

var (
	unscheduledPod = fixture{"v1", "Pod", marked, `spec: {restartPolicy: Never, nodeSelector: {no-such: node}, ` + containers + `}`, ""}
	pod            = fixture{"v1", "Pod", marked, `spec: {restartPolicy: Never, nodeName: no-such-node, ` + containers + `}`, ""}
	server         = fixture{"v1", "Pod", marked, `spec: {restartPolicy: Always, nodeName: no-such-node, ` + containers + `}`, ""}
	job            = fixture{"batch/v1", "Job", marked, `spec: {` + jobSpec + `}`, ""}
	cronJob        = fixture{"batch/v1", "CronJob", marked, `spec: {schedule: "@yearly", jobTemplate: {spec: {` + jobSpec + `}}}`, ""}
	deployment     = fixture{"apps/v1", "Deployment", marked, `spec: {` + template + `}`, ""}
	replicaSet     = fixture{"apps/v1", "ReplicaSet", marked, `spec: {` + template + `}`, ""}
	statefulSet    = fixture{"apps/v1", "StatefulSet", marked, `spec: {serviceName: a, ` + template + `}`, ""}
	claim          = fixture{"v1", "PersistentVolumeClaim", "", `spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`, ""}
	service        = fixture{"v1", "Service", "", `spec: {clusterIP: None}`, ""}
)

func (f fixture) withMetadata(metadata string) fixture { f.metadata = metadata; return f }
func (f fixture) withStatus(status string) fixture     { f.status = status; return f }

func (f fixture) ownedBy(apiVersion, kind, name string, uid types.UID) fixture {
	return f.withMetadata(fmt.Sprintf(`ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %q}]`, apiVersion, kind, name, uid))
}

func (f fixture) in(client *dynamic.DynamicClient, namespace string) dynamic.ResourceInterface {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(f.apiVersion, f.kind))
	return client.Resource(resource).Namespace(namespace)
}

func (f fixture) object(t *testing.T) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	text := fmt.Sprintf(`apiVersion: %s, kind: %s, metadata: {%s}, %s`, f.apiVersion, f.kind, f.metadata, f.body)
	require.NoError(t, json.Unmarshal(toJSON(t, text), object))
	object.SetName(cmp.Or(object.GetName(), "a"+rand.String(10)))
	return object
}

func (f fixture) create(t *testing.T, client *dynamic.DynamicClient, namespace string) *unstructured.Unstructured {
	t.Helper()
	objects := f.in(client, namespace)
	object, err := objects.Create(t.Context(), f.object(t), metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
	require.NoError(t, err)
	if f.status != "" {
		object, err = objects.Patch(t.Context(), object.GetName(), types.StrategicMergePatchType,
			toJSON(t, "status: {"+f.status+"}"), metav1.PatchOptions{}, "status")
		require.NoError(t, err)
	}
	return object
}

func toJSON(t *testing.T, fields string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSONStrict([]byte("{" + fields + "}"))
	require.NoError(t, err)
	return data
}
