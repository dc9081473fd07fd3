package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/remediate"
)

const (
	// mostConflicts bounds how often an object is evaluated again because it changed under the write.
	mostConflicts = 2
	// remedyTimeout bounds the requests of one remedy together.
	remedyTimeout = 25 * time.Second
)

type request struct {
	key analyzer.Key
	// previous is the verdict to decide again: one from a sweep's lists, or one whose write met a conflict.
	previous  *analyzer.Verdict
	conflicts int
}

// reconcile evaluates a key from live reads, and carries out the first remedy that passes the guards.
// It returns the verdicts as they then stand.
func (r *run) reconcile(ctx context.Context, req request) []*analyzer.Verdict {
	reader := kube.NewCache(r.Cluster)
	if req.previous == nil && !r.exists(ctx, reader, req.key) {
		return nil
	}
	r.setMode(r.readMode(ctx, r.scope.Namespace))
	r.scope.RecordError(r.mode.Err)
	if req.previous == nil && r.mode.Mode == policy.Off {
		return nil
	}

	verdicts := r.evaluate(ctx, reader, req)
	i := slices.IndexFunc(verdicts, (*analyzer.Verdict).Planned)
	if i < 0 || r.DryRun || ctx.Err() != nil {
		return verdicts
	}
	v := verdicts[i]

	if err := r.reserve(ctx, v); err != nil {
		if ctx.Err() == nil {
			guard.HoldUnreserved(&v.Finding.Remedy, err)
		}
		r.release(ctx, v.Plan, v)
		return verdicts
	}
	// From here the remedy is finished even if the caller's time ends, so that its result is always known.
	remedyCtx := ctx
	if !v.Plan.GarbageCollect {
		var cancel context.CancelFunc
		remedyCtx, cancel = context.WithTimeout(context.WithoutCancel(ctx), remedyTimeout)
		defer cancel()
	}
	logs := r.remediator.ReadLogs(remedyCtx, v)

	reserved := v.Plan
	v = r.evaluateBeforeWrite(remedyCtx, reader, v)
	if v == nil || !v.Planned() {
		r.release(ctx, reserved, v)
	}
	if v == nil {
		return slices.Delete(verdicts, i, i+1)
	}
	verdicts[i] = v
	if !v.Planned() {
		return verdicts
	}

	err := r.remediator.Remediate(remedyCtx, v, logs)
	if remediate.IsConflict(err) && req.conflicts < mostConflicts {
		again := r.reconcile(ctx, request{key: v.Key, previous: v, conflicts: req.conflicts + 1})
		return slices.Replace(verdicts, i, i+1, again...)
	}
	if errors.Is(err, remediate.ErrStopped) {
		guard.HoldStopped(&v.Finding.Remedy, err)
		return verdicts
	}
	if errors.Is(err, remediate.ErrNothingDone) {
		return verdicts
	}
	v.Finding.Remedy.Status = finding.Applied
	if err != nil {
		v.Finding.Remedy.Status, v.Finding.Remedy.Reason = finding.Failed, err.Error()
	}
	r.recorder.Action(ctx, v)
	return verdicts
}

// exists spares the other reads for an event about an object that has gone.
func (r *run) exists(ctx context.Context, reader kube.Reader, key analyzer.Key) bool {
	_, err := reader.Get(ctx, key.Kind, key.Namespace, key.Name)
	// An integration whose role is not bound is not in use. A sweep says so if the policy needs it.
	if key.Kind.Builtin() || !apierrors.IsForbidden(err) {
		r.scope.RecordError(err)
	}
	return err == nil
}
