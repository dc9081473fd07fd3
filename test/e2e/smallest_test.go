//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// queueWithBadNode returns a Job of two workers, and a pod that it adopts as one of them.
// The lab has one node, so that pod's missing directory stands for a node that lacks it.
func queueWithBadNode(script string) (*corev1.Pod, *batchv1.Job) {
	labels := map[string]string{"run": "queue"}
	job := newJob("queue", shell("main", script))
	job.Spec.Parallelism, job.Spec.ManualSelector = new(int32(2)), new(true)
	job.Spec.Selector, job.Spec.Template.Labels = &metav1.LabelSelector{MatchLabels: labels}, labels
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: "on-bad-node", Labels: labels, Finalizers: []string{batchv1.JobTrackingFinalizer}},
		Spec:       *job.Spec.Template.Spec.DeepCopy(),
	}
	mount(&job.Spec.Template.Spec, "scratch", hostDirectory(os.TempDir()))
	mount(&pod.Spec, "scratch", hostDirectory("/no/such/directory"))
	return pod, job
}

// assertOnlyFailed checks that one pod was given its deadline, and that nothing else was written.
func (tr *trial) assertOnlyFailed(pod string) {
	tr.t.Helper()
	path := "PATCH " + tr.namespace + "/pods/" + pod
	assert.Equal(tr.t, []string{path, path + "/status"}, tr.writes())
}

func TestADrainedQueueCompletesOnceItsStuckPodIsFailed(t *testing.T) {
	tr := startTrial(t, "drained")
	pod, job := queueWithBadNode("true")
	tr.create(pod, job)

	assert.NotNil(t, condition(tr.awaitEnd(job.Name), batchv1.JobComplete))
	tr.assertOnlyFailed(pod.Name)
}

func TestOneBadNodeDoesNotFailAJobWhoseOtherPodsWork(t *testing.T) {
	tr := startTrial(t, "bad-node")
	pod, job := queueWithBadNode("sleep 3")
	// With no retry, failing the one pod would fail the Job as well.
	job.Spec.Completions, job.Spec.BackoffLimit = new(int32(200)), new(int32(0))
	tr.create(pod, job)

	tr.awaitMountRetry(pod.Name)
	tr.awaitExplanation(pod.Name)
	done := tr.job(job.Name).Status.Succeeded
	tr.await("five more completions", func() bool { return tr.job(job.Name).Status.Succeeded >= done+5 })
}

func TestAnIndexIsRetriedAfterItsPodMeetsABadNode(t *testing.T) {
	tr := startTrial(t, "index")
	scratch := filepath.Join(t.TempDir(), "scratch")
	require.NoError(t, os.Mkdir(scratch, 0o755))
	// Index 1 removes the directory, which stands for the next pod landing on a node without it.
	job := newJob("chunks", shell("main", "[ $JOB_COMPLETION_INDEX != 1 ] || rmdir /node/scratch"))
	job.Spec.CompletionMode, job.Spec.Completions = new(batchv1.IndexedCompletion), new(int32(4))
	job.Spec.BackoffLimitPerIndex = new(int32(3))
	mount(&job.Spec.Template.Spec, "scratch", hostDirectory(scratch))
	mount(&job.Spec.Template.Spec, "node", hostDirectory(filepath.Dir(scratch)))
	tr.create(job)

	tr.Eventually(patience, "an action", func() bool { return len(tr.writes()) > 0 })
	stuck := tr.pods("chunks-2")
	require.Len(t, stuck, 1)
	require.NoError(t, os.Mkdir(scratch, 0o755))
	assert.NotNil(t, condition(tr.awaitEnd(job.Name), batchv1.JobComplete))
	tr.assertOnlyFailed(stuck[0].Name)
}

func TestTheOnlyPodOfEachFailedIndexStays(t *testing.T) {
	tr := startTrial(t, "shards")
	job := newJob("shards", shell("main", "exit 1"))
	job.Spec.CompletionMode, job.Spec.BackoffLimitPerIndex = new(batchv1.IndexedCompletion), new(int32(0))
	job.Spec.Completions, job.Spec.Parallelism = new(int32(6)), new(int32(2))
	tr.create(job)

	assert.Equal(t, new("0-5"), tr.awaitEnd(job.Name).Status.FailedIndexes)
	tr.assertLeftAlone()
	assert.Len(t, tr.pods(job.Name), 6)
}
