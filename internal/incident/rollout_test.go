package incident_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/unstick/unstick/internal/finding"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestAnIncidentHoldsABlockedRollout(t *testing.T) {
	const deletes = "rollout-blocked: delete-pod"
	rollout := rt.BlockedRollout(rt.BrokenReplica("db-0", rt.Long))
	deployments := func(n int, image string) ct.Scene {
		return rt.Many(n, func(name string) ct.Scene {
			return ct.MissingImage(ct.Pod(name+"-1", rt.Long+10*time.Minute, rt.Always), "main", image).Under(ct.Deployment(name)...)
		})
	}
	for name, test := range map[string]struct {
		others  ct.Scene
		want    string
		actions []string
	}{
		"it is one of five on one image": {others: deployments(4, rt.Image), want: deletes + " held by incident"},
		"but not one of four":            {others: deployments(3, rt.Image), want: deletes, actions: []string{"delete Pod/db-0"}},
		"nor for another image":          {others: deployments(5, "other.example.com/etl:9"), want: deletes, actions: []string{"delete Pod/db-0"}},
	} {
		t.Run(name, func(t *testing.T) {
			rt.BySweepAndHint(t, "", rollout.With(test.others...), func(t *testing.T, env *rt.Env, reconcile func() *finding.Report) {
				findings := slices.DeleteFunc(reconcile().Findings, func(f finding.Finding) bool { return f.Name != "db-0" })
				assert.Equal(t, test.want, rt.Verdicts(findings))
				assert.Equal(t, test.actions, env.Actions())
			})
		})
	}
}
