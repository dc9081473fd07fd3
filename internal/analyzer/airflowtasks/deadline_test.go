package airflowtasks_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/airflow/airflowtest"
	"github.com/unstick/unstick/internal/finding"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/policy"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestAWriteToAirflowThatHasBegunOutlivesItsCaller(t *testing.T) {
	stuck := []airflow.Task{task("queued", time.Hour)}
	setUp := func(t *testing.T, server *airflowtest.Airflow) (*rt.Env, context.Context, context.CancelFunc) {
		env := rt.NewEnv(t, connected(server, policy.KubernetesExecutor, rt.Remedying("task-queued")), nil)
		ctx, cancel := context.WithCancel(env.Context())
		return env, ctx, cancel
	}
	eachVersion(t, "time runs out during the PATCH", stuck, func(t *testing.T, server *airflowtest.Airflow) {
		env, ctx, cancel := setUp(t, server)
		server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPatch {
				cancel()
			}
			return false
		})
		report := env.Pipeline().Sweep(ctx, ct.Home)
		require.Len(t, report.Findings, 1)
		assert.Equal(t, finding.Applied, report.Findings[0].Remedy.Status, report.Findings[0].Remedy.Reason)
		require.Equal(t, []airflow.TaskID{load}, failedTasks(server))
		assert.Contains(t, server.Writes()[0].Note, "task-queued")
		assert.Equal(t, []string{"create Event RemedyApplied on TaskInstance/sales.load"}, env.Events())
	})
	eachVersion(t, "but none begins once it has run out", stuck, func(t *testing.T, server *airflowtest.Airflow) {
		env, ctx, cancel := setUp(t, server)
		env.JustBefore("get Lease", cancel)
		env.Pipeline().Sweep(ctx, ct.Home)
		assert.Empty(t, env.Writes())
		assert.Empty(t, server.Writes())
		assert.Zero(t, env.Listener.Actions.Load())
	})
}

func TestAWriteThatAirflowDoesNotAnswerMayHaveBeenApplied(t *testing.T) {
	for name, test := range map[string]struct {
		answer  http.HandlerFunc
		timeout time.Duration
		unknown bool
	}{
		"it times out": {unknown: true, timeout: 2 * time.Second, answer: func(_ http.ResponseWriter, r *http.Request) {
			// A server notices that its client has left only once it has read the body.
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}},
		"the connection breaks": {unknown: true, timeout: time.Minute, answer: func(http.ResponseWriter, *http.Request) {
			panic(http.ErrAbortHandler)
		}},
		"but a refusal is an answer": {timeout: time.Minute, answer: func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusForbidden)
		}},
	} {
		eachVersion(t, name, []airflow.Task{task("queued", time.Hour)}, func(t *testing.T, server *airflowtest.Airflow) {
			t.Parallel()
			server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if r.Method != http.MethodPatch {
					return false
				}
				test.answer(w, r)
				return true
			})
			env := rt.NewEnv(t, connected(server, policy.KubernetesExecutor, rt.Remedying("task-queued")), nil)
			env.Policy.Load().Airflow[0].Timeout = policy.Duration(test.timeout)
			report := env.Sweep()
			require.Equal(t, "task-queued: fail-task failed", rt.Verdicts(report.Findings))
			reason := report.Findings[0].Remedy.Reason
			assert.Equal(t, test.unknown, strings.Contains(reason, "may have been applied"), reason)
		})
	}
}
