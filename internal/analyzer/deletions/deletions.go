// Package deletions is the analyzer of Namespaces, claims and workloads that stay after they were deleted.
package deletions

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

var deletionBlocked = analyzer.CauseSpec{
	Name: "deletion-blocked", Grace: 15 * time.Minute, Action: policy.Explain, ReportAfter: time.Minute,
}

var kinds = []kube.Kind{
	kube.Claims, kube.Deployments, kube.ReplicaSets, kube.StatefulSets, kube.DaemonSets, kube.CronJobs, kube.Jobs,
}

// Analyzer evaluates whatever has a deletion timestamp, but for pods.
type Analyzer struct{}

// Causes implements analyzer.Analyzer.
func (Analyzer) Causes() []*analyzer.CauseSpec { return []*analyzer.CauseSpec{&deletionBlocked} }

// Needs implements analyzer.Analyzer.
func (Analyzer) Needs() []kube.Need {
	var needs []kube.Need
	for _, kind := range kinds {
		needs = append(needs, kube.Need{Kind: kind, Verbs: []string{"get", "list"}, Reported: true})
	}
	return append(needs, kube.Need{Kind: kube.Namespaces, Verbs: []string{"get", "list"}, Reported: true})
}

// Scan implements analyzer.Analyzer. A Namespace that is being deleted stands for all that is in it.
func (Analyzer) Scan(ctx context.Context, scope *analyzer.Scope) iter.Seq2[analyzer.Key, error] {
	return func(yield func(analyzer.Key, error) bool) {
		if scope.NamespaceDeleted() {
			scope.CountJudged(kube.Namespaces, 1)
			yield(analyzer.Key{Kind: kube.Namespaces, Name: scope.Namespace}, nil)
			return
		}
		analyzer.ScanKinds(ctx, scope, kinds, deleted)(yield)
	}
}

// Evaluate implements analyzer.Analyzer.
func (Analyzer) Evaluate(ctx context.Context, scope *analyzer.Scope, key analyzer.Key) ([]*analyzer.Verdict, error) {
	if key.Kind != kube.Namespaces && !slices.Contains(kinds, key.Kind) {
		return nil, nil
	}
	obj, err := analyzer.Get[kube.Object](ctx, scope, key)
	if err != nil || !deleted(obj) {
		return nil, err
	}
	d := diagnose(ctx, scope, obj)
	if d == nil {
		return nil, nil
	}
	d.Cause, d.Since = &deletionBlocked, facts.Latest(d.Since, obj.GetDeletionTimestamp().Time)
	s := owners.NewSubject(ctx, scope, obj)
	if key.Kind != kube.Namespaces {
		s.ReadEvents(ctx, scope.Reader)
	}
	v := analyzer.NewVerdict(s, d, analyzer.NoRemedy("unstick never removes a finalizer"))
	if v != nil {
		v.Finding.Namespace = cmp.Or(obj.GetNamespace(), obj.GetName())
	}
	return analyzer.One(v), nil
}

func deleted(obj kube.Object) bool { return obj.GetDeletionTimestamp() != nil }
