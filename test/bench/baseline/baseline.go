//go:build e2e

// Package baseline is the function that one would write first, for the benchmarks to compare with.
package baseline

import (
	"errors"
	"net/http"

	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	corev1 "k8s.io/api/core/v1"
)

// Handler reads a CloudEvent with sdk-go, decodes all of its data as a T, and hands that on.
// It leaves out sdk-go's client, which would only add to the cost.
func Handler[T corev1.Pod | corev1.Event](receive func(*T) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var obj T
		e, err := cehttp.NewEventFromHTTPRequest(r)
		if err == nil {
			err = errors.Join(e.Validate(), e.DataAs(&obj))
		}
		if err == nil {
			err = receive(&obj)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	}
}

// Running accepts a pod that runs, which shows that the pod was decoded.
func Running(pod *corev1.Pod) error {
	if pod.Status.Phase != corev1.PodRunning {
		return errors.New("the pod is not running")
	}
	return nil
}
