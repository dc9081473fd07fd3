// Package remediate holds the only clients that write: Kubernetes' and Airflow's.
// It decides nothing. A verdict comes here once it has passed the guards.
package remediate

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"golang.org/x/time/rate"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick/unstick/internal/airflow"
	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Remediator is safe for concurrent use.
type Remediator struct {
	client    kube.Client
	policy    func() *policy.Policy
	airflow   airflow.Pool
	deletions *rate.Limiter
}

// New returns the Remediator of a running cluster, or nil for a reader of files or of a replay.
func New(reader kube.Reader, inForce func() *policy.Policy) *Remediator {
	client, live := reader.(kube.Client)
	if !live {
		return nil
	}
	return &Remediator{client: client, policy: inForce, deletions: rate.NewLimiter(rate.Inf, deleters)}
}

// Remediate carries out a verdict's plan, with the logs that ReadLogs returned as evidence. Its writes
// belong together, so the caller must not cancel it, except for GarbageCollect, which may stop at any pod.
func (r *Remediator) Remediate(ctx context.Context, v *analyzer.Verdict, logs []LogTail) error {
	err := r.write(ctx, v, logs)
	if _, unanswered := errors.AsType[*url.Error](err); unanswered || errors.Is(err, airflow.ErrNoAnswer) {
		return fmt.Errorf("no answer came, so it may have been applied all the same: %w", err)
	}
	if v.Plan.GarbageCollect && ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return ErrNothingDone // The request was never sent, and the next sweep sends it.
	}
	return err
}

// ErrStopped means that the stop switch was thrown before a write.
var ErrStopped = errors.New("the policy's maxMode is no longer enforce")

// allowed is asked before each write to a workload.
func (r *Remediator) allowed() error {
	if r.policy().MaxMode != policy.Enforce {
		return ErrStopped
	}
	return nil
}

func (r *Remediator) patch(ctx context.Context, obj kube.Object, subresource string, patch kube.Patch) (kube.Object, error) {
	if err := r.allowed(); err != nil {
		return nil, err
	}
	return r.client.Patch(ctx, obj, subresource, patch)
}

func (r *Remediator) delete(ctx context.Context, obj kube.Object) error {
	if err := r.allowed(); err != nil {
		return err
	}
	return r.client.Delete(ctx, obj)
}

// IsConflict reports whether a write was refused because its object is not the one that was evaluated.
func IsConflict(err error) bool {
	// A stale resourceVersion gives Conflict, but a wrong UID gives Invalid.
	replaced := apierrors.IsInvalid(err) && strings.Contains(err.Error(), "metadata.uid")
	return replaced || apierrors.IsConflict(err) || apierrors.IsNotFound(err) || errors.Is(err, airflow.ErrChanged)
}

// CreateEvent writes an Event.
func (r *Remediator) CreateEvent(ctx context.Context, event *corev1.Event) error {
	return r.client.Create(ctx, event)
}

// PutLease implements lease.Writer.
func (r *Remediator) PutLease(ctx context.Context, lease *coordinationv1.Lease) error {
	return r.client.Put(ctx, lease)
}

// Logs returns the reader of containers' logs.
func (r *Remediator) Logs() kube.LogReader { return r.client }

// Airflow returns the reader of a namespace's Airflow, or nil if the policy has no connection for it.
func (r *Remediator) Airflow(p *policy.Policy, namespace string) airflow.Reader {
	if client := r.airflow.For(p, namespace); client != nil {
		return client
	}
	return nil
}
