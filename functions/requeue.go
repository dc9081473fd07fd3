package functions

import (
	"slices"
	"time"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

const (
	// These keep 8,000 waiting runs from becoming 8,000 reconciles. The rest are left to their events and to sweeps.
	timersPerWorkload, maxTimers = 3, 1024
	// clockSlack covers the API server's clock, which is known only to the second.
	clockSlack = time.Second
	// maxRetries is how often a reconcile that fails is tried again, with an exponential back-off.
	maxRetries = 3
	// warningRepeatInterval is the longest that Kubernetes takes to repeat a warning.
	warningRepeatInterval = 5 * time.Minute

	reconcileGivenUp = "A reconcile failed, and is left to the next hint or sweep"
)

// retry requeues a reconcile that failed, up to maxRetries times.
func (l *live) retry(key events.Hint, why string) {
	log := l.log.With(keyFields(key)...).With("error", text.Line(why))
	l.timers.mu.Lock()
	defer l.timers.mu.Unlock()
	now := time.Now()
	l.timers.forgetFired(now)
	if l.timers.failures.NumRequeues(key) >= maxRetries || len(l.timers.byKey) >= maxTimers {
		l.timers.failures.Forget(key)
		log.Warn(reconcileGivenUp)
		return
	}
	delay := l.timers.failures.When(key)
	l.timers.byKey[key] = timer{at: now.Add(delay), workload: l.timers.byKey[key].workload, urgent: true}
	l.reconciles.keys.AddAfter(key, delay)
	log.Warn("A reconcile failed, and will be tried again")
}

// requeueFindings requeues the waiting findings of a report for when their graces end, the earliest first.
// The remedies that a sweep had no time for are due at once, and the workers take several at a time.
func (l *live) requeueFindings(origin events.Hint, report *finding.Report) {
	var waiting []*finding.Finding
	for i := range report.Findings {
		// Only a sweep finds a pile of Failed pods.
		if f := &report.Findings[i]; f.Pods == 0 && (f.State == finding.Waiting || report.Unfinished && undecided(f)) {
			waiting = append(waiting, f)
		}
	}
	waiting = append(waiting, l.heldToRecheck(origin, report)...)
	if len(waiting) == 0 {
		return
	}
	slices.SortStableFunc(waiting, func(a, b *finding.Finding) int { return a.Due.Compare(b.Due) })

	l.timers.mu.Lock()
	defer l.timers.mu.Unlock()
	now, set := time.Now(), l.timers.byKey
	l.timers.forgetFired(now)
	counts := map[workload]int{}
	for _, t := range set {
		counts[t.workload]++
	}
	for _, f := range waiting {
		key := keyOf(f, origin)
		remedyComing := f.Remedy.Next != "" || recheckAfter[f.Remedy.Guard] > 0 || undecided(f)
		next := timer{
			at:       now.Add(max(f.Due.Sub(l.server.Now()), 0) + clockSlack),
			workload: workload{f.Namespace, f.Workload},
			urgent:   remedyComing && finding.Enforced(report, f.Namespace),
		}
		switch last, known := set[key]; {
		case key.Sweep:
			continue
		case !known && (counts[next.workload] >= timersPerWorkload || len(set) >= maxTimers):
			l.timers.watchInstead(next, now)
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

// undecided reports whether a remedy was neither tried, nor held for a reason that is known.
func undecided(f *finding.Finding) bool {
	return f.Remedy.Status == finding.Planned || f.Remedy.Guard == finding.GuardUnknown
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
