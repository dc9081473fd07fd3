//go:build e2e

package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/unstick/unstick/internal/kube"
)

// labEtcd is where test/lab/cluster has its etcd, inside the lab's own network.
const labEtcd = "http://127.0.0.1:2379"

// multiply makes a pod through the API server, and writes copies of it and of its Events straight into etcd until there
// are n. That is some twenty times as fast. They have no owner, as a controller would not leave them alone.
func (s *stage) multiply(b *testing.B, w workload, n int) {
	b.Helper()
	before := s.count(b, kube.Pods)
	s.fill(b, w)
	var (
		pod    corev1.Pod
		events corev1.EventList
	)
	require.NoError(b, s.kubelet.Get().AbsPath(pathOf(kube.Pods, s.namespace), w.name).Do(s.ctx).Into(&pod))
	require.NoError(b, s.kubelet.Get().AbsPath(pathOf(kube.Events, s.namespace)).
		Param("fieldSelector", "involvedObject.uid="+string(pod.UID)).Do(s.ctx).Into(&events))

	var batch etcdBatch
	for i := 1; i < n; i++ {
		name, uid := fmt.Sprintf("%s-%06d", w.name, i), uuid.NewUUID()
		rename := strings.NewReplacer(w.name, name).Replace
		copied := pod.DeepCopy()
		copied.Name, copied.UID = name, uid
		for _, volume := range copied.Spec.Volumes {
			if volume.Secret != nil {
				volume.Secret.SecretName = rename(volume.Secret.SecretName)
			}
		}
		batch.put(b, kube.Pods, copied)
		for _, event := range events.Items {
			event.Name, event.UID, event.Message = rename(event.Name), uuid.NewUUID(), rename(event.Message)
			event.InvolvedObject.Name, event.InvolvedObject.UID = name, uid
			batch.put(b, kube.Events, &event)
		}
	}
	batch.commit(b)
	s.Eventually(patience, "the API server's cache to have all pods", func() bool {
		var page corev1.PodList
		err := s.kubelet.Get().AbsPath(pathOf(kube.Pods, s.namespace)).Param("limit", "1").Do(s.ctx).Into(&page)
		return err == nil && remaining(page.ListMeta)+len(page.Items) == before+n
	})
}

func remaining(page metav1.ListMeta) int {
	if page.RemainingItemCount == nil {
		return 0
	}
	return int(*page.RemainingItemCount)
}

// etcdBatch is a transaction in the JSON of etcd's gateway.
type etcdBatch struct {
	Success []etcdOperation `json:"success"`
}

type etcdOperation struct {
	Put struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value"`
	} `json:"request_put"`
}

var storageEncoder = protobuf.NewSerializer(runtime.NewScheme(), runtime.NewScheme())

func (batch *etcdBatch) put(b *testing.B, kind kube.Kind, obj kube.Object) {
	const mostOperations = 128
	obj.SetResourceVersion("")
	obj.GetObjectKind().SetGroupVersionKind(kind.GVK())
	value, err := runtime.Encode(storageEncoder, obj)
	require.NoError(b, err)
	var operation etcdOperation
	operation.Put.Key, operation.Put.Value = []byte(path.Join("/registry", kind.Resource, obj.GetNamespace(), obj.GetName())), value
	if batch.Success = append(batch.Success, operation); len(batch.Success) == mostOperations {
		batch.commit(b)
	}
}

func (batch *etcdBatch) commit(b *testing.B) {
	body, err := json.Marshal(batch)
	require.NoError(b, err)
	postToEtcd(b, "/v3/kv/txn", body)
	batch.Success = nil
}

func postToEtcd(b *testing.B, route string, body []byte) []byte {
	response, err := client.Post(labEtcd+route, "application/json", bytes.NewReader(body))
	require.NoError(b, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(b, err)
	require.Equal(b, http.StatusOK, response.StatusCode, "%s", answer)
	return answer
}
