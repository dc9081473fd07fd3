package reconcile

import (
	"cmp"
	"context"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
	"github.com/unstick/unstick/internal/incident"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/record"
)

// A verdict holds its pod, the owners and the Events, which is ten times the size of its finding. So a sweep with more
// than mostPodVerdicts keeps a podSummary of each, counts outages from those, and then evaluates each pod again from
// the same lists. Of that second round it keeps all findings, and the verdicts that it has time to do something about.
const (
	mostPodVerdicts = mostToRemedy + mostToRecord + mostToTrack
	// These are for verdicts that call for an action, for an Event, and at most for a change to an episode.
	mostToRemedy, mostToRecord, mostToTrack = 300, 500, 200
)

// podSummary is enough of a verdict on a pod to count outages, and to come to the same verdict again.
type podSummary struct {
	incident.Member
	by              analyzer.Analyzer
	at              time.Time
	stuck, blocking bool
	// inIncident is what it fails on, if that is an outage.
	inIncident string
}

func summaryOf(by analyzer.Analyzer, v *analyzer.Verdict) *podSummary {
	return &podSummary{
		Member: incident.MemberOf(v.Subject, v.Diagnosis), by: by, at: v.Subject.Now,
		stuck: v.Finding.State == finding.Stuck, blocking: v.Finding.BlockedRuns > 0,
	}
}

// stoppedClock keeps a grace from ending between the count of outages and the second evaluation.
type stoppedClock struct {
	kube.Reader
	at time.Time
}

// Now implements kube.Reader.
func (c *stoppedClock) Now() time.Time { return c.at }

// expandSummaries turns each summary into a verdict or a finding. It begins with another workload each time,
// so that none starves.
func (ns *scannedNamespace) expandSummaries(ctx context.Context) {
	workloads, clock := byWorkload(ns.summaries), &stoppedClock{Reader: ns.scope.Reader}
	ns.scope.Report.Findings = slices.Grow(ns.scope.Report.Findings, len(ns.summaries)+len(ns.verdicts))
	ns.scope.Reader, ns.summaries, ns.abridged = clock, nil, map[string]bool{}
	room := verdictRoom{
		toRemedy: mostToRemedy, toRecord: mostToRecord, toTrack: mostToTrack,
		remediesEach: max(mostToRemedy/len(workloads), record.FindingsPerWorkload),
	}
	for i, pods := range workloads {
		workloads[i], room.remedies, room.stuck = nil, 0, map[finding.Cause]int{}
		for _, pod := range pods {
			clock.at = pod.at
			key := analyzer.Key{Kind: kube.Pods, Namespace: pod.Namespace, Name: pod.Object.Name}
			ns.scope.WithRecover(ctx, key, func() {
				verdicts, err := pod.by.Evaluate(ctx, ns.scope, key)
				ns.scope.RecordError(err)
				for _, v := range verdicts {
					v.Finding.Incident = pod.inIncident
					ns.keep(ctx, v, &room)
				}
			})
			forgetSiblings(ns.scope)
		}
	}
}

func (ns *scannedNamespace) keep(ctx context.Context, v *analyzer.Verdict, room *verdictRoom) {
	if !selected(ns.Selector, v) {
		return
	}
	guard.Apply(ctx, ns.run, v)
	if !ns.DryRun && room.take(v) {
		ns.verdicts = append(ns.verdicts, v)
		return
	}
	report := &ns.scope.Report
	report.Findings, ns.abridged[v.Finding.Workload] = append(report.Findings, v.Finding), true
	report.Unfinished = report.Unfinished || v.Planned() && !ns.DryRun
}

// verdictRoom counts the verdicts that may still be kept.
type verdictRoom struct {
	toRemedy, toRecord, toTrack int
	remediesEach                int
	// These count what the present workload has had.
	remedies int
	stuck    map[finding.Cause]int
}

func (r *verdictRoom) take(v *analyzer.Verdict) bool {
	if v.Finding.State != finding.Stuck {
		return false
	}
	r.stuck[v.Finding.Cause]++
	switch {
	case v.Planned() && r.toRemedy > 0 && r.remedies < r.remediesEach:
		r.toRemedy--
		r.remedies++
	case r.stuck[v.Finding.Cause] > record.FindingsPerWorkload:
		return false
	case record.IsUnrecorded(v) && r.toRecord > 0:
		r.toRecord--
	case r.toTrack > 0:
		r.toTrack--
	default:
		return false
	}
	return true
}

// byWorkload puts the workloads that block a CronJob first, and the oldest first within each.
func byWorkload(summaries []*podSummary) [][]*podSummary {
	slices.SortFunc(summaries, func(a, b *podSummary) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Object.Name, b.Object.Name))
	})
	grouped := map[string][]*podSummary{}
	for _, pod := range summaries {
		grouped[pod.Workload] = append(grouped[pod.Workload], pod)
	}
	var blocking, others [][]*podSummary
	// The lists are read fastest in the order of their names.
	names := slices.Sorted(maps.Keys(grouped))
	first := rand.IntN(len(names))
	for _, name := range slices.Concat(names[first:], names[:first]) {
		pods := grouped[name]
		if slices.ContainsFunc(pods, func(pod *podSummary) bool { return pod.blocking }) {
			blocking = append(blocking, pods)
		} else {
			others = append(others, pods)
		}
	}
	return append(blocking, others...)
}

// forgetSiblings keeps a scan from holding the pods of every Job that it has come past.
func forgetSiblings(scope *analyzer.Scope) {
	const mostOwners = 256
	if len(scope.Siblings) > mostOwners {
		clear(scope.Siblings)
	}
}
