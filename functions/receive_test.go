package functions

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/cloudevents/sdk-go/v2/event"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/unstick/unstick/internal/apiserversource"
	"github.com/unstick/unstick/internal/kube"
	fake "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/recording"
)

func changeTo(t *testing.T, obj kube.Object) *event.Event {
	kind := kube.KindOf(obj)
	obj.GetObjectKind().SetGroupVersionKind(kind.GVK())
	data, err := json.Marshal(obj)
	require.NoError(t, err)
	return apiserversource.Resource("test", watch.Modified, kind, obj, data, fake.Start)
}

func binary(t *testing.T, e *event.Event) *http.Request {
	recorded, err := recording.Of(e)
	require.NoError(t, err)
	request, err := recorded.To(t.Context(), "/")
	require.NoError(t, err)
	return request
}

func structured(t *testing.T, e *event.Event) *http.Request {
	data, err := json.Marshal(e)
	require.NoError(t, err)
	request := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(data))
	request.Header.Set("Content-Type", "application/cloudevents+json; charset=utf-8")
	return request
}

func answerTo(f *Function, request *http.Request) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	f.route(answer, request)
	return answer
}

func TestEveryFormOfAHintLeadsToTheRemedy(t *testing.T) {
	warning := changeTo(t, fake.First[*corev1.Event](stuckJob("etl")))
	reference := func(kind, name string) *event.Event {
		e := warning.Clone()
		e.SetType("dev.knative.apiserver.ref.update")
		e.DataEncoded = []byte(`{"apiVersion":"v1","kind":"` + kind + `","namespace":"` + fake.Home + `","name":"` + name + `"}`)
		return &e
	}
	for name, request := range map[string]*http.Request{
		"binary":                binary(t, warning),
		"structured":            structured(t, warning),
		"the pod":               binary(t, changeTo(t, stuckJob("etl")[0])),
		"the Job":               binary(t, changeTo(t, fake.First[*batchv1.Job](stuckJob("etl")))),
		"a reference to a pod":  binary(t, reference("Pod", "etl-1")),
		"a reference to Events": binary(t, reference("Event", apiserversource.Extension(warning, "name"))),
		"a ping":                binary(t, apiserversource.NewPing(fake.Home, fake.Start)),
		"a ping for all":        structured(t, apiserversource.NewPing("", fake.Start)),
	} {
		t.Run(name, func(t *testing.T) {
			f, api := liveFunction(t, stuckJob("etl")...)
			answer := answerTo(f, request)
			assert.Equal(t, http.StatusNoContent, answer.Code)
			assert.Empty(t, answer.Body.String(), "a Broker takes any other body for a failure")
			require.NoError(t, f.Stop(t.Context()))
			assert.Equal(t, []string{"patch Job/etl/status FailureTarget"}, api.Actions())
		})
	}
}

func TestAnIrrelevantEventCostsNoCall(t *testing.T) {
	healthy := fake.Pod("web", time.Hour, fake.Running("main", time.Hour))
	foreign := apiserversource.NewPing("", fake.Start)
	foreign.SetType("dev.unstick.action.v1")
	for name, e := range map[string]*event.Event{
		"a healthy pod":             changeTo(t, healthy),
		"a pod that has just begun": changeTo(t, fake.Pod("new", time.Second)),
		"a Normal Event":            changeTo(t, fake.Normal(healthy, "Pulled", "", time.Minute)),
		"a warning about a node":    changeTo(t, fake.Complaint(fake.Custom("v1", "Node", "n"), "Rebooted", "")),
		"one of our own":            foreign,
	} {
		t.Run(name, func(t *testing.T) {
			f, api := liveFunction(t, stuckJob("etl")...)
			assert.Equal(t, http.StatusNoContent, answerTo(f, binary(t, e)).Code)
			assert.Empty(t, api.Calls())
		})
	}
}

func TestABadRequestIsRefusedWithTheReason(t *testing.T) {
	valid := func(edit func(*http.Request)) *http.Request {
		request := binary(t, changeTo(t, stuckJob("etl")[0]))
		edit(request)
		return request
	}
	body := func(r io.Reader, length int64) func(*http.Request) {
		return func(request *http.Request) { request.Body, request.ContentLength = io.NopCloser(r), length }
	}
	unreadable := iotest.ErrReader(errors.New("it was read too far"))
	for name, row := range map[string]struct {
		request *http.Request
		status  int
		reason  string
	}{
		"no headers":      {valid(func(r *http.Request) { r.Header = http.Header{} }), 400, "Ce-Specversion"},
		"no id":           {valid(func(r *http.Request) { r.Header.Del("Ce-Id") }), 400, "id:"},
		"another version": {valid(func(r *http.Request) { r.Header.Set("Ce-Specversion", "9.0") }), 400, "Ce-Specversion"},
		"a bad time":      {valid(func(r *http.Request) { r.Header.Set("Ce-Time", "noon\x1b[2J") }), 400, "noon"},
		"a broken envelope": {valid(func(r *http.Request) {
			r.Header = http.Header{"Content-Type": {event.ApplicationCloudEventsJSON}}
			body(strings.NewReader(`{"specversion":`), -1)(r)
		}), 400, "not a valid CloudEvent"},
		"a batch":                  {valid(func(r *http.Request) { r.Header = http.Header{"Content-Type": {event.ApplicationCloudEventsBatchJSON}} }), 400, "not a valid CloudEvent"},
		"a broken body":            {valid(body(strings.NewReader(`{"kind":"Pod"`), -1)), 400, "unexpected EOF"},
		"a GET":                    {valid(func(r *http.Request) { r.Method = http.MethodGet }), 405, "POST"},
		"the route of a replay":    {httptest.NewRequest(http.MethodGet, findingsPath, nil), 405, "POST"},
		"too long, and saying so":  {valid(body(unreadable, maxBody+1)), 413, "4 MiB"},
		"too long, and not saying": {valid(body(io.MultiReader(bytes.NewReader(make([]byte, maxBody+1)), unreadable), -1)), 413, "4 MiB"},
		"as long as a body may be": {valid(body(bytes.NewReader(make([]byte, maxBody)), -1)), 400, "the data"},
	} {
		t.Run(name, func(t *testing.T) {
			f, api := liveFunction(t, stuckJob("etl")...)
			answer := answerTo(f, row.request)
			assert.Equal(t, row.status, answer.Code)
			assert.Contains(t, answer.Body.String(), row.reason)
			assert.NotContains(t, answer.Body.String(), "\x1b")
			assert.Empty(t, api.Calls())
			assert.True(t, f.limits.requests.TryAcquire(maxRequests), "its place is given back")
			assert.True(t, f.limits.large.TryAcquire(maxLarge))
		})
	}
}
