package kube

import (
	"net/http"
	"path"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func noneIsFine(*corev1.Pod) bool { return false }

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
