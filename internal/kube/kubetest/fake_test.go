package kubetest

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
)

var deadline = kube.Patch{Spec: kube.SpecPatch{ActiveDeadlineSeconds: 1}}

func TestWritesAreConditional(t *testing.T) {
	pod := Pod("etl", time.Hour)
	f := New(pod)
	read := Stored(f, pod)

	Change(f, pod, func(p *corev1.Pod) { p.Status.Message = "changed" })
	_, err := f.Patch(t.Context(), read, "", deadline)
	assert.True(t, apierrors.IsConflict(err), err)
	assert.True(t, apierrors.IsConflict(f.Delete(t.Context(), read)))

	Change(f, pod, func(p *corev1.Pod) { p.UID = "successor" })
	_, err = f.Patch(t.Context(), read, "", deadline)
	assert.True(t, apierrors.IsInvalid(err), err)
	assert.ErrorContains(t, err, "metadata.uid")
	assert.Empty(t, f.Writes())

	_, err = f.Patch(t.Context(), Stored(f, pod), "", deadline)
	require.NoError(t, err)
	assert.Equal(t, []string{"patch Pod/etl deadline"}, f.Actions())
}

func TestAStatusPatchMergesConditionsAndLeavesTheSpec(t *testing.T) {
	job := Job("etl", time.Hour)
	job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobSuspended}}
	f := New(job)
	patch := deadline
	patch.Annotations, patch.Status.Conditions = map[string]string{"a": "b"}, []batchv1.JobCondition{{Type: batchv1.JobFailureTarget}}

	_, err := f.Patch(t.Context(), Stored(f, job), "status", patch)

	require.NoError(t, err)
	job = Stored(f, job)
	assert.Len(t, job.Status.Conditions, 2)
	assert.Equal(t, "b", job.Annotations["a"])
	assert.Nil(t, job.Spec.ActiveDeadlineSeconds)
}

func TestOnlyTheFirstPutCreatesALease(t *testing.T) {
	f, lease := New(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: Home, Name: "budget"}}
	require.NoError(t, f.Put(t.Context(), lease.DeepCopy()))
	assert.True(t, apierrors.IsInvalid(f.Put(t.Context(), lease)))

	read := Stored(f, lease)
	stale := read.DeepCopy()
	require.NoError(t, f.Put(t.Context(), read))
	assert.True(t, apierrors.IsConflict(f.Put(t.Context(), stale)))
	assert.NoError(t, f.Put(t.Context(), read), "a put leaves the new version in its argument")
}

func TestAPodThatAKubeletRunsOutlastsItsDeletion(t *testing.T) {
	running, failed := Pod("running", time.Hour, Running("main", time.Hour)), Pod("failed", time.Hour, Exited("main", 1, 0))
	f := New(running, failed)
	require.NoError(t, f.Delete(t.Context(), Stored(f, running)))
	require.NoError(t, f.Delete(t.Context(), Stored(f, failed)))

	assert.NotNil(t, Stored(f, running).DeletionTimestamp)
	_, err := f.Get(t.Context(), kube.Pods, Home, failed.Name)
	assert.ErrorIs(t, err, kube.ErrAbsent)
}

func TestHooksFailACallBeforeOrAfterItTakesEffect(t *testing.T) {
	f, broken := New(), errors.New("broken")
	f.Before(func(Call) error { return broken })
	assert.ErrorIs(t, f.Create(t.Context(), Job("etl", 0)), broken)
	assert.Empty(t, f.Writes())

	f.Before(nil)
	f.After(func(Call) error { return broken })
	assert.ErrorIs(t, f.Create(t.Context(), Job("etl", 0)), broken)
	assert.Len(t, f.Writes(), 1)
}
