// Package foundationdb finds the claims and Services that the FoundationDB operator has not deleted
// after a removed process group's pod has gone. Before v1.3.0 that was a bug; since then it is the operator's choice.
package foundationdb

import (
	"context"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Analyzer evaluates each FoundationDBCluster, with a verdict for each process group that has left something behind.
type Analyzer struct{}

// Causes implements analyzer.Analyzer.
func (Analyzer) Causes() []*analyzer.CauseSpec { return []*analyzer.CauseSpec{&leftover} }

// Scan implements analyzer.Analyzer. Without the definition, or the right to read it, it says nothing.
func (Analyzer) Scan(ctx context.Context, scope *analyzer.Scope) iter.Seq2[analyzer.Key, error] {
	return func(yield func(analyzer.Key, error) bool) {
		action := policy.For(scope.Policy, leftover.Name, scope.Namespace, nil).Action
		if action == policy.Ignore {
			return
		}
		for key, err := range analyzer.ScanKind(ctx, scope, kube.FoundationDBClusters, func(kube.Object) bool { return true }) {
			if !apierrors.IsForbidden(err) || action == policy.Remedy {
				scope.RecordWarning(err)
			}
			if err != nil || !yield(key, nil) {
				return
			}
		}
	}
}

// Evaluate implements analyzer.Analyzer.
func (Analyzer) Evaluate(ctx context.Context, scope *analyzer.Scope, key analyzer.Key) ([]*analyzer.Verdict, error) {
	if !key.Kind.Is(kube.FoundationDBClusters) {
		return nil, nil
	}
	obj, err := analyzer.Get[*unstructured.Unstructured](ctx, scope, key)
	if err != nil || obj.GetDeletionTimestamp() != nil {
		return nil, err
	}
	db, err := readDatabase(obj)
	if err != nil {
		return nil, err
	}
	pods, err := kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, kube.Query{Namespace: scope.Namespace})
	if kube.Unreadable(err) {
		return nil, err
	}
	groups, err := readOrphans(ctx, scope, db, pods)
	if err != nil {
		return nil, err
	}
	owner := facts.Owner{Ref: facts.RefOf(obj), UID: obj.GetUID(), Type: kube.FoundationDBClusters, Known: true, Object: obj}
	next := nextToRemove(db, groups, pods)
	var verdicts []*analyzer.Verdict
	for _, id := range slices.Sorted(maps.Keys(groups)) {
		if !groups[id].abandoned() {
			continue
		}
		d, plan := groups[id].diagnose(next)
		objects := groups[id].objects()
		s := &facts.Subject{
			Now: scope.Reader.Now(), Policy: scope.Policy, InNamespace: scope.InNamespace,
			Object: objects[len(objects)-1], Owners: []facts.Owner{owner}, Related: objects,
		}
		if v := analyzer.NewVerdict(s, d, plan); v != nil {
			v.Key = key
			verdicts = append(verdicts, v)
		}
	}
	return verdicts, nil
}

// readOrphans groups a database's claims and Services by process group.
func readOrphans(ctx context.Context, scope *analyzer.Scope, db *database, pods []*corev1.Pod) (map[string]*orphans, error) {
	query := kube.Query{Namespace: scope.Namespace}
	groups := map[string]*orphans{}
	for _, kind := range []kube.Kind{kube.Claims, kube.Services} {
		objects, err := scope.Reader.List(ctx, kind, query)
		if kube.Unreadable(err) {
			return nil, err
		}
		for _, obj := range objects {
			id := db.groupOf(obj)
			// The Service that is named after the cluster is shared by all of it.
			if id == "" || obj.GetDeletionTimestamp() != nil || kind == kube.Services && obj.GetName() == db.object.GetName() {
				continue
			}
			if groups[id] == nil {
				groups[id] = &orphans{db: db, id: id, pods: pods}
			}
			if kind == kube.Claims {
				groups[id].claims = append(groups[id].claims, obj)
			} else {
				groups[id].services = append(groups[id].services, obj)
			}
		}
	}
	return groups, nil
}
