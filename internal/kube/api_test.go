package kube

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

func serve(t *testing.T, handler http.HandlerFunc) *API {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	api, err := NewAPI(&rest.Config{Host: server.URL}, builtin)
	require.NoError(t, err)
	return api
}

func refuse(w http.ResponseWriter, code int, reason metav1.StatusReason) {
	w.WriteHeader(code)
	fmt.Fprintf(w, `{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q}`, code, reason)
}

func TestOnlyTheAPIServersOwnNotFoundIsAbsence(t *testing.T) {
	for name, row := range map[string]struct {
		answer http.HandlerFunc
		absent bool
	}{
		"its 404":       {func(w http.ResponseWriter, _ *http.Request) { refuse(w, 404, metav1.StatusReasonNotFound) }, true},
		"a proxy's 404": {http.NotFound, false},
		"forbidden":     {func(w http.ResponseWriter, _ *http.Request) { refuse(w, 403, metav1.StatusReasonForbidden) }, false},
		"broken":        {func(w http.ResponseWriter, _ *http.Request) { refuse(w, 500, metav1.StatusReasonInternalError) }, false},
		"a login page":  {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }, false},
		"an empty body": {func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") }, false},
	} {
		api := serve(t, row.answer)
		_, err := api.Get(t.Context(), Claims, "etl", "data")
		require.Error(t, err, name)
		assert.Equal(t, !row.absent, Unreadable(err), name)
		_, err = api.List(t.Context(), Pods, Query{Namespace: "etl"})
		assert.True(t, Unreadable(err), "%s is no empty list", name)
	}
}

func TestACustomKindThatIsNotInstalledHasNoObjects(t *testing.T) {
	list, err := serve(t, http.NotFound).List(t.Context(), FoundationDBClusters, Query{Namespace: "etl"})
	assert.NoError(t, err)
	assert.Empty(t, list)
}

func TestAListStartsOverWhenItsTokenExpires(t *testing.T) {
	for expiries, wantErr := range map[int]bool{listAttempts - 1: false, listAttempts: true} {
		api := serve(t, func(w http.ResponseWriter, r *http.Request) {
			const page = `{"kind":"PodList","apiVersion":"v1","metadata":{"continue":%q},"items":[{"metadata":{"name":%q}}]}`
			assert.Equal(t, map[bool]string{false: "500", true: "5000"}[r.URL.Query().Has("continue")], r.URL.Query().Get("limit"))
			switch {
			case !r.URL.Query().Has("continue"):
				fmt.Fprintf(w, page, "more", "a")
			case expiries > 0:
				expiries--
				refuse(w, 410, metav1.StatusReasonExpired)
			default:
				fmt.Fprintf(w, page, "", "b")
			}
		})
		pods, err := List[*corev1.Pod](t.Context(), api, Pods, Query{Namespace: "etl"})
		if wantErr {
			assert.Error(t, err)
			assert.Empty(t, pods, "half a list would pass for a whole one")
		} else if assert.NoError(t, err) && assert.Len(t, pods, 2) {
			assert.Equal(t, "Pod", pods[1].Kind)
		}
	}
}

func TestEveryWriteCarriesItsPreconditions(t *testing.T) {
	var bodies [][]byte
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		bodies = append(bodies, body)
		fmt.Fprint(w, `{"kind":"Pod","apiVersion":"v1"}`)
	})
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "etl", Name: "a", UID: "u", ResourceVersion: "7"}}
	_, err := api.Patch(t.Context(), pod, "", Patch{Spec: SpecPatch{ActiveDeadlineSeconds: 1}})
	require.NoError(t, err)
	require.NoError(t, api.Delete(t.Context(), pod))

	assert.JSONEq(t, `{"metadata":{"uid":"u","resourceVersion":"7"},"spec":{"activeDeadlineSeconds":1}}`, string(bodies[0]))
	var options metav1.DeleteOptions
	_, _, err = serializer.NewCodecFactory(builtin.scheme).UniversalDeserializer().Decode(bodies[1], nil, &options)
	require.NoError(t, err)
	assert.Equal(t, &metav1.Preconditions{UID: &pod.UID, ResourceVersion: &pod.ResourceVersion}, options.Preconditions)
	assert.Nil(t, options.GracePeriodSeconds, "never forced")

	pod.ResourceVersion = ""
	_, err = api.Patch(t.Context(), pod, "", Patch{})
	assert.Error(t, err)
	assert.Len(t, bodies, 2)
}

func TestAWriteThatHasBegunIsHeardOut(t *testing.T) {
	ctx, timeIsUp := context.WithCancel(t.Context())
	requests := 0
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		requests++
		timeIsUp()
		fmt.Fprint(w, `{"kind":"Pod","apiVersion":"v1"}`)
	})
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "etl", Name: "a", UID: "u", ResourceVersion: "7"}}
	assert.NoError(t, api.Delete(ctx, pod))
	assert.ErrorIs(t, api.Delete(ctx, pod), context.Canceled, "and no other begins")
	assert.Equal(t, 1, requests)
}

func TestTheTimeIsTheAPIServers(t *testing.T) {
	server := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	for wrong, want := range map[time.Duration]time.Time{
		10 * time.Minute:       server,
		-10 * time.Minute:      server,
		700 * time.Millisecond: server.Add(700 * time.Millisecond), // Date has no fractions.
	} {
		api := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Date", server.Format(http.TimeFormat)) })
		api.clock.local = func() time.Time { return server.Add(wrong) }
		require.NoError(t, api.Ping(t.Context()))
		assert.Equal(t, want, api.Now(), "our clock is off by %s", wrong)
	}
}
