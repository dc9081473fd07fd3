package kube

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func version(uid types.UID, resourceVersion string) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "etl", Name: "a", UID: uid, ResourceVersion: resourceVersion}}
}

func TestASnapshotKnowsOnlyWhatItWasTold(t *testing.T) {
	s := NewSnapshot()
	get := func() error { _, err := s.Get(t.Context(), Pods, "etl", "b"); return err }
	s.Add(version("u", "1"))
	assert.ErrorIs(t, get(), ErrOmitted)
	list, err := s.List(t.Context(), Pods, Query{})
	assert.ErrorIs(t, err, ErrOmitted)
	assert.Len(t, list, 1)

	s.Complete(Pods)
	assert.ErrorIs(t, get(), ErrAbsent)
}

func TestLateVersionsChangeNothing(t *testing.T) {
	s := NewSnapshot()
	held := func() string {
		pod, err := s.Get(t.Context(), Pods, "etl", "a")
		if err != nil {
			require.ErrorIs(t, err, ErrAbsent)
			return "gone"
		}
		return pod.GetResourceVersion()
	}
	s.Add(version("first", "10"), version("first", "9"))
	assert.Equal(t, "10", held())

	s.Remove(version("first", "11"))
	s.Add(version("first", "10"))
	assert.Equal(t, "gone", held())

	s.Add(version("second", "12"))
	s.Remove(version("first", "11"))
	assert.Equal(t, "12", held(), "a successor of the same name stays")
}
