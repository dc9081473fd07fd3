// Package explain puts together what explain shows around a finding: owners, Events and logs.
package explain

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// Find reads the object to explain. A file may leave out an owner and still hold what it owns.
func Find(ctx context.Context, scope *analyzer.Scope, key analyzer.Key) (kube.Object, error) {
	kind, name := key.Kind, key.Name
	obj, err := scope.Reader.Get(ctx, kind, key.Namespace, name)
	owned, owns := kind.Owns()
	if !errors.Is(err, kube.ErrOmitted) || !owns {
		return obj, err
	}
	children, _ := scope.Reader.List(ctx, owned, kube.Query{Namespace: scope.Namespace})
	for _, child := range children {
		if owner := kube.OwnerOf(child); owner != nil && owner.Kind == kind.Name && owner.Name == name {
			return facts.Placeholder(kind, scope.Namespace, name, owner.UID), nil
		}
	}
	return nil, err
}

// IsAbout reports whether a verdict is about an object, something that it owns, or something that waits for it.
func IsAbout(ctx context.Context, scope *analyzer.Scope, v *analyzer.Verdict, obj kube.Object) bool {
	is := func(owner facts.Owner) bool { return owner.UID == obj.GetUID() && owner.Name == obj.GetName() }
	if facts.RefOf(obj) == v.Subject.Ref() || slices.ContainsFunc(v.Subject.Owners, is) {
		return true
	}
	if slices.ContainsFunc(v.Subject.Related, func(related kube.Object) bool { return facts.RefOf(related) == facts.RefOf(obj) }) {
		return true
	}
	// A pile is its top-level owner's, and part of it may be this Job's.
	return v.Subject.FailedPods != nil && owners.NewSubject(ctx, scope, obj).Top().UID == v.Subject.Object.GetUID() &&
		slices.ContainsFunc(v.Diagnosis.FinishedPods, func(pod *corev1.Pod) bool {
			owner := kube.OwnerOf(pod)
			return owner != nil && owner.UID == obj.GetUID()
		})
}

// Build returns the explanation of an object and the verdicts that concern it. Logs is nil unless the cluster is running.
func Build(ctx context.Context, scope *analyzer.Scope, logs kube.LogReader, obj kube.Object, verdicts []*analyzer.Verdict) *finding.Explanation {
	var report finding.Report
	for _, v := range verdicts {
		report.Findings = append(report.Findings, v.Finding)
	}
	report.Sort()
	explanation := &finding.Explanation{Namespace: scope.Namespace, Object: facts.RefOf(obj), Findings: report.Findings}
	subject := owners.NewSubject(ctx, scope, obj)
	buildTree(ctx, scope, explanation, subject)
	if len(verdicts) > 0 {
		worst := verdicts[slices.IndexFunc(verdicts, func(v *analyzer.Verdict) bool { return v.Finding.ID() == explanation.Findings[0].ID() })]
		subject = worst.Subject
		explanation.Log = readLog(ctx, logs, worst)
	} else {
		explanation.Shortfall = shortfall(ctx, scope, obj)
	}
	if kind := kube.KindOf(obj); !kind.Builtin() || slices.Contains(scope.Report.Unchecked, kind.Resource) {
		explanation.Unchecked = scope.Report.Unchecked
	}
	explanation.Timeline = timeline(ctx, scope, subject)
	explanation.Time, explanation.Errors, explanation.Warnings = scope.Reader.Now(), scope.Report.Errors, scope.Report.Warnings
	return explanation
}

// timeline merges the Events of an object and of its owners.
func timeline(ctx context.Context, scope *analyzer.Scope, s *facts.Subject) []finding.TimelineEntry {
	const most = 15
	var entries []finding.TimelineEntry
	if created := s.Object.GetCreationTimestamp().UTC(); !created.IsZero() {
		entries = append(entries, finding.TimelineEntry{First: created, Last: created, Count: 1, Object: s.Ref(), Reason: "Created"})
	}
	for _, obj := range slices.Concat(slices.Collect(s.Chain()), s.Related) {
		if obj.GetNamespace() == "" {
			continue // A template has no Events, and those of an object outside namespaces are kept elsewhere.
		}
		own := &facts.Subject{Object: obj}
		own.ReadEvents(ctx, scope.Reader)
		for _, e := range own.Events {
			// An owner's routine Events are about all of its pods, and would drown this one's.
			if obj == s.Object || kube.KindOf(obj) == kube.Claims || e.Warning || e.Reason == "JobAlreadyActive" {
				entries = append(entries, finding.TimelineEntry{
					First: e.First.UTC(), Last: facts.Latest(e.First, e.Last).UTC(), Count: e.Count,
					Object: own.Ref(), Warning: e.Warning, Reason: e.Reason, Message: e.Message,
				})
			}
		}
	}
	slices.SortStableFunc(entries, func(a, b finding.TimelineEntry) int { return a.First.Compare(b.First) })
	if len(entries) > most {
		entries = slices.Delete(entries, 1, len(entries)-most+1)
	}
	return entries
}

// readLog returns the last lines of the container that a verdict is about, if that has ever run.
func readLog(ctx context.Context, logs kube.LogReader, v *analyzer.Verdict) *finding.Log {
	log, previous := &finding.Log{}, false
	if s := v.Subject; s.Pod != nil {
		container := s.Find(func(it *facts.Container) bool { return it.Name == v.Finding.Container && it.Started() })
		if container == nil {
			return nil
		}
		log.Pod, log.Container, previous = s.Pod.Name, container.Name, container.Running() && container.LastExit() != nil
	} else if exits := v.Finding.Exits; len(exits) > 0 {
		log.Pod, log.Container = exits[0].Pod, exits[0].Container
	} else {
		return nil
	}
	if logs == nil {
		log.Error = "logs are not in the input"
		return log
	}
	return ReadLog(ctx, logs, v.Finding.Namespace, log.Pod, log.Container, previous)
}

// ReadLog returns the last lines of a container's current or previous run.
func ReadLog(ctx context.Context, logs kube.LogReader, namespace, pod, container string, previous bool) *finding.Log {
	const lines = 10
	log := &finding.Log{Pod: pod, Container: container}
	tail, err := logs.Logs(ctx, namespace, pod, container, previous, lines)
	if err != nil {
		log.Error = err.Error()
	}
	for line := range strings.Lines(tail) {
		log.Lines = append(log.Lines, strings.TrimRight(line, "\r\n"))
	}
	return log
}
