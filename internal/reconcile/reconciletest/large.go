package reconciletest

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/wellknown"
)

// PingTime is the time that Ping has. The cluster's clock tells a sweep how much of it has gone.
const PingTime = 10 * time.Minute

// Ping sweeps the home namespace as the function does, with a deadline.
func (env *Env) Ping() *finding.Report {
	ctx, cancel := context.WithTimeout(env.Context(), PingTime)
	defer cancel()
	return env.Pipeline().Sweep(ctx, ct.Home)
}

// checkLarge fails a row that comes out otherwise in a namespace of many pages, whose healthy pods a sweep does not hold.
func (r Row) checkLarge(t *testing.T) {
	large := func() *Env {
		env := NewEnv(t, r.Policy, r.Given.With(Working("0-first")...).With(Working("0-second")...))
		env.SetPageSize(1)
		return env
	}
	small, paged, resumed := large(), large(), large()
	small.SetPageSize(0)
	want, got := small.Ping(), paged.Ping()
	require.Equal(t, want, got, "a query for pods says Troubled, and needs others")
	require.ElementsMatch(t, small.Changes(), paged.Changes())

	// The last of several sweeps may be unable to tell, and must not do more.
	resumed.setCursorAtEnd(r.Given)
	if got = resumed.Ping(); len(got.Errors)+len(got.Unchecked) > 0 {
		assert.Subset(t, small.Actions(), resumed.Actions())
		return
	}
	assert.Equal(t, Verdicts(want.Findings), Verdicts(got.Findings), "after a cursor")
	assert.ElementsMatch(t, small.Actions(), resumed.Actions(), "after a cursor")
}

// setCursorAtEnd leaves the cursor of sweeps that have just listed all pods.
func (env *Env) setCursorAtEnd(given ct.Scene) {
	cursor := lease.Cursor{Began: env.Now()}
	for _, obj := range given {
		if kube.KindOf(obj) == kube.Pods {
			cursor.Troubled = append(cursor.Troubled, obj.GetName())
		}
	}
	stored, err := json.Marshal(map[string]lease.Cursor{ct.Home: cursor})
	require.NoError(env.t, err)
	own := &coordinationv1.Lease{ObjectMeta: ct.Meta(kube.Leases.Name, lease.NamespaceName, time.Hour)}
	if given := ct.Stored(env.Fake, own); given != nil {
		own = given
	}
	metav1.SetMetaDataAnnotation(&own.ObjectMeta, wellknown.Cursors, string(stored))
	env.Set(own)
}
