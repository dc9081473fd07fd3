package handlers_test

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
	"github.com/unstick/unstick/internal/wellknown"
)

func TestExplainTellsOfWhatAWorkloadOwns(t *testing.T) {
	w := newWorld(t, "", inCronJob(ct.CrashLoop(etl(long, onFailure), "main", 3), batchv1.ForbidConcurrent).But(ct.Each(backoffLimit(100))).
		With(stuckJob("other", long)...).With(ct.Namespace(ct.Home, policy.Observe)))
	w.SetLog("etl-1", "main", "connecting\nno such table\n")

	story, err := w.pipeline().Explain(t.Context(), kube.CronJobs, ct.Home, "nightly")

	require.NoError(t, err)
	assert.Equal(t, "crash-loop: fail-job held by mode", verdicts(story.Findings))
	assert.Contains(t, story.Mode, wellknown.Mode)
	var tree []string
	for _, branch := range story.Tree {
		tree = append(tree, branch.String())
	}
	assert.Equal(t, []string{"CronJob/nightly", "Job/etl", "Pod/etl-1"}, tree)
	assert.True(t, slices.ContainsFunc(story.Timeline, func(m finding.TimelineEntry) bool { return m.Reason == "BackOff" }))
	assert.Equal(t, []string{"connecting", "no such table"}, story.Log.Lines)
	assert.Empty(t, w.Writes())
}

func TestExplainNamesTheIncidentThatHoldsARemedy(t *testing.T) {
	story, err := newWorld(t, "", onOneImage(5)).pipeline().Explain(t.Context(), kube.Pods, ct.Home, "job-00-1")
	require.NoError(t, err)
	assert.Equal(t, "image-unavailable: fail-job held by incident", verdicts(story.Findings))
}

func TestExplainTellsAbsentFromUnreadable(t *testing.T) {
	w := newWorld(t, "", nil)
	_, err := w.pipeline().Explain(t.Context(), kube.Jobs, ct.Home, "etl")
	assert.ErrorIs(t, err, kube.ErrAbsent)

	w.refuse("list Job", errForbidden)
	_, err = w.pipeline().Explain(t.Context(), kube.Jobs, ct.Home, "etl")
	assert.ErrorIs(t, err, errForbidden)
}
