package handlers_test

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
)

func TestAHintThatIsWrongCausesNoWrite(t *testing.T) {
	healed := inJob(noSecret()).But(onPods(ct.Running("main", 0)))
	successor := inJob(noSecret()).But(ct.Each(func(p *corev1.Pod) { *p = *ct.First[*corev1.Pod](inJob(ct.Scene{etl(0)})); p.UID = "successor" }))
	warning := ct.First[*corev1.Event](noSecret())
	about := func(edit func(*events.Hint)) events.Hint {
		hint := hintOf(etl(0))
		edit(&hint)
		return hint
	}
	for name, test := range map[string]struct {
		given ct.Scene
		hint  events.Hint
	}{
		"late: the pod has healed":            {healed, hintOf(etl(0))},
		"late: the pod has gone":              {inJob(noSecret()).Without(kube.Pods), hintOf(etl(0))},
		"late: a warning of the healed pod":   {healed, hintOf(warning)},
		"about an earlier pod of that name":   {successor, hintOf(etl(0))},
		"a warning of that earlier pod":       {successor, hintOf(warning)},
		"made up: a healthy pod":              {inJob(atWork("etl-1")), hintOf(etl(0))},
		"made up: a healthy Job":              {inJob(atWork("etl-1")), hintOf(ct.Job("etl", 0))},
		"made up: no such name":               {noSecret(), about(func(h *events.Hint) { h.Name = "etl-2" })},
		"made up: no such namespace":          {noSecret(), about(func(h *events.Hint) { h.Namespace = "other" })},
		"made up: another kind":               {noSecret(), about(func(h *events.Hint) { h.Kind = "Secret" })},
		"made up: that the pod lost a pod":    {noSecret(), about(func(h *events.Hint) { h.Bereaved = true })},
		"made up: that it began a day ago":    {stuckJob("etl", time.Minute), about(func(h *events.Hint) { h.StartingSince = ct.Ago(24 * time.Hour).Time })},
		"made up: a warning of a running pod": {inJob(atWork("etl-1")).With(warning), hintOf(warning)},
		"an Event about itself":               {ct.Scene{warning}.But(ct.Each(func(e *corev1.Event) { e.InvolvedObject.Kind, e.InvolvedObject.Name = "Event", e.Name })), hintOf(warning)},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", test.given)
			assert.Empty(t, w.pipeline().Look(w.context(), test.hint).Errors)
			assert.Empty(t, describe(w.Writes()))
		})
	}
}

func TestAHintAboutThePodItsWarningOrItsJobLeadsToTheRemedy(t *testing.T) {
	given := inJob(noSecret())
	for _, obj := range given {
		t.Run(kube.KindOf(obj).Name, func(t *testing.T) {
			w := newWorld(t, "", given)
			w.look(obj)
			assert.Equal(t, failsJob("etl"), w.changes())
		})
	}
}

func TestHintsInAnyOrderAndNumberReachTheEndOfOneSweep(t *testing.T) {
	given := stuckJob("due", long).With(stuckJob("young", time.Minute)...).With(noSecret(worker)...).With(atWork("well-1").Under(ct.Job("well", long))...).
		With(ct.MissingAccount(ct.Job("podless", long), "loader")...).With(blockedRollout(brokenMember("db-0", long), brokenMember("db-1", long))...)
	swept := newWorld(t, "", given)
	swept.sweep()
	require.Len(t, lasting(swept.Actions()), 4)

	for seed := range uint64(20) {
		hints := slices.Repeat(given, 3)
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(hints), func(i, j int) { hints[i], hints[j] = hints[j], hints[i] })
		w := newWorld(t, "", given)
		for _, obj := range hints {
			w.look(obj)
		}
		require.ElementsMatch(t, swept.changes(), w.changes(), "seed %d", seed)
	}
}
