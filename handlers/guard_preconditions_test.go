package handlers_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/wellknown"
)

func TestWhatChangesBetweenTheReadAndTheWriteIsJudgedAgain(t *testing.T) {
	type change func(*world)
	pod := func(edit func(*corev1.Pod)) change { return func(w *world) { ct.Change(w.Fake, etl(0), edit) } }
	job := func(edit func(*batchv1.Job)) change {
		return func(w *world) { ct.Change(w.Fake, ct.Job("etl", 0), edit) }
	}
	var (
		heals    = pod(func(p *corev1.Pod) { ct.Update(p, ct.Running("main", 0)) })
		replaced = pod(func(p *corev1.Pod) { p.UID, p.CreationTimestamp = "successor", ct.Ago(0) })
		goes     = func(w *world) { w.Remove(etl(0)) }
		touched  = pod(func(p *corev1.Pod) { p.Labels["seen"] = "true" })
		placed   = func(w *world) { w.Set(etl(0)) }
	)
	const reserving = "put Lease"
	bare, owned, member := noSecret(), inJob(noSecret()), blockedRollout(brokenMember("etl-1", long), atWork("etl-0"))
	for _, test := range []struct {
		name, before string
		given        ct.Scene
		change       change
		want         []string
	}{
		{"a pod is merely touched", "patch Pod", bare, touched, failsMisconfiguredPod("etl-1")[1:]},
		{"a pod heals", "patch Pod", bare, heals, nil},
		{"a pod is replaced", "patch Pod", bare, replaced, nil},
		{"a pod goes", "patch Pod", bare, goes, nil},
		{"a pod opts out", "patch Pod", bare, pod(ct.Label(wellknown.Ignore, "true")), nil},
		{"a pod heals between the two writes", "patch Pod/etl-1 deadline", bare, heals, []string{"patch Pod/etl-1/status ConfigIssue"}},
		{"a pod gets its node", "patch Pod", ct.MissingClaim(etl(long), "data"), placed, nil},

		{"a Job is merely touched", "patch Job", owned, job(func(j *batchv1.Job) { j.Labels["seen"] = "true" }), failsJob("etl")[1:]},
		{"a Job is replaced", "patch Job", owned, job(func(j *batchv1.Job) { j.UID = "successor" }), nil},
		{"a Job is suspended", "patch Job", owned, job(func(j *batchv1.Job) { j.Spec.Suspend = new(true) }), nil},
		{"a Job opts out", "patch Job", owned, job(func(j *batchv1.Job) { j.Labels[wellknown.Ignore] = "true" }), nil},
		{"a Job's pod heals", reserving, owned, heals, nil},
		{"a Job's pod is replaced", reserving, owned, replaced, nil},
		{"a Job's pod opts out", reserving, owned, pod(ct.Label(wellknown.Ignore, "true")), nil},
		{"a Job's pod gets its node", reserving, inJob(ct.MissingClaim(etl(long), "data")), func(w *world) { w.Set(inJob(ct.Scene{etl(0)})[0]) }, nil},
		{"another pod of the Job starts", reserving, owned, func(w *world) { w.Set(inJob(atWork("etl-2"))[0]) }, failsMisconfiguredPod("etl-1")[1:]},
		{"a crashing container starts", reserving, crashingJob(long), heals, nil},
		{"a Job gets its first pod", reserving, ct.MissingAccount(ct.Job("etl", long), "loader"), func(w *world) { w.Set(inJob(ct.Scene{etl(0)})[0]) }, nil},

		{"a set's pod is merely touched", "delete Pod", member, touched, []string{"delete Pod/etl-1"}},
		{"a set's pod heals", "delete Pod", member, heals, nil},
		{"a set's pod is replaced", "delete Pod", member, replaced, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			eachWay(t, "", test.given, func(t *testing.T, w *world, pass func() *finding.Report) {
				w.justBefore(test.before, func() { test.change(w) })
				assert.NotContains(t, verdicts(pass().Findings), "failed")
				assert.Equal(t, test.want, w.Actions())
			})
		})
	}
}

func TestASweepDoesNotActOnItsLists(t *testing.T) {
	optsOut := func(w *world) {
		ct.Change(w.Fake, ct.CronJob("nightly", ""), func(c *batchv1.CronJob) { c.Labels[wellknown.Ignore] = "true" })
	}
	for name, test := range map[string]struct {
		given  ct.Scene
		change func(*world)
	}{
		"the CronJob opts out":        {inCronJob(noSecret(), batchv1.AllowConcurrent), optsOut},
		"a pile's CronJob opts out":   {failures("etl", 6, time.Hour, ct.Job("etl", 5*time.Hour), ct.CronJob("nightly", batchv1.AllowConcurrent)), optsOut},
		"the kubelet pulls the image": {inJob(noSecret()), func(w *world) { w.Set(ct.Normal(etl(long), "Pulling", "Pulling image", 0)) }},
		"the claim is created": {inJob(ct.MissingClaim(etl(long), "data")), func(w *world) {
			w.Set(&corev1.PersistentVolumeClaim{ObjectMeta: ct.Meta("PersistentVolumeClaim", "data", 0)})
		}},
		"the policy is changed": {inJob(noSecret()), func(w *world) { w.setPolicy("causes: {volume-source-missing: {action: explain}}") }},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "", test.given)
			// The mode is read once at the start, and again when the lists have been judged.
			var modeReads int
			w.Before(func(c ct.Call) error {
				if c.Kind == kube.Namespaces {
					if modeReads++; modeReads == 2 {
						test.change(w)
					}
				}
				return nil
			})
			w.sweep()
			require.GreaterOrEqual(t, modeReads, 2)
			assert.Empty(t, w.Actions())
		})
	}
}

func TestAPodOfAPileThatChangesStays(t *testing.T) {
	w := newWorld(t, "", failures("etl", 6, time.Hour, ct.Job("etl", 5*time.Hour)))
	w.justBefore("patch Job", func() { ct.Change(w.Fake, ct.Pod("etl-4", 0), ct.Label(wellknown.Ignore, "true")) })
	w.sweep()
	assert.ElementsMatch(t, thins("Job/etl", "etl-3", "etl-5"), w.Actions())
}

func TestAnObjectThatNeverHoldsStillIsLeftToTheNextLook(t *testing.T) {
	eachWay(t, "", inJob(noSecret()), func(t *testing.T, w *world, pass func() *finding.Report) {
		w.Before(func(c ct.Call) error {
			if c.IsAction() {
				ct.Change(w.Fake, ct.Job("etl", 0), func(*batchv1.Job) {})
			}
			return nil
		})
		assert.Equal(t, "volume-source-missing: fail-job failed", verdicts(pass().Findings))
		w.Before(nil)
		pass()
		assert.Equal(t, failsJob("etl"), w.changes(), "all tries share one place in the budget")
	})
}
