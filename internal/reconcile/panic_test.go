package reconcile_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// panicking is a listener with a fault in one of its methods, for the home namespace only.
type panicking struct {
	*rt.CountingListener
	method string
}

func (l panicking) called(method, namespace string) {
	if method == l.method && namespace == ct.Home {
		panic("a fault in the code")
	}
}

func (l panicking) Found(_ context.Context, f *finding.Finding) { l.called("Found", f.Namespace) }
func (l panicking) Incident(_ context.Context, i *finding.Incident) {
	l.called("Incident", i.Namespace)
}
func (l panicking) Acted(_ context.Context, f *finding.Finding, _ time.Time) {
	l.called("Acted", f.Namespace)
}

func TestAPanicWhileRecordingDoesNotStopASweepOfAllNamespaces(t *testing.T) {
	elsewhere := rt.StuckJob("other", rt.Long).But(
		func(obj kube.Object) { obj.SetNamespace("other") },
		ct.Each(func(e *corev1.Event) { e.InvolvedObject.Namespace = "other" }))
	given := slices.Concat(rt.OnOneImage(5), rt.StuckJob("etl", rt.Long), elsewhere).With(ct.Namespace("other", policy.Enforce))
	inListener := func(method string) func(*rt.Env) {
		return func(env *rt.Env) { env.Options.Listener = panicking{&env.Listener, method} }
	}
	inCall := func(call string) func(*rt.Env) {
		return func(env *rt.Env) { env.JustBefore(call, func() { panic("a fault in the code") }) }
	}
	for name, test := range map[string]struct {
		sabotage func(*rt.Env)
		reported bool
	}{
		"in Found":               {inListener("Found"), true},
		"in Incident":            {inListener("Incident"), true},
		"in Acted":               {inListener("Acted"), true},
		"in a finding's Event":   {inCall("create Event RemedyHeld"), true},
		"in an incident's Event": {inCall("create Event Incident"), true},
		"nowhere":                {inListener(""), false},
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", given)
			test.sabotage(env)
			report := env.Pipeline().Sweep(env.Context(), "")
			assert.ElementsMatch(t, []string{rt.FailsJob("etl")[1], rt.FailsJob("other")[1]}, env.Actions())
			assert.Contains(t, report.Namespaces, "other")
			assert.Len(t, report.Findings, 7)
			if test.reported {
				assert.Contains(t, strings.Join(report.Errors, "\n"), "internal error")
			} else {
				assert.Empty(t, report.Errors)
			}
		})
	}
}

func TestAPanicOverOneObjectDoesNotStopASweep(t *testing.T) {
	env := rt.NewEnv(t, "", rt.StuckJobs(2))
	env.JustBefore("list Event", func() { panic("in the judging of the first pod") })
	report := env.Sweep()
	require.Len(t, report.Errors, 1)
	assert.Contains(t, report.Errors[0], "Pod/job-00-1: internal error")
	assert.Equal(t, rt.FailsJob("job-01"), env.Changes())
}
