package explain_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestExplainTellsOfWhatAWorkloadOwns(t *testing.T) {
	env := rt.NewEnv(t, "", rt.InCronJob(ct.CrashLoop(rt.ETL(rt.Long, rt.OnFailure), "main", 3), batchv1.ForbidConcurrent).But(ct.Each(rt.BackoffLimit(100))).
		With(rt.StuckJob("other", rt.Long)...).With(ct.Namespace(ct.Home, policy.Observe)))
	env.SetLog("etl-1", "main", "connecting\nno such table\n")

	story, err := env.Pipeline().Explain(t.Context(), kube.CronJobs, ct.Home, "nightly")

	require.NoError(t, err)
	assert.Equal(t, "crash-loop: fail-job held by mode", rt.Verdicts(story.Findings))
	assert.Contains(t, story.Mode, wellknown.Mode)
	var tree []string
	for _, branch := range story.Tree {
		tree = append(tree, branch.String())
	}
	assert.Equal(t, []string{"CronJob/nightly", "Job/etl", "Pod/etl-1"}, tree)
	assert.True(t, slices.ContainsFunc(story.Timeline, func(m finding.TimelineEntry) bool { return m.Reason == "BackOff" }))
	assert.Equal(t, []string{"connecting", "no such table"}, story.Log.Lines)
	assert.Empty(t, env.Writes())
}

func TestExplainCallsAJobFailedWhileItsPodsStop(t *testing.T) {
	job := ct.Job("etl", rt.Long)
	job.Status.Conditions = []batchv1.JobCondition{{Type: batchv1.JobFailureTarget, Status: "True", Reason: "PodFailurePolicy"}}
	story, err := rt.NewEnv(t, "", ct.Scene{job}).Pipeline().Explain(t.Context(), kube.Jobs, ct.Home, "etl")
	require.NoError(t, err)
	assert.Equal(t, "Failed (PodFailurePolicy)", story.Tree[0].Status)
}

func TestExplainNamesTheIncidentThatHoldsARemedy(t *testing.T) {
	story, err := rt.NewEnv(t, "", rt.OnOneImage(5)).Pipeline().Explain(t.Context(), kube.Pods, ct.Home, "job-00-1")
	require.NoError(t, err)
	assert.Equal(t, "image-unavailable: fail-job held by incident", rt.Verdicts(story.Findings))
}

func TestExplainTellsAbsentFromUnreadable(t *testing.T) {
	env := rt.NewEnv(t, "", nil)
	_, err := env.Pipeline().Explain(t.Context(), kube.Jobs, ct.Home, "etl")
	assert.ErrorIs(t, err, kube.ErrAbsent)

	env.Refuse("list Job", rt.ErrForbidden)
	_, err = env.Pipeline().Explain(t.Context(), kube.Jobs, ct.Home, "etl")
	assert.ErrorIs(t, err, rt.ErrForbidden)
}
