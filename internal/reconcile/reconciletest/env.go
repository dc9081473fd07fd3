// Package reconciletest drives handlers.Pipeline over a fake cluster. A Row is a table test that
// lists every write; an Env serves the tests that need several steps. Scenes come from kubetest.
package reconciletest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/config"
	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/handlers"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/lease"
	"github.com/unstick/unstick/internal/policy"
)

// Env is a fake cluster and a policy. Each reconcile or sweep has a new pipeline, as after a restart.
type Env struct {
	*ct.Fake
	t        testing.TB
	Policy   atomic.Pointer[policy.Policy]
	Options  handlers.Options
	Listener CountingListener
}

// NewEnv puts a scene in a namespace that is labelled enforce, unless the scene has another.
func NewEnv(t testing.TB, policyFile string, given ct.Scene) *Env {
	env := &Env{Fake: ct.New(ct.Namespace(ct.Home, policy.Enforce)), t: t}
	env.SetTransform(registry.Kinds().Trim)
	env.Set(given...)
	env.SetPolicy(policyFile)
	env.Options = handlers.Options{Cluster: env.Fake, Policy: env.Policy.Load, Listener: &env.Listener}
	return env
}

// SetPolicy replaces the policy in force, as an edit of the ConfigMap would.
func (env *Env) SetPolicy(file string) {
	p, err := config.Parse("policy.yaml", []byte(file))
	require.NoError(env.t, err)
	env.Policy.Store(p)
}

// Pipeline returns a new pipeline over the cluster, as after a restart.
func (env *Env) Pipeline() *handlers.Pipeline { return handlers.New(env.Options) }

// Context returns the test's context, with a logger that prints nothing.
func (env *Env) Context() context.Context {
	return logging.WithLogger(env.t.Context(), zap.NewNop().Sugar())
}

// Sweep sweeps the home namespace.
func (env *Env) Sweep() *finding.Report { return env.Pipeline().Sweep(env.Context(), ct.Home) }

// Reconcile reconciles one object, as a hint about it would.
func (env *Env) Reconcile(obj kube.Object) *finding.Report {
	return env.Pipeline().Look(env.Context(), HintOf(obj))
}

// HintOf returns the hint that an event about an object gives.
func HintOf(obj kube.Object) events.Hint {
	kind := kube.KindOf(obj)
	return events.Hint{
		APIVersion: kind.GVK().GroupVersion().String(), Kind: kind.Name, Namespace: obj.GetNamespace(), Name: obj.GetName(),
		Bereaved: registry.Kinds().Wakes(kind, kube.OnPodDeleted) && !registry.Kinds().Wakes(kind, kube.OnWarning|kube.OnChange),
	}
}

// Changes describes every write but those of Events and of the cluster's Lease, which ClusterLeaseWrites counts.
func (env *Env) Changes() []string {
	return Describe(slices.DeleteFunc(env.Writes(), func(c ct.Call) bool { return c.Kind == kube.Events || isClusterLease(c) }))
}

// ClusterLeaseWrites counts the writes of the cluster's Lease.
func (env *Env) ClusterLeaseWrites() int {
	return len(slices.DeleteFunc(env.Writes(), func(c ct.Call) bool { return !isClusterLease(c) }))
}

func isClusterLease(c ct.Call) bool { return c.Kind == kube.Leases && c.Name == lease.ClusterName }

// Events describes the writes of Events.
func (env *Env) Events() []string {
	return Describe(slices.DeleteFunc(env.Writes(), func(c ct.Call) bool { return c.Kind != kube.Events }))
}

// JustBefore does something once, ahead of the first call whose description begins so.
func (env *Env) JustBefore(call string, do func()) {
	var done atomic.Bool
	env.Before(func(c ct.Call) error {
		if strings.HasPrefix(c.String(), call) && !done.Swap(true) {
			do()
		}
		return nil
	})
	env.t.Cleanup(func() { assert.True(env.t, done.Load(), "there was no call %q", call) })
}

// Refuse answers every call whose description begins so with an error.
func (env *Env) Refuse(call string, err error) {
	env.Before(func(c ct.Call) error {
		if strings.HasPrefix(c.String(), call) {
			return err
		}
		return nil
	})
}

// AdvanceRepeating lets time go by, at the end of which Kubernetes repeats the warnings that a scene has at its start.
func (env *Env) AdvanceRepeating(d time.Duration, repeated ct.Scene) {
	env.Advance(d)
	for _, obj := range repeated {
		if event, ok := obj.(*corev1.Event); ok && event.LastTimestamp.Time.Equal(ct.Start) {
			ct.Change(env.Fake, event, func(e *corev1.Event) { e.LastTimestamp, e.Count = metav1.NewTime(env.Now()), e.Count+1 })
		}
	}
}

// Answers of the API server, for Refuse.
var (
	ErrForbidden = apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no role allows it"))
	ErrServer    = apierrors.NewInternalError(errors.New("etcd is unavailable"))
)

// CountingListener counts the pipeline's calls of its listener.
type CountingListener struct{ Findings, Actions, Incidents, Sweeps atomic.Int32 }

// Found counts a finding.
func (l *CountingListener) Found(context.Context, *finding.Finding) { l.Findings.Add(1) }

// Acted counts an action.
func (l *CountingListener) Acted(context.Context, *finding.Finding, time.Time) { l.Actions.Add(1) }

// Incident counts an incident.
func (l *CountingListener) Incident(context.Context, *finding.Incident) { l.Incidents.Add(1) }

// Swept counts a sweep.
func (l *CountingListener) Swept(context.Context, *finding.Report) { l.Sweeps.Add(1) }

// Remedying returns a policy that opts in to the remedy of a cause.
func Remedying(cause string) string { return "causes: {" + cause + ": {action: remedy}}" }

// BudgetOf returns a policy with a budget of so many actions.
func BudgetOf(actions int) string { return fmt.Sprintf("guards: {budget: {actions: %d}}", actions) }
