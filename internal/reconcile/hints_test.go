package reconcile_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestAHintThatIsWrongCausesNoWrite(t *testing.T) {
	healed := rt.InJob(rt.NoSecret()).But(rt.OnPods(ct.Running("main", 0)))
	successor := rt.InJob(rt.NoSecret()).But(ct.Each(func(p *corev1.Pod) { *p = *ct.First[*corev1.Pod](rt.InJob(ct.Scene{rt.ETL(0)})); p.UID = "successor" }))
	warning := ct.First[*corev1.Event](rt.NoSecret())
	about := func(edit func(*events.Hint)) events.Hint {
		hint := rt.HintOf(rt.ETL(0))
		edit(&hint)
		return hint
	}
	for name, test := range map[string]struct {
		given ct.Scene
		hint  events.Hint
	}{
		"late: the pod has healed":            {healed, rt.HintOf(rt.ETL(0))},
		"late: the pod has gone":              {rt.InJob(rt.NoSecret()).Without(kube.Pods), rt.HintOf(rt.ETL(0))},
		"late: a warning of the healed pod":   {healed, rt.HintOf(warning)},
		"about an earlier pod of that name":   {successor, rt.HintOf(rt.ETL(0))},
		"a warning of that earlier pod":       {successor, rt.HintOf(warning)},
		"made up: a healthy pod":              {rt.InJob(rt.Working("etl-1")), rt.HintOf(rt.ETL(0))},
		"made up: a healthy Job":              {rt.InJob(rt.Working("etl-1")), rt.HintOf(ct.Job("etl", 0))},
		"made up: no such name":               {rt.NoSecret(), about(func(h *events.Hint) { h.Name = "etl-2" })},
		"made up: no such namespace":          {rt.NoSecret(), about(func(h *events.Hint) { h.Namespace = "other" })},
		"made up: another kind":               {rt.NoSecret(), about(func(h *events.Hint) { h.Kind = "Secret" })},
		"made up: that the pod lost a pod":    {rt.NoSecret(), about(func(h *events.Hint) { h.Bereaved = true })},
		"made up: a warning of a running pod": {rt.InJob(rt.Working("etl-1")).With(warning), rt.HintOf(warning)},
		"an Event about itself":               {ct.Scene{warning}.But(ct.Each(func(e *corev1.Event) { e.InvolvedObject.Kind, e.InvolvedObject.Name = "Event", e.Name })), rt.HintOf(warning)},
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, "", test.given)
			assert.Empty(t, env.Pipeline().Look(env.Context(), test.hint).Errors)
			assert.Empty(t, rt.Describe(env.Writes()))
		})
	}
}

func TestAHintsStartTimeDecidesOnlyWhetherThePodIsRead(t *testing.T) {
	startedAgo := func(d time.Duration) events.Hint {
		hint := rt.HintOf(rt.ETL(0))
		hint.StartingSince = ct.Ago(d).Time
		return hint
	}
	const age = 30 * time.Second
	env := rt.NewEnv(t, "", rt.StuckJob("etl", age))
	pipeline := env.Pipeline()
	assert.False(t, pipeline.Concerns(startedAgo(age)))

	forged := startedAgo(24 * time.Hour)
	require.True(t, pipeline.Concerns(forged))
	report := pipeline.Look(env.Context(), forged)
	require.Equal(t, "volume-source-missing: waiting", rt.Verdicts(report.Findings))
	assert.WithinDuration(t, ct.Ago(age).Time, report.Findings[0].Since, 0)
	assert.Empty(t, slices.Concat(env.Changes(), env.Events()))
}

func TestAHintAboutThePodItsWarningOrItsJobLeadsToTheRemedy(t *testing.T) {
	given := rt.InJob(rt.NoSecret())
	for _, obj := range given {
		t.Run(kube.KindOf(obj).Name, func(t *testing.T) {
			env := rt.NewEnv(t, "", given)
			env.Reconcile(obj)
			assert.Equal(t, rt.FailsJob("etl"), env.Changes())
		})
	}
}

func TestHintsInAnyOrderAndNumberReachTheEndOfOneSweep(t *testing.T) {
	given := rt.StuckJob("due", rt.Long).With(rt.StuckJob("young", time.Minute)...).With(rt.NoSecret(rt.Worker)...).With(rt.Working("well-1").Under(ct.Job("well", rt.Long))...).
		With(ct.MissingAccount(ct.Job("podless", rt.Long), "loader")...).With(rt.BlockedRollout(rt.BrokenReplica("db-0", rt.Long), rt.BrokenReplica("db-1", rt.Long))...)
	swept := rt.NewEnv(t, "", given)
	swept.Sweep()
	require.Len(t, rt.Lasting(swept.Actions()), 4)

	for seed := range uint64(20) {
		hints := slices.Repeat(given, 3)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(hints), func(i, j int) { hints[i], hints[j] = hints[j], hints[i] })
		env := rt.NewEnv(t, "", given)
		for _, obj := range hints {
			env.Reconcile(obj)
		}
		require.ElementsMatch(t, swept.Changes(), env.Changes(), "seed %d", seed)
	}
}
