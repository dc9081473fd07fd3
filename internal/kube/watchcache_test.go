package kube

import (
	"net/http"
	"path"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	serializer "k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

// versionedPage gives each pod the length of its name as its resourceVersion.
func versionedPage(t *testing.T, page metav1.ListMeta, names ...string) []byte {
	list := &corev1.PodList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}, ListMeta: page}
	for _, name := range names {
		list.Items = append(list.Items, corev1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace: "etl", Name: name, ResourceVersion: strconv.Itoa(len(name)), Labels: map[string]string{"is": name},
		}})
	}
	encoded, err := runtime.Encode(serializer.NewSerializer(builtin.scheme, builtin.scheme), list)
	require.NoError(t, err)
	return encoded
}

func noneIsFine(*corev1.Pod) bool { return false }

func TestTheRestOfThePodsComesFromTheWatchCache(t *testing.T) {
	const first, cached, paged = "limit=500", "resourceVersion=3&resourceVersionMatch=NotOlderThan", "continue=more&limit=5000"
	all := versionedPage(t, metav1.ListMeta{}, "d", "aaa", "c", "b")
	for _, row := range []struct {
		name      string
		remaining int64
		resumes   bool
		cache     func(http.ResponseWriter)
		want      []string
	}{
		{name: "in any order", remaining: 2, cache: func(w http.ResponseWriter) { _, _ = w.Write(all) }, want: []string{first, cached}},
		{name: "unless it lags", remaining: 2, want: []string{first, cached, paged},
			cache: func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) }},
		{name: "or breaks off", remaining: 2, want: []string{first, cached, paged},
			cache: func(w http.ResponseWriter) { _, _ = w.Write(all[:len(all)-20]) }},
		{name: "or they are too many for one answer", remaining: mostFromCache + 1, want: []string{first, paged}},
		{name: "or a cursor has a place in them", remaining: 2, resumes: true, want: []string{first, paged}},
	} {
		t.Run(row.name, func(t *testing.T) {
			var asked []string
			api := serve(t, func(w http.ResponseWriter, r *http.Request) {
				switch asked = append(asked, r.URL.RawQuery); r.URL.RawQuery {
				case first:
					_, _ = w.Write(versionedPage(t, metav1.ListMeta{Continue: "more", RemainingItemCount: &row.remaining}, "aaa", "b"))
				case cached:
					row.cache(w)
				default:
					_, _ = w.Write(versionedPage(t, metav1.ListMeta{}, "c", "d"))
				}
			})
			lists := NewLists(api, "etl", &PodFilter{Fine: noneIsFine})
			lists.AllowStalePods()
			token, err := lists.ReadPods(t.Context(), func() (string, bool) { return "more", row.resumes }, nil)
			require.NoError(t, err)
			assert.Empty(t, token)
			pods, _ := lists.List(t.Context(), Pods, Query{Namespace: "etl", Troubled: true})
			assert.Equal(t, []string{"aaa", "b", "c", "d"}, namesOf(pods))
			listed, held := lists.PodCounts()
			assert.Equal(t, []int{4, 4}, []int{listed, held})
			assert.Equal(t, row.want, asked)
		})
	}
}

func TestOtherKindsAreListedWhileThePodsArrive(t *testing.T) {
	var (
		mu       sync.Mutex
		jobLists int
	)
	askedForJobs := make(chan struct{})
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case path.Base(r.URL.Path) == Jobs.Resource:
			mu.Lock()
			defer mu.Unlock()
			if jobLists++; jobLists == 1 {
				close(askedForJobs)
			}
			w.WriteHeader(http.StatusForbidden)
		case r.URL.Query().Has("continue"):
			<-askedForJobs
			_, _ = w.Write(encodePage(t, "PodList", "", "b"))
		default:
			_, _ = w.Write(encodePage(t, "PodList", "more", "a"))
		}
	})
	lists := NewLists(api, "etl", &PodFilter{Fine: noneIsFine, Prefetch: []Kind{Jobs}})
	_, err := lists.ReadPods(t.Context(), nil, nil)
	require.NoError(t, err)
	for range 2 {
		_, err = lists.Get(t.Context(), Jobs, "etl", "load")
		assert.True(t, Unreadable(err), "a list that has failed does not show that the Job is absent")
	}
	mu.Lock()
	defer mu.Unlock()
	assert.Equal(t, 1, jobLists)
}

func TestPendingPodsThatAreHeldAlreadyDoNotUseUpTheRoomForTheOthers(t *testing.T) {
	api := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Query().Get("continue") {
		case "":
			_, _ = w.Write(encodePage(t, "PodList", "second", "a"))
		case "second":
			_, _ = w.Write(encodePage(t, "PodList", "third", "b"))
		default:
			_, _ = w.Write(encodePage(t, "PodList", "", "c"))
		}
	})
	lists := NewLists(api, "etl", &PodFilter{Fine: noneIsFine})
	_, err := lists.ReadPods(t.Context(), nil, func() bool { return true })
	require.NoError(t, err)
	require.NoError(t, lists.ReadPending(t.Context(), func() bool {
		_, held := lists.PodCounts()
		return held >= 4
	}))
	pods, _ := lists.List(t.Context(), Pods, Query{Namespace: "etl", Troubled: true})
	assert.Equal(t, []string{"a", "b", "c"}, namesOf(pods))
}
