package functions

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
)

const (
	// These keep 8,000 waiting runs from becoming 8,000 reconciles. The rest are left to their events and to sweeps.
	timersPerWorkload, maxTimers = 3, 1024
	// clockSlack covers the API server's clock, which is known only to the second.
	clockSlack = time.Second
)

// timers records the requeues that were asked for, as the work queue neither counts nor bounds them.
type timers struct {
	mu    sync.Mutex
	byKey map[events.Hint]timer
}

type timer struct {
	at       time.Time
	workload workload
}

type workload struct{ namespace, name string }

// requeueWaiting has the waiting findings of a report reconciled again when their graces end, the earliest first.
func (l *live) requeueWaiting(origin events.Hint, report *finding.Report) {
	var waiting []*finding.Finding
	for i := range report.Findings {
		// Only a sweep finds a pile of Failed pods.
		if f := &report.Findings[i]; f.State == finding.Waiting && f.Pods == 0 {
			waiting = append(waiting, f)
		}
	}
	if origin.Sweep {
		waiting = append(waiting, unconfirmed(report)...)
	}
	if len(waiting) == 0 {
		return
	}
	slices.SortStableFunc(waiting, func(a, b *finding.Finding) int { return a.Due.Compare(b.Due) })

	l.timers.mu.Lock()
	defer l.timers.mu.Unlock()
	now, set := time.Now(), l.timers.byKey
	maps.DeleteFunc(set, func(_ events.Hint, t timer) bool { return now.Sub(t.at) >= reconcileInterval })
	counts := map[workload]int{}
	for _, t := range set {
		counts[t.workload]++
	}
	for _, f := range waiting {
		key := keyOf(f, origin)
		next := timer{now.Add(f.Due.Sub(l.server.Now()) + clockSlack), workload{f.Namespace, f.Workload}}
		switch last, known := set[key]; {
		case key.Sweep:
			continue
		case !known && (counts[next.workload] >= timersPerWorkload || len(set) >= maxTimers):
			continue
		case !known:
			counts[next.workload]++
		case last.at.After(now) && last.at.Before(next.at):
			next.at = last.at // The work queue keeps the earlier of two.
		case !last.at.After(now) && next.at.Sub(last.at) < reconcileInterval:
			next.at = last.at.Add(reconcileInterval) // A grace whose end keeps moving must not make a busy loop.
		}
		set[key] = next
		l.reconciles.keys.AddAfter(key, next.at.Sub(now))
	}
}

// keyOf returns the key that leads to a finding: its own object's, or else the one that found it.
func keyOf(f *finding.Finding, origin events.Hint) events.Hint {
	for _, kind := range registry.Kinds().Watched("") {
		if kind.Name == f.Kind {
			return events.Hint{APIVersion: kind.GVK().GroupVersion().String(), Kind: f.Kind, Namespace: f.Namespace, Name: f.Name}
		}
	}
	return origin
}
