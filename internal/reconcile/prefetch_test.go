package reconcile_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// aroundPage lets a test step in before each page.
type aroundPage struct {
	*ct.Fake
	before func(ctx context.Context, kind kube.Kind, token string)
}

func (c aroundPage) Page(ctx context.Context, kind kube.Kind, query kube.Query, token string, each func(kube.Object)) (string, error) {
	c.before(ctx, kind, token)
	return c.Fake.Page(ctx, kind, query, token, each)
}

func TestAJobThatIsNewerThanTheListOfJobsIsNotTakenForDeleted(t *testing.T) {
	n := newLargeNamespace(t, ct.Scene{})
	jobsListed := make(chan struct{})
	n.Options.Cluster = aroundPage{n.Fake, func(_ context.Context, kind kube.Kind, token string) {
		switch {
		case kind == kube.CronJobs:
			close(jobsListed)
		case kind == kube.Pods && token != "":
			<-jobsListed
			n.Set(rt.InCronJob(ct.MissingSecret(ct.Pod("z-new", time.Second), "login"), "Allow")...)
		}
	}}
	report := n.Ping()
	require.Len(t, report.Findings, 1)
	assert.NotContains(t, report.Findings[0].Remedy.Reason, "is deleted")
	assert.Equal(t, "cronjob/nightly", report.Findings[0].Workload)
}

func TestNoListOutlivesItsSweep(t *testing.T) {
	n := newLargeNamespace(t, ct.Scene{})
	ended := make(chan struct{})
	n.Options.Cluster = aroundPage{n.Fake, func(ctx context.Context, kind kube.Kind, _ string) {
		if kind == kube.Jobs {
			<-ctx.Done()
			close(ended)
		}
	}}
	ctx, cancel := context.WithTimeout(n.Context(), rt.PingTime)
	defer cancel()
	require.True(t, n.Pipeline().Sweep(ctx, ct.Home).Unfinished)
	select {
	case <-ended:
	case <-time.After(5 * time.Second):
		assert.Fail(t, "Jobs are still being listed")
	}
}

func TestAPanicInAListBesideThePodsIsAnErrorOfTheSweep(t *testing.T) {
	env := rt.NewEnv(t, "", rt.Many(20, rt.Working))
	env.SetPageSize(podsOnAPage)
	env.Options.Cluster = aroundPage{env.Fake, func(_ context.Context, kind kube.Kind, _ string) {
		if kind == kube.Jobs {
			panic("a Job that the code does not expect")
		}
	}}
	report := env.Sweep()
	require.NotEmpty(t, report.Errors)
	assert.Contains(t, report.Errors[0], "internal error")
	assert.Empty(t, report.Namespaces)
}
