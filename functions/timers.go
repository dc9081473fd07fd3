package functions

import (
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"

	"github.com/unstick/unstick/events"
)

// timers records the requeues that were asked for, as the work queue neither counts nor bounds them.
type timers struct {
	mu    sync.Mutex
	byKey map[events.Hint]timer
	// watchUntil says how long to watch the Events of each namespace in which a coming remedy got no timer.
	watchUntil map[string]time.Time

	failures workqueue.TypedRateLimiter[events.Hint]
}

func newTimers() *timers {
	return &timers{
		byKey:      map[events.Hint]timer{},
		watchUntil: map[string]time.Time{},
		failures:   workqueue.NewTypedItemExponentialFailureRateLimiter[events.Hint](reconcileInterval, time.Minute),
	}
}

type timer struct {
	at       time.Time
	workload workload
	// urgent means that a remedy may come late if the timer is lost.
	urgent bool
}

type workload struct{ namespace, name string }

// urgentWithin returns the namespaces that have an urgent timer which will fire soon, or a remedy that got none.
func (t *timers) urgentWithin(span time.Duration) sets.Set[string] {
	t.mu.Lock()
	defer t.mu.Unlock()
	namespaces := sets.New[string]()
	for key, timer := range t.byKey {
		// One that has just fired may not have reached the queue yet.
		if left := time.Until(timer.at); timer.urgent && left > -time.Second && left <= span {
			namespaces.Insert(key.Namespace)
		}
	}
	for namespace, until := range t.watchUntil {
		if time.Now().Before(until) {
			namespaces.Insert(namespace)
		}
	}
	return namespaces
}

// watchInstead is for a timer beyond the limits. It keeps the namespace's Events watched until
// Kubernetes has repeated its warning after the due time, which causes the reconcile instead.
func (t *timers) watchInstead(refused timer, now time.Time) {
	namespace, until := refused.workload.namespace, refused.at.Add(warningRepeatInterval)
	if refused.urgent && refused.at.Sub(now) <= keepaliveHorizon && until.After(t.watchUntil[namespace]) {
		t.watchUntil[namespace] = until
	}
}

func (t *timers) forgetFired(now time.Time) {
	maps.DeleteFunc(t.byKey, func(_ events.Hint, fired timer) bool { return now.Sub(fired.at) >= reconcileInterval })
	maps.DeleteFunc(t.watchUntil, func(_ string, until time.Time) bool { return until.Before(now) })
}
