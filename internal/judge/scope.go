package judge

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Source finds stuck things of one sort. Pods and Jobs are one; each integration is another.
type Source interface {
	// Causes lists the causes that it finds.
	Causes() []*causes.Cause
	// Survey judges a whole namespace.
	Survey(ctx context.Context, in *Scope) []*Case
	// Look judges what a change to one object may concern.
	Look(ctx context.Context, in *Scope, obj kube.Object) []*Case
}

// Mourner is a Source that has something to look at when a pod is deleted.
type Mourner interface {
	// Bereaved is the kind of owner at which to look then.
	Bereaved() kube.Kind
}

// Scope is one pass over one namespace. It is not safe for concurrent use.
type Scope struct {
	Reader    kube.Reader
	Namespace string
	Policy    *policy.Policy
	// Logs is set if the objects come from a running cluster, and not from a file or a replay.
	Logs kube.LogReader
	// Report collects what was judged and what could not be.
	Report finding.Report

	// cheap means that further reads come from memory.
	cheap   bool
	crews   map[types.UID]crew
	tallies map[peerKind]tally
}

// NewScope returns a scope that reads each object as it needs it.
func NewScope(r kube.Reader, namespace string, p *policy.Policy) *Scope {
	logs, live := r.(kube.LogReader)
	return &Scope{Reader: r, Namespace: namespace, Policy: p, Logs: logs, cheap: !live, crews: map[types.UID]crew{}, tallies: map[peerKind]tally{}}
}

// Live reports whether the objects come from a running cluster.
func (in *Scope) Live() bool { return in.Logs != nil }

// Subject starts the facts about an object with its chain of owners.
func (in *Scope) Subject(ctx context.Context, obj kube.Object) *facts.Subject {
	s := &facts.Subject{Policy: in.Policy, Object: obj}
	s.ReadOwners(ctx, in.Reader, func(kind kube.Kind) (kube.Kind, bool) { return owners.Known(in.Policy, kind) })
	s.Now = in.Reader.Now()
	return s
}

// List reads all objects of a kind in the namespace, and reports a read that went wrong.
func List[T kube.Object](ctx context.Context, in *Scope, kind kube.Kind) ([]T, error) {
	list, err := kube.List[T](ctx, in.Reader, kind, kube.Query{Namespace: in.Namespace})
	in.Fail(err)
	return list, err
}

// Fail reports a read that went wrong, and ignores one that found nothing.
func (in *Scope) Fail(err error) { in.Report.Errors = in.with(in.Report.Errors, err) }

// Warn is Fail for something that the rest of a sweep does not need.
func (in *Scope) Warn(err error) { in.Report.Warnings = in.with(in.Report.Warnings, err) }

func (in *Scope) with(problems []string, err error) []string {
	const plenty = 10
	if !kube.Unreadable(err) || len(problems) >= plenty {
		return problems
	}
	if problem := fmt.Sprintf("namespace %s: %v", in.Namespace, err); !slices.Contains(problems, problem) {
		return append(problems, problem)
	}
	return problems
}

// Try runs the work for one object, so that one that panics the code does not stop the others.
func (in *Scope) Try(ctx context.Context, what finding.Ref, work func()) {
	defer func() {
		if cause := recover(); cause != nil {
			in.Fail(fmt.Errorf("%s: internal error: %v", what, cause))
			logging.FromContext(ctx).Errorw("Recovered from a panic", "namespace", in.Namespace, "object", what.String(), "stack", string(debug.Stack()))
		}
	}()
	work()
}

// Each judges objects one by one and returns the cases among them.
func Each[T kube.Object](ctx context.Context, in *Scope, objects []T, judge func(context.Context, T) *Case) []*Case {
	var cases []*Case
	for _, obj := range objects {
		in.Try(ctx, facts.RefOf(obj), func() {
			if c := judge(ctx, obj); c != nil {
				cases = append(cases, c)
			}
		})
	}
	return cases
}

// Reread returns the present version of an object, unless it is gone, replaced or unreadable.
func Reread[T kube.Object](ctx context.Context, in *Scope, kind kube.Kind, old T) (T, bool) {
	obj, err := kube.Get[T](ctx, in.Reader, kind, old.GetNamespace(), old.GetName())
	in.Fail(err)
	return obj, err == nil && obj.GetUID() == old.GetUID()
}
