package reconcile

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
	"github.com/unstick/unstick/internal/kube"
)

// evaluate returns the verdicts on a key, with what the guards make of them.
func (r *run) evaluate(ctx context.Context, reader kube.Reader, req request) []*analyzer.Verdict {
	scope := r.newScope(reader, r.scope.Namespace)
	if req.previous != nil {
		return analyzer.One(r.evaluateAgain(ctx, scope, req.previous))
	}
	verdicts := evaluateKey(ctx, scope, req.key)
	r.scope.Report.Add(&scope.Report)
	members, _ := membersOf(verdicts)
	r.countErr = r.share(ctx, members)
	for _, v := range verdicts {
		guard.Apply(ctx, r, v)
	}
	return verdicts
}

// evaluateBeforeWrite decides once more. It returns nil if the cause is no longer the one for which the action was reserved.
func (r *run) evaluateBeforeWrite(ctx context.Context, reader kube.Reader, v *analyzer.Verdict) *analyzer.Verdict {
	if v.Plan.GarbageCollect {
		return v // Nothing was reserved, and each deletion is conditional on its pod.
	}
	scope := r.newScope(reader, r.scope.Namespace)
	scope.BeforeWrite = true
	next := r.evaluateAgain(ctx, scope, v)
	if next == nil || next.Diagnosis.Cause != v.Diagnosis.Cause || next.Diagnosis.Absent != v.Diagnosis.Absent {
		return nil
	}
	return next
}

// evaluateAgain returns the present verdict on the object of an earlier one, or nil if there is none.
// If something cannot be read, the earlier one stands and is held.
func (r *run) evaluateAgain(ctx context.Context, scope *analyzer.Scope, previous *analyzer.Verdict) *analyzer.Verdict {
	scope.Previous = previous
	verdicts, err := registry.AnalyzerOf(previous.Diagnosis.Cause).Evaluate(ctx, scope, previous.Key)
	scope.RecordError(err)
	var next *analyzer.Verdict
	for _, v := range verdicts {
		if identityOf(v) == identityOf(previous) && (previous.ApprovedBy == "" || sameRemedy(v, previous)) {
			next = v
			next.Finding.Incident, next.ApprovedBy = previous.Finding.Incident, previous.ApprovedBy
			guard.Apply(ctx, r, next)
		}
	}
	problems := slices.Concat(scope.Report.Errors, scope.Report.Warnings)
	if len(problems) > 0 && (next == nil || next.Planned()) {
		guard.HoldUnread(&previous.Finding.Remedy, problems[0])
		return previous
	}
	return next
}

// evaluateKey asks every analyzer about one key.
func evaluateKey(ctx context.Context, scope *analyzer.Scope, key analyzer.Key) []*analyzer.Verdict {
	var all collector
	for _, a := range registry.Analyzers {
		all.evaluate(ctx, scope, a, key)
	}
	return all.verdicts
}

// scan asks every analyzer about all of its candidates, until the context ends.
func scan(ctx context.Context, scope *analyzer.Scope) []*analyzer.Verdict {
	var all collector
	all.scan(ctx, scope, registry.Analyzers)
	return all.verdicts
}

func (c *collector) scan(ctx context.Context, scope *analyzer.Scope, analyzers []analyzer.Analyzer) {
	scope.Scanning = true
	for _, a := range analyzers {
		if registry.ClusterScoped(a) != (scope.Namespace == "") {
			continue
		}
		scope.WithRecover(ctx, finding.Ref{Kind: kube.Namespaces.Name, Name: scope.Namespace}, func() {
			for key, err := range a.Scan(ctx, scope) {
				scope.RecordError(err)
				if err != nil || ctx.Err() != nil {
					return
				}
				c.evaluate(ctx, scope, a, key)
				forgetSiblings(scope)
			}
		})
	}
}

// collector keeps the first verdict on each object.
type collector struct {
	verdicts []*analyzer.Verdict
	seen     map[identity]bool

	// onPods, unless it is nil, has the analyzer of each verdict that came of a pod's key.
	// Once those are too many, summaries takes their place.
	onPods    map[*analyzer.Verdict]analyzer.Analyzer
	summaries []*podSummary
}

// identity tells verdicts on different things apart. A Job may have one of its own, and one on its Failed pods.
type identity struct {
	uid        types.UID
	name       string
	failedPods bool
}

func identityOf(v *analyzer.Verdict) identity {
	return identity{v.Finding.UID, v.Finding.Name, v.Subject.FailedPods != nil}
}

func (c *collector) evaluate(ctx context.Context, scope *analyzer.Scope, a analyzer.Analyzer, key analyzer.Key) {
	if c.seen == nil {
		c.seen = map[identity]bool{}
	}
	scope.WithRecover(ctx, key, func() {
		verdicts, err := a.Evaluate(ctx, scope, key)
		if errors.Is(err, kube.ErrTooMany) {
			scope.RecordUnchecked(key.Kind)
		} else {
			scope.RecordError(err)
		}
		for _, v := range verdicts {
			if !c.seen[identityOf(v)] {
				c.seen[identityOf(v)] = true
				scope.MarkReported(v)
				c.add(a, key, v)
			}
		}
	})
}

func (c *collector) add(a analyzer.Analyzer, key analyzer.Key, v *analyzer.Verdict) {
	switch {
	case c.onPods == nil || key.Kind != kube.Pods:
		c.verdicts = append(c.verdicts, v)
	case c.summaries != nil:
		c.summaries = append(c.summaries, summaryOf(a, v))
	case len(c.onPods) < mostPodVerdicts:
		c.verdicts, c.onPods[v] = append(c.verdicts, v), a
	default:
		c.summaries = append(c.summaries, summaryOf(a, v))
		for earlier, by := range c.onPods {
			c.summaries = append(c.summaries, summaryOf(by, earlier))
		}
		c.verdicts = slices.DeleteFunc(c.verdicts, func(earlier *analyzer.Verdict) bool { return c.onPods[earlier] != nil })
		clear(c.onPods)
	}
}
