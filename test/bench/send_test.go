//go:build e2e

package bench

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/recording"
	"github.com/unstick/unstick/test/lab"
)

var client = &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// post sends an event, and returns the status of the answer.
func post(ctx context.Context, url string, event recording.Request) (int, error) {
	request, err := event.To(ctx, url)
	if err != nil {
		return 0, err
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return response.StatusCode, err
}

// deliver sends an event, which must be accepted.
func deliver(b *testing.B, url string, event recording.Request) {
	status, err := post(b.Context(), url, event)
	for sent := time.Now(); status == http.StatusServiceUnavailable && time.Since(sent) < patience; {
		status, err = post(b.Context(), url, event)
	}
	require.NoError(b, err)
	require.Equal(b, http.StatusNoContent, status)
}

// hintOf returns what an ApiServerSource sends when the kubelet repeats a warning.
func hintOf(b *testing.B, warning *corev1.Event) recording.Request {
	b.Helper()
	warning.SetGroupVersionKind(kube.Events.GVK())
	data, err := json.Marshal(warning)
	require.NoError(b, err)
	request, err := recording.Of(apiserversource.Resource("https://127.0.0.1:6443", watch.Modified, kube.Events, warning, data, time.Now()))
	require.NoError(b, err)
	return request
}

// irrelevant returns two recorded events: of a Job's pod that runs well, and of the Event that it has started.
func irrelevant(b *testing.B) (pod, normal recording.Request) {
	b.Helper()
	name := readShapes(b, time.Now()).of[running].pod.Name
	stream, err := os.Open(lab.Path("events", "testdata", "stream.jsonl.gz"))
	require.NoError(b, err)
	defer stream.Close()
	for request, err := range recording.Read(stream) {
		require.NoError(b, err)
		var body struct {
			Reason                   string
			Metadata, InvolvedObject struct{ Name string }
			Status                   struct{ Phase corev1.PodPhase }
		}
		require.NoError(b, json.Unmarshal(request.Body, &body))
		if body.Metadata.Name == name && body.Status.Phase == corev1.PodRunning {
			pod = request
		}
		if body.InvolvedObject.Name == name && body.Reason == "Started" {
			normal = request
		}
		if pod.Body != nil && normal.Body != nil {
			return pod, normal
		}
	}
	require.FailNow(b, "the recording lacks the start of pod "+name)
	return pod, normal
}
