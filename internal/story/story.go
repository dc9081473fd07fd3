// Package story puts together what explain shows around a finding: owners, Events and logs.
package story

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
)

// Find reads the object of a story. A file may leave out an owner and still hold what it owns.
func Find(ctx context.Context, in *judge.Scope, kind kube.Kind, name string) (kube.Object, error) {
	obj, err := in.Reader.Get(ctx, kind, in.Namespace, name)
	if !errors.Is(err, kube.ErrOmitted) || childKind[kind] == (kube.Kind{}) {
		return obj, err
	}
	children, _ := judge.List[kube.Object](ctx, in, childKind[kind])
	for _, child := range children {
		if owner := kube.OwnerOf(child); owner != nil && owner.Kind == kind.Name && owner.Name == name {
			standIn := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: in.Namespace, Name: name, UID: owner.UID}}
			standIn.SetGroupVersionKind(kind.GVK())
			return standIn, nil
		}
	}
	return nil, err
}

// Concerns reports whether a case is about an object or something that it owns.
func Concerns(ctx context.Context, in *judge.Scope, c *judge.Case, obj kube.Object) bool {
	is := func(owner facts.Owner) bool { return owner.UID == obj.GetUID() && owner.Name == obj.GetName() }
	if facts.RefOf(obj) == c.Subject.Ref() || slices.ContainsFunc(c.Subject.Owners, is) {
		return true
	}
	// A pile is its top-level owner's, and part of it may be this Job's.
	return c.Subject.Failed != nil && in.Subject(ctx, obj).Top().UID == c.Subject.Object.GetUID() &&
		slices.ContainsFunc(c.Diagnosis.Spent, func(pod *corev1.Pod) bool {
			owner := kube.OwnerOf(pod)
			return owner != nil && owner.UID == obj.GetUID()
		})
}

// Tell returns the story of an object and the cases that concern it.
func Tell(ctx context.Context, in *judge.Scope, obj kube.Object, cases []*judge.Case) *finding.Explanation {
	var report finding.Report
	for _, c := range cases {
		report.Findings = append(report.Findings, c.Finding)
	}
	report.Sort()
	story := &finding.Explanation{Namespace: in.Namespace, Object: facts.RefOf(obj), Findings: report.Findings}
	subject := in.Subject(ctx, obj)
	growTree(ctx, in, story, subject)
	if len(cases) > 0 {
		worst := cases[slices.IndexFunc(cases, func(c *judge.Case) bool { return c.Finding.ID() == story.Findings[0].ID() })]
		subject = worst.Subject
		story.Log = readLog(ctx, in, worst)
	}
	story.Timeline = timeline(ctx, in, subject)
	story.Time, story.Errors, story.Warnings = in.Reader.Now(), in.Report.Errors, in.Report.Warnings
	return story
}

// timeline merges the Events of an object and of its owners.
func timeline(ctx context.Context, in *judge.Scope, s *facts.Subject) []finding.TimelineEntry {
	const most = 15
	var moments []finding.TimelineEntry
	if created := s.Object.GetCreationTimestamp().UTC(); !created.IsZero() {
		moments = append(moments, finding.TimelineEntry{First: created, Last: created, Count: 1, Object: s.Ref(), Reason: "Created"})
	}
	for obj := range s.Chain() {
		own := &facts.Subject{Object: obj}
		own.ReadEvents(ctx, in.Reader)
		for _, e := range own.Events {
			// An owner's routine Events are about all of its pods, and would drown this one's.
			if obj == s.Object || e.Warning || e.Reason == "JobAlreadyActive" {
				moments = append(moments, finding.TimelineEntry{
					First: e.First.UTC(), Last: facts.Latest(e.First, e.Last).UTC(), Count: e.Count,
					Object: own.Ref(), Warning: e.Warning, Reason: e.Reason, Message: e.Message,
				})
			}
		}
	}
	slices.SortStableFunc(moments, func(a, b finding.TimelineEntry) int { return a.First.Compare(b.First) })
	if len(moments) > most {
		moments = slices.Delete(moments, 1, len(moments)-most+1)
	}
	return moments
}

// readLog returns the last lines of the container that a case is about, if that has ever run.
func readLog(ctx context.Context, in *judge.Scope, c *judge.Case) *finding.Log {
	const lines = 10
	log, previous := &finding.Log{}, false
	if s := c.Subject; s.Pod != nil {
		container := s.Find(func(it *facts.Container) bool { return it.Name == c.Finding.Container && it.Started() })
		if container == nil {
			return nil
		}
		log.Pod, log.Container, previous = s.Pod.Name, container.Name, container.Running() && container.LastExit() != nil
	} else if exits := c.Finding.Exits; len(exits) > 0 {
		log.Pod, log.Container = exits[0].Pod, exits[0].Container
	} else {
		return nil
	}
	if !in.Live() {
		log.Error = "logs are not in the input"
		return log
	}
	tail, err := in.Logs.Logs(ctx, in.Namespace, log.Pod, log.Container, previous, lines)
	if err != nil {
		log.Error = err.Error()
	}
	for line := range strings.Lines(tail) {
		log.Lines = append(log.Lines, strings.TrimRight(line, "\r\n"))
	}
	return log
}
