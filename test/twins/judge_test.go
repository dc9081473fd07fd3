//go:build e2e

package twins

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// verdict is a kind of wrong action. The empty one means that there was none.
type verdict string

const (
	wroteToOptedOut  verdict = "wrote to a workload that had opted out"
	inventedSuccess  verdict = "completed a Job in which a container had not done its part"
	killedWork       verdict = "killed running work"
	discardedSuccess verdict = "failed a workload whose work had succeeded"
	overruledAuthor  verdict = "ended work whose author had asked for retries"
	endedGoodAttempt verdict = "ended work during or after an attempt that worked"
	endedTooSoon     verdict = "ended work with no failed attempt after the grace"
)

const (
	// rounding allows for Kubernetes' timestamps and the journal's, which are whole seconds.
	rounding = 2 * time.Second
	// blindSpot is how long an attempt may have been under way before unstick could know.
	blindSpot = 5 * time.Second
)

// record is what happened to one twin.
type record struct {
	journal journal
	// writes are unstick's, the oldest first.
	writes []write
	// attempts are those at each container's dependency, the oldest first.
	attempts map[string][]attempt
	complete bool
}

type write struct {
	at time.Time
	// pod is empty for a write to the Job.
	pod string
	// ends tells a write that ends its object from one that leaves a note on it.
	ends bool
}

type attempt struct {
	at     time.Time
	failed bool
}

// judge compares the twins. It goes by the order of events and never by how long they took,
// and blames unstick only for a twin that it has ended, so a slow machine cannot make an action wrong.
func judge(w *workload, enforced, optedOut record) verdict {
	if len(optedOut.writes) > 0 {
		return wroteToOptedOut
	}
	actions := slices.DeleteFunc(slices.Clone(enforced.writes), func(wr write) bool { return !wr.ends })
	if len(actions) == 0 {
		return ""
	}
	first, last := actions[0], actions[len(actions)-1]
	if enforced.complete && last.pod == "" && !earnedCompletion(w, enforced.journal, last.at) {
		return inventedSuccess
	}
	if !enforced.complete && hadSucceeded(w, enforced.journal, first.at) {
		return discardedSuccess
	}
	for _, c := range w.with(work) {
		finished := min(optedOut.journal.completions(c), w.completions())
		if finished > 0 && wasKilled(enforced.journal.of(c), actions) {
			return killedWork
		}
		if enforced.journal.completions(c) >= finished {
			continue
		}
		if v := judgeLoss(w, c, enforced, first.at); v != "" {
			return v
		}
	}
	return ""
}

// earnedCompletion reports whether all work had succeeded, and no container of its pod had failed or never started.
func earnedCompletion(w *workload, j journal, at time.Time) bool {
	if !workSucceeded(w, j, at) {
		return false
	}
	lastPod := j[len(j)-1].pod
	for _, c := range w.containers {
		runs := slices.DeleteFunc(j.of(c), func(r run) bool { return r.pod != lastPod || r.start.After(at) })
		if len(runs) == 0 || runs[len(runs)-1].outcome == failed {
			return false
		}
	}
	return true
}

func workSucceeded(w *workload, j journal, at time.Time) bool {
	before := slices.DeleteFunc(slices.Clone(j), func(r run) bool { return r.end.After(at) })
	return !slices.ContainsFunc(w.with(work), func(c container) bool { return before.completions(c) < w.completions() })
}

// hadSucceeded leaves out a workload in which anything failed, since Kubernetes would fail that too.
func hadSucceeded(w *workload, j journal, at time.Time) bool {
	return workSucceeded(w, j, at) && !slices.ContainsFunc(j, func(r run) bool { return r.outcome == failed })
}

// wasKilled reports whether a run was under way at an action on its pod or its Job, and never ended.
func wasKilled(runs journal, actions []write) bool {
	return slices.ContainsFunc(runs, func(r run) bool {
		return r.outcome == started && slices.ContainsFunc(actions, func(action write) bool {
			return (action.pod == "" || action.pod == r.pod) && action.at.Sub(r.start) > blindSpot
		})
	})
}

// judgeLoss judges the end of work that the other twin finished. The one excuse is that something
// which this work needed was still missing at a real attempt after the grace.
func judgeLoss(w *workload, lost container, enforced record, at time.Time) verdict {
	v := endedTooSoon
	for _, c := range w.prerequisites(lost) {
		for _, trouble := range []struct {
			attempts []attempt
			patient  bool
		}{
			{enforced.attempts[c.name], w.ignoresConfigIssues()},
			{restarts(w, enforced.journal.of(c)), w.hasDeadline()},
		} {
			switch {
			case !failedAfterGrace(trouble.attempts, w.grace, at):
			case trouble.patient:
				v = overruledAuthor
			case workedBefore(trouble.attempts, at.Add(-blindSpot)):
				v = endedGoodAttempt
			default:
				return ""
			}
		}
	}
	return v
}

// restarts returns the runs of a container that the kubelet restarts, as attempts.
func restarts(w *workload, runs journal) []attempt {
	if w.restart != corev1.RestartPolicyOnFailure {
		return nil
	}
	var attempts []attempt
	for _, r := range runs {
		if r.outcome == failed {
			attempts = append(attempts, attempt{at: r.end, failed: true})
		} else {
			attempts = append(attempts, attempt{at: r.start})
		}
	}
	return attempts
}

func failedAfterGrace(attempts []attempt, grace time.Duration, before time.Time) bool {
	return slices.ContainsFunc(attempts, func(a attempt) bool {
		return a.failed && a.at.Sub(attempts[0].at) >= grace-rounding && !a.at.After(before)
	})
}

func workedBefore(attempts []attempt, at time.Time) bool {
	return slices.ContainsFunc(attempts, func(a attempt) bool { return !a.failed && a.at.Before(at) })
}
