//go:build e2e

package faults

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

// The writes that surround every action.
const reserve, announce = "PUT leases/unstick-budget", "POST events"

// share puts a workload on the cluster's Lease: when it is first seen, and with its reservation.
const share = "PUT leases/unstick-cluster"

// describe names a request without what differs from run to run, as in "PATCH jobs/stuck/status",
// "GET pods/stuck-*" for a pod of a Job, or "GET events?fieldSelector".
func describe(r *proxy.Request) string {
	_, rest, _ := strings.Cut(r.Path, "/namespaces/")
	_, rest, inside := strings.Cut(rest, "/")
	if !inside {
		return r.Method + " namespace"
	}
	// The tests' own names have no hyphen.
	if job, _, generated := strings.Cut(rest, "-"); generated && strings.HasPrefix(rest, "pods/") {
		rest = job + "-*"
	}
	for _, option := range []string{"watch", "labelSelector", "fieldSelector"} {
		if r.Query.Has(option) {
			return r.Method + " " + rest + "?" + option
		}
	}
	return r.Method + " " + rest
}

// isOfRemedy matches the writes of a remedy, with its reservation and its Events.
func isOfRemedy(r *proxy.Request) bool { return r.IsWrite() && !r.IsEpisode() }

func (s *stage) remedyWrites() []proxy.Record {
	return slices.DeleteFunc(s.proxy.Writes(), func(r proxy.Record) bool { return r.IsEpisode() })
}

func isAction(r *proxy.Request) bool {
	return isOfRemedy(r) && !is(reserve, share, announce)(r)
}

// matcher picks the requests that a fault meets.
type matcher func(*proxy.Request) bool

func is(requests ...string) matcher {
	return func(r *proxy.Request) bool { return slices.Contains(requests, describe(r)) }
}

// once matches only the first of each request.
func once(matches matcher) matcher {
	var seen sync.Map
	return func(r *proxy.Request) bool {
		if !matches(r) {
			return false
		}
		_, again := seen.LoadOrStore(describe(r), true)
		return !again
	}
}

// spoil has a fault answer the matching requests. It returns a count of how often that has fired.
func (s *stage) spoil(matches matcher, fault proxy.Interceptor) (fired func() int) {
	var (
		mu    sync.Mutex
		times int
	)
	s.proxy.Intercept(func(r *proxy.Request, forward proxy.Forward) (*http.Response, error) {
		if !matches(r) {
			return forward()
		}
		mu.Lock()
		times++
		mu.Unlock()
		return fault(r, forward)
	})
	return func() int {
		mu.Lock()
		defer mu.Unlock()
		return times
	}
}

// sweepAround sweeps, and holds the first matching request back while the test changes the cluster.
func (s *stage) sweepAround(f *lab.Function, matches matcher, change func()) {
	s.t.Helper()
	changed, answered := make(chan struct{}), make(chan struct{})
	held := s.spoil(once(matches), func(_ *proxy.Request, forward proxy.Forward) (*http.Response, error) {
		defer close(answered)
		<-changed
		return forward()
	})
	swept := make(chan error, 1)
	go func() {
		var err error
		for err == nil && held() == 0 && s.t.Context().Err() == nil {
			_, err = f.Send(apiserversource.NewPing(s.namespace, time.Now()))
		}
		swept <- err
	}()
	func() {
		defer close(changed)
		s.Eventually(patience, "the request to hold", func() bool { return held() > 0 })
		change()
	}()
	<-answered
	require.NoError(s.t, <-swept)
	s.proxy.Intercept(nil)
}

// seen returns the records of the matching requests.
func (s *stage) seen(matches matcher) []proxy.Record {
	return slices.DeleteFunc(s.proxy.Requests(), func(r proxy.Record) bool { return !matches(&r.Request) })
}

// answered reports whether the API server itself has given a matching request this status.
func (s *stage) answered(matches matcher, status int) bool {
	return slices.ContainsFunc(s.seen(matches), func(r proxy.Record) bool { return r.Upstream == status })
}

var errCut = errors.New("the connection is cut")

// cut drops a request before the API server sees it.
func cut(*proxy.Request, proxy.Forward) (*http.Response, error) { return nil, errCut }

// loseAnswer drops a request after the API server has carried it out.
func loseAnswer(_ *proxy.Request, forward proxy.Forward) (*http.Response, error) {
	if response, err := forward(); err == nil {
		response.Body.Close()
	}
	return nil, errCut
}

// hang says nothing until the client gives up.
func hang(r *proxy.Request, _ proxy.Forward) (*http.Response, error) {
	<-r.HTTP.Context().Done()
	return nil, errCut
}

// refuse answers in an API server's words.
func refuse(failure *apierrors.StatusError, retryAfter string) proxy.Interceptor {
	return func(*proxy.Request, proxy.Forward) (*http.Response, error) {
		response := answer(int(failure.ErrStatus.Code), runtime.ContentTypeJSON, statusJSON(failure))
		if retryAfter != "" {
			response.Header.Set("Retry-After", retryAfter)
		}
		return response, nil
	}
}

func statusJSON(failure *apierrors.StatusError) []byte {
	status := failure.ErrStatus
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	body, _ := json.Marshal(status) // It holds strings and numbers.
	return body
}

func answer(status int, contentType string, body []byte) *http.Response {
	return &http.Response{
		StatusCode: status, Header: http.Header{"Content-Type": {contentType}},
		Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
	}
}

// codec reads and writes the protobuf in which unstick and the API server talk.
var codec = func() *protobuf.Serializer {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, batchv1.AddToScheme, coordinationv1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return protobuf.NewSerializer(scheme, scheme)
}()
