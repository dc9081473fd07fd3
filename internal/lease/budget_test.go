package lease_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	coordinationv1 "k8s.io/api/coordination/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestAShorterWindowRemovesNoReservationOfALongerOne(t *testing.T) {
	const function, laptop = "guards: {budget: {actions: 2, window: 1h}}", ""
	given := rt.StuckJobs(3)
	firstFormat := &coordinationv1.Lease{ObjectMeta: ct.Meta("Lease", "unstick-budget", time.Hour)}
	firstFormat.Annotations["unstick/reservations"] = fmt.Sprintf(`[{"uid":"another","at":%q}]`, ct.Start.Format(time.RFC3339))
	for name, first := range map[string]func(*rt.Env){
		"it says how long it lasts": func(env *rt.Env) { env.Reconcile(ct.Pod("job-00-1", 0)) },
		"it does not":               func(env *rt.Env) { env.Set(firstFormat) },
	} {
		t.Run(name, func(t *testing.T) {
			env := rt.NewEnv(t, function, given)
			first(env)
			env.AdvanceRepeating(20*time.Minute, given)
			env.SetPolicy(laptop)
			assert.Equal(t, "volume-source-missing: fail-job", rt.Verdicts(env.Reconcile(ct.Pod("job-01-1", 0)).Findings))
			env.SetPolicy(function)
			assert.Equal(t, "volume-source-missing: fail-job held by budget", rt.Verdicts(env.Reconcile(ct.Pod("job-02-1", 0)).Findings))
		})
	}
}
