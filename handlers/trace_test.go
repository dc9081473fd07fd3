package handlers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/finding"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
)

func TestAFindingIsAnnouncedOnceAndAgainWhenItsOutcomeChanges(t *testing.T) {
	given := inCronJob(noSecret(), batchv1.ForbidConcurrent).With(ct.Namespace(ct.Home, policy.Observe))
	w := newWorld(t, "", given)
	for range 3 {
		w.look(etl(0))
		w.sweep()
		w.pass(10*time.Minute, given)
	}
	assert.Equal(t, []string{"create Event RemedyHeld on CronJob/nightly", "create Event RemedyHeld on Pod/etl-1"}, w.events())
	assert.EqualValues(t, 1, w.heard.found.Load())

	w.Forget()
	w.Set(ct.Namespace(ct.Home, policy.Enforce))
	w.sweep()
	assert.Equal(t, []string{"create Event RemedyApplied on CronJob/nightly", "create Event RemedyApplied on Pod/etl-1"}, w.events())
	assert.EqualValues(t, 1, w.heard.acted.Load())
}

func TestUnsticksOwnEventsCauseNoFurtherWrites(t *testing.T) {
	for name, given := range remedies() {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", given)
			w.sweep()
			written := w.Writes()
			w.Forget()
			for _, write := range written {
				w.look(write.Object)
			}
			assert.Empty(t, describe(w.Writes()))
		})
	}
}

func TestManyStuckPodsOfOneWorkloadLeaveFewEvents(t *testing.T) {
	w := newWorld(t, "", many(50, func(name string) ct.Scene {
		return ct.MissingSecret(ct.Pod(name, long, always), "db-login").Under(ct.Deployment("web")...)
	}))
	for range 3 {
		assert.Len(t, w.sweep().Findings, 50)
	}
	assert.Len(t, w.events(), 6)
}

func TestAnActionIsToldEvenIfNoEventCanBeWritten(t *testing.T) {
	eachWay(t, "", inJob(noSecret()), func(t *testing.T, w *world, pass func() *finding.Report) {
		w.refuse("create Event", errForbidden)
		pass()
		assert.Equal(t, failsJob("etl"), w.changes())
		assert.EqualValues(t, 1, w.heard.acted.Load())
	})
}

func TestARefusedWriteIsReportedWithItsReason(t *testing.T) {
	eachWay(t, "", inJob(noSecret()), func(t *testing.T, w *world, pass func() *finding.Report) {
		w.refuse("patch Job", errForbidden)
		remedy := pass().Findings[0].Remedy
		assert.Equal(t, finding.Failed, remedy.Status)
		assert.Contains(t, remedy.Reason, "no role allows it")
		assert.Contains(t, w.events(), "create Event RemedyFailed on Job/etl")
		assert.Empty(t, w.Actions(), "no other remedy is tried in its place")
	})
}
