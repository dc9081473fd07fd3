// Package foundationdb finds the claims and Services that the FoundationDB operator leaves
// behind when a removed process group's pod is deleted before them.
package foundationdb

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Source is the judge.Source of leftovers.
type Source struct{}

// Causes implements judge.Source.
func (Source) Causes() []*causes.Cause { return []*causes.Cause{&leftover} }

// Bereaved implements judge.Mourner.
func (Source) Bereaved() kube.Kind { return kube.FoundationDBClusters }

// Survey implements judge.Source. Without the definition, or the right to read it, it says nothing.
func (s Source) Survey(ctx context.Context, in *judge.Scope) []*judge.Case {
	action := policy.For(in.Policy, leftover.Name, in.Namespace, nil).Action
	if action == policy.Ignore {
		return nil
	}
	databases, err := in.Reader.List(ctx, kube.FoundationDBClusters, kube.Query{Namespace: in.Namespace})
	if !apierrors.IsForbidden(err) || action == policy.Remedy {
		in.Warn(err)
	}
	var cases []*judge.Case
	for _, obj := range databases {
		in.Report.Judged++
		cases = append(cases, s.Look(ctx, in, obj)...)
	}
	return cases
}

// Look implements judge.Source.
func (Source) Look(ctx context.Context, in *judge.Scope, obj kube.Object) (cases []*judge.Case) {
	if db, ok := obj.(*unstructured.Unstructured); ok && kube.KindOf(obj).Is(kube.FoundationDBClusters) && obj.GetDeletionTimestamp() == nil {
		in.Try(ctx, facts.RefOf(obj), func() { cases = judgeDatabase(ctx, in, db) })
	}
	return cases
}

func judgeDatabase(ctx context.Context, in *judge.Scope, obj *unstructured.Unstructured) []*judge.Case {
	db, err := readDatabase(obj)
	if err != nil {
		in.Fail(err)
		return nil
	}
	groups, err := readRemains(ctx, in, db)
	if err != nil {
		in.Fail(err)
		return nil
	}
	var cases []*judge.Case
	for _, id := range slices.Sorted(maps.Keys(groups)) {
		d, plan := groups[id].diagnose()
		if d == nil {
			continue
		}
		objects := groups[id].objects()
		subject := &facts.Subject{
			Now: in.Reader.Now(), Policy: in.Policy, Object: objects[len(objects)-1],
			Owners: []facts.Owner{{Ref: facts.RefOf(obj), UID: obj.GetUID(), Type: kube.FoundationDBClusters, Known: true, Object: obj}},
		}
		if c := judge.Decide(subject, d, plan); c != nil {
			// No precondition of a deletion covers the cluster's status or the pods.
			c.Again, c.LastLook = again(obj, subject.Object), again(obj, subject.Object)
			cases = append(cases, c)
		}
	}
	return cases
}

func again(db *unstructured.Unstructured, leftover kube.Object) func(context.Context, *judge.Scope) *judge.Case {
	return func(ctx context.Context, in *judge.Scope) *judge.Case {
		fresh, ok := judge.Reread(ctx, in, kube.FoundationDBClusters, db)
		if !ok {
			return nil
		}
		for _, c := range (Source{}).Look(ctx, in, fresh) {
			if c.Finding.UID == leftover.GetUID() {
				return c
			}
		}
		return nil
	}
}

// readRemains groups a database's claims and Services by process group.
func readRemains(ctx context.Context, in *judge.Scope, db *database) (map[string]*remains, error) {
	query := kube.Query{Namespace: in.Namespace}
	pods, err := kube.List[*corev1.Pod](ctx, in.Reader, kube.Pods, query)
	if kube.Unreadable(err) {
		return nil, err
	}
	groups := map[string]*remains{}
	for _, kind := range []kube.Kind{kube.Claims, kube.Services} {
		objects, err := in.Reader.List(ctx, kind, query)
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
				groups[id] = &remains{db: db, id: id, pods: pods}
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
