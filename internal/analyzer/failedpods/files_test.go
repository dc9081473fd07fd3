package failedpods_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestFilesHaveTheSamePiles(t *testing.T) {
	nightly := ct.CronJob("nightly", batchv1.AllowConcurrent)
	given := slices.Concat(
		rt.FailedPods("first", 3, 2*time.Hour, ct.Job("first", 5*time.Hour), nightly),
		rt.FailedPods("second", 3, time.Hour, ct.Job("second", 5*time.Hour), nightly),
		rt.FailedPods("few", 3, time.Hour, ct.Job("few", 5*time.Hour)),
		rt.FailedPods("slow", 5, time.Hour, ct.Job("slow", 5*time.Hour)).But(rt.Annotated("Pod", wellknown.Grace, "3h")),
		rt.FailedPods("bare", 5, time.Hour),
	)
	env := rt.NewEnv(t, "", nil)
	sweep := func(snapshot *kube.Snapshot) *finding.Report {
		snapshot.SetNow(ct.Start)
		snapshot.Add(given.But()...)
		env.Options.Cluster, env.Options.DryRun, env.Options.Consent = snapshot, true, true
		return env.Sweep()
	}
	want, files := sweep(registry.Kinds().NewSnapshot()), registry.Kinds().NewFileSnapshot()
	require.Len(t, want.Findings, 3)
	assert.Equal(t, want, sweep(files))
	assert.Equal(t, want, env.Sweep(), "the first scan has changed no pod")
}
