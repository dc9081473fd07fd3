package kube

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	serializer "k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/rest"
)

func encodePage(t *testing.T, kind, token string, names ...string) []byte {
	page := &corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}, ListMeta: metav1.ListMeta{Continue: token}}
	for _, name := range names {
		page.Items = append(page.Items, corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "etl", Name: name, Labels: map[string]string{"is": name}},
			Spec:       corev1.PodSpec{NodeName: "node-of-" + name},
			Status:     corev1.PodStatus{Reason: name},
		})
	}
	encoded, err := runtime.Encode(serializer.NewSerializer(builtin.scheme, builtin.scheme), page)
	require.NoError(t, err)
	return encoded
}

func namesOf(objects []Object) (names []string) {
	for _, obj := range objects {
		names = append(names, obj.GetLabels()["is"])
	}
	return names
}

func TestAPageInProtobufIsReadWholeOrNotAtAll(t *testing.T) {
	var answer []byte
	api := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(answer) })
	list := func(body []byte) ([]Object, error) {
		answer = body
		return api.List(t.Context(), Pods, Query{Namespace: "etl"})
	}
	whole := encodePage(t, "PodList", "", "a", "b", "c")
	pods, err := list(whole)
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, namesOf(pods))

	// Two empty fields of the envelope follow the list.
	for length := range len(whole) - 4 {
		_, err := list(whole[:length])
		require.True(t, Unreadable(err), "%d of %d bytes", length, len(whole))
	}
	_, err = list(encodePage(t, "Status", ""))
	assert.ErrorIs(t, err, errNoList)
	pods, err = list(encodePage(t, "PodList", ""))
	assert.NoError(t, err)
	assert.Empty(t, pods)
}

func TestASweepsListGoesOnWithTheTokenThatIsOffered(t *testing.T) {
	var asked []string
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		token := r.URL.Query().Get("continue")
		switch asked = append(asked, token); token {
		case "":
			_, _ = w.Write(encodePage(t, "PodList", "old", "a"))
		case "old":
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, `{"kind":"Status","apiVersion":"v1","metadata":{"continue":"new"},"status":"Failure","code":410,"reason":"Expired"}`)
		default:
			_, _ = w.Write(encodePage(t, "PodList", "", "b"))
		}
	})
	pods, err := NewLists(api, "etl", nil).List(t.Context(), Pods, Query{})
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b"}, namesOf(pods))
	assert.Equal(t, []string{"", "old", "new"}, asked)
}

func TestOfALargeNamespaceOnlyTroubledPodsAreHeldAndThoseWhole(t *testing.T) {
	requests := 0
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests++
		if r.URL.Query().Has("continue") {
			_, _ = w.Write(encodePage(t, "PodList", "", "b", "stuck"))
		} else {
			_, _ = w.Write(encodePage(t, "PodList", "more", "a"))
		}
	})
	lists := NewLists(api, "etl", &PodFilter{Fine: func(pod *corev1.Pod) bool { return pod.Status.Reason != "stuck" }})
	troubled, err := List[*corev1.Pod](t.Context(), lists, Pods, Query{Namespace: "etl", Troubled: true})
	require.NoError(t, err)
	require.Len(t, troubled, 1)
	assert.Equal(t, "node-of-stuck", troubled[0].Spec.NodeName)
	assert.Equal(t, 2, requests)

	// A question about the others is not answered from what is held. After a few, all are held.
	for range 2 * mostUnselected {
		all, err := lists.List(t.Context(), Pods, Query{Namespace: "etl"})
		require.NoError(t, err)
		require.Equal(t, []string{"a", "b", "stuck"}, namesOf(all))
	}
	assert.Equal(t, 2*(1+mostUnselected+1), requests)
}

func TestAsOfNowChangesOnlyTheVersionOfATokenThatItKnows(t *testing.T) {
	token := func(version string, resourceVersion int) string {
		return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, `{"rv":%d,"start":"web-7\u0000","v":%q}`, resourceVersion, version))
	}
	assert.Equal(t, token("meta.k8s.io/v1", -1), AsOfNow(token("meta.k8s.io/v1", 4711)))
	for _, other := range []string{"", "not a token", token("meta.k8s.io/v2", 4711)} {
		assert.Equal(t, other, AsOfNow(other))
	}
}

// roundTrip is a server without a network, whose time a test can control.
type roundTrip func(*http.Request) (*http.Response, error)

func (f roundTrip) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestASlowServerIsStillListed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var limits []string
		api, err := NewAPI(&rest.Config{Host: "http://api.invalid", Transport: roundTrip(func(r *http.Request) (*http.Response, error) {
			limits = append(limits, r.URL.Query().Get("limit"))
			page := encodePage(t, "PodList", "more", "a", "b", "c")
			switch {
			case r.URL.Query().Get("limit") != "500":
				<-r.Context().Done()
				return nil, r.Context().Err()
			case r.URL.Query().Has("continue"):
				page = encodePage(t, "PodList", "", "d")
			}
			body, sender := io.Pipe()
			go func() {
				// Each pod comes in time, and the first page does not.
				for part := range slices.Chunk(page, 25) {
					time.Sleep(requestTimeout / 8)
					_, _ = sender.Write(part)
					if r.Context().Err() != nil {
						break
					}
				}
				sender.CloseWithError(r.Context().Err())
			}()
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		})}, builtin)
		require.NoError(t, err)
		for range 2 {
			pods, err := api.List(t.Context(), Pods, Query{Namespace: "etl"})
			require.NoError(t, err)
			assert.Equal(t, []string{"a", "b", "c", "d"}, namesOf(pods))
		}
		assert.Equal(t, []string{"500", "5000", "500", "500", "500"}, limits)
	})
}
