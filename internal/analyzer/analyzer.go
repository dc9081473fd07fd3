// Package analyzer defines what finds stuck objects: a Key names one, an Analyzer evaluates it,
// and a Verdict says what is wrong and what would help. Analyzers only read.
// Each is a package below this one, and a row in package registry.
package analyzer

import (
	"cmp"
	"context"
	"iter"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick/unstick/internal/kube"
)

// Key names an object of any kind. Namespace is empty for a kind that has none.
type Key struct {
	Kind            kube.Kind
	Namespace, Name string
}

func (k Key) String() string { return k.Kind.Name + "/" + k.Name }

// KeyOf returns an object's key.
func KeyOf(obj kube.Object) Key {
	return Key{Kind: kube.KindOf(obj), Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// Analyzer finds stuck objects of one sort. It keeps no state.
type Analyzer interface {
	// Causes lists the causes that it reports. No two analyzers share one.
	Causes() []*CauseSpec
	// Needs lists what it reads, and which changes wake it. The first is the kind that it reports on.
	// If that kind has no namespace, it is scanned once in a sweep of all namespaces, and not in each.
	Needs() []kube.Need
	// Scan yields the keys that are worth evaluating. Each is evaluated before the next is asked for.
	Scan(ctx context.Context, scope *Scope) iter.Seq2[Key, error]
	// Evaluate reads what it needs and decides. It returns nothing for a key of a kind that is not its own.
	Evaluate(ctx context.Context, scope *Scope, key Key) ([]*Verdict, error)
}

// mustList are the kinds for which a forbidden list is an error for the analyzer, and is not recorded as unchecked.
// A sweep needs pods and Jobs, and the FoundationDB analyzer decides for itself, as its rights are optional.
var mustList = []kube.Kind{kube.Pods, kube.Jobs, kube.FoundationDBClusters}

// ScanKind is the Scan of an analyzer that evaluates objects of one kind, one by one.
// A sweep does without a kind that it may not list, and reports it as unchecked.
// Pods that are healthy or have succeeded may be left out, and never reach the candidate function.
func ScanKind[T kube.Object](ctx context.Context, scope *Scope, kind kube.Kind, candidate func(T) bool) iter.Seq2[Key, error] {
	return ScanKinds(ctx, scope, []kube.Kind{kind}, candidate)
}

// ScanKinds is ScanKind for several kinds.
func ScanKinds[T kube.Object](ctx context.Context, scope *Scope, kinds []kube.Kind, candidate func(T) bool) iter.Seq2[Key, error] {
	return func(yield func(Key, error) bool) {
		for _, kind := range kinds {
			keys, listed, err := candidatesOf(ctx, scope, kind, candidate)
			if apierrors.IsForbidden(err) && !slices.Contains(mustList, kind) {
				scope.RecordUnchecked(kind)
				continue
			}
			if kube.Unreadable(err) {
				yield(Key{}, err)
				return
			}
			scope.CountJudged(kind, listed)
			for _, key := range keys {
				if !yield(key, nil) {
					return
				}
			}
		}
	}
}

// candidatesOf holds on to no object, so that a large namespace need not fit in memory.
func candidatesOf[T kube.Object](ctx context.Context, scope *Scope, kind kube.Kind, candidate func(T) bool) (keys []Key, listed int, err error) {
	_, err = scope.Reader.List(ctx, kind, kube.Query{Namespace: scope.Namespace, Troubled: true, Keep: func(obj kube.Object) bool {
		typed, ok := obj.(T)
		if ok {
			listed++
		}
		if ok && candidate(typed) {
			keys = append(keys, Key{Kind: kind, Namespace: obj.GetNamespace(), Name: obj.GetName()})
		}
		return false
	}})
	slices.SortFunc(keys, func(a, b Key) int { return cmp.Compare(a.Name, b.Name) })
	return keys, listed, err
}

// Get reads the object of a key. Evaluate may return its error as it is: an absent object is no failure.
func Get[T kube.Object](ctx context.Context, scope *Scope, key Key) (T, error) {
	return kube.Get[T](ctx, scope.Reader, key.Kind, key.Namespace, key.Name)
}

// One returns a verdict that may be nil as a list.
func One(v *Verdict) []*Verdict {
	if v == nil {
		return nil
	}
	return []*Verdict{v}
}
