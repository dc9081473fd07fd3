package wait

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// target is a workload and what a wait has seen of it.
type target struct {
	Workload
	// object is its last known version, also once it has gone.
	object  kube.Object
	status  status
	members members
	// troubles are sorted, the worst first. lastCause outlasts the pod that had it.
	troubles  []trouble
	lastCause string
	// progressed is when one of its pods was last seen starting, working or ending.
	progressed time.Time
	crashes    map[types.UID]time.Time
	exit       *lastExit
	logRead    time.Time
	// missed is when it was first found to have gone.
	missed time.Time
}

func (t *target) unfinished() bool { return t.status.outcome == finding.WaitUnfinished }

var (
	deleted = status{finding.WaitFailed, "it was deleted before it was done"}
	// failedByCause gets its words from the cause.
	failedByCause = status{outcome: finding.WaitFailed}
)

// find reads a workload for the first time.
func (w *waiter) find(ctx context.Context, workload Workload) *target {
	t := &target{Workload: workload, crashes: map[types.UID]time.Time{}}
	obj, err := w.cache.Get(ctx, t.Kind, t.Namespace, t.Name)
	switch absent := errors.Is(err, kube.ErrAbsent); {
	case absent && t.Hook:
		t.status = status{finding.WaitSkipped, "skipped: a hook that does not exist now"}
	case absent && t.Kind == kube.Jobs:
		t.status = status{finding.WaitError, "it does not exist; check the name and the namespace, " +
			"and that ttlSecondsAfterFinished does not remove it before the wait begins"}
	case absent:
		t.status = status{finding.WaitError, "it does not exist; check the name and the namespace, and that it has been applied"}
	case err != nil:
		t.status = status{finding.WaitError, err.Error()}
	default:
		t.object, t.status = obj, statusOf(obj)
	}
	return t
}

// observe takes in a version of the workload. One that is done stays so, unless its spec changes again.
func (t *target) observe(obj kube.Object) {
	if obj.GetGeneration() < t.object.GetGeneration() {
		return
	}
	changed := obj.GetGeneration() > t.object.GetGeneration() && obj.GetDeletionTimestamp() == nil
	if t.unfinished() || t.status.outcome == finding.WaitDone && changed {
		t.object, t.status = obj, statusOf(obj)
	}
}

// reread brings a workload up to date from the cache.
func (w *waiter) reread(ctx context.Context, t *target) {
	if t.object == nil {
		return
	}
	obj, err := w.cache.Get(ctx, t.Kind, t.Namespace, t.Name)
	exists := err == nil && obj.GetUID() == t.object.GetUID()
	if exists {
		t.observe(obj)
	}
	switch {
	case !t.unfinished():
	case kube.Unreadable(err):
		t.status = status{finding.WaitError, err.Error()}
	case exists && obj.GetDeletionTimestamp() != nil:
		t.status = deleted
	case exists:
	case w.completed(ctx, t):
		t.status = complete
	case t.missed.IsZero():
		t.missed = time.Now()
	case time.Since(t.missed) >= watchLag:
		t.status = deleted
	}
}

// completed reports whether a Job that was removed while its watch was down had completed.
func (w *waiter) completed(ctx context.Context, t *target) bool {
	if t.Kind != kube.Jobs {
		return false
	}
	// Without its Events the Job counts as deleted.
	events, _ := kube.List[*corev1.Event](ctx, w.cache, kube.Events, kube.Query{Namespace: t.Namespace, About: t.object.GetUID()})
	return slices.ContainsFunc(events, func(e *corev1.Event) bool { return e.Reason == "Completed" })
}
