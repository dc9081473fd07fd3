// Package failedpods is the analyzer of the Failed pods that pile up under one workload.
package failedpods

import (
	"context"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
)

// allFailedPods is the kind of the one key that covers a whole namespace, as only its owners show which pile a pod is in.
var allFailedPods = kube.Kind{Name: "FailedPods"}

// Analyzer groups a namespace's Failed pods by workload.
type Analyzer struct{}

// Causes implements analyzer.Analyzer.
func (Analyzer) Causes() []*analyzer.CauseSpec { return []*analyzer.CauseSpec{&failedPile} }

// Needs implements analyzer.Analyzer.
func (Analyzer) Needs() []kube.Need { return []kube.Need{{Kind: kube.Pods, Verbs: []string{"list"}}} }

// Scan implements analyzer.Analyzer.
func (Analyzer) Scan(_ context.Context, scope *analyzer.Scope) iter.Seq2[analyzer.Key, error] {
	return func(yield func(analyzer.Key, error) bool) { yield(keyIn(scope), nil) }
}

func keyIn(scope *analyzer.Scope) analyzer.Key {
	return analyzer.Key{Kind: allFailedPods, Namespace: scope.Namespace}
}

// Evaluate implements analyzer.Analyzer.
func (Analyzer) Evaluate(ctx context.Context, scope *analyzer.Scope, key analyzer.Key) ([]*analyzer.Verdict, error) {
	if key.Kind != allFailedPods {
		return nil, nil
	}
	if scope.OfFiles {
		return evaluateFiles(ctx, scope), nil
	}
	pods, err := failedPods(ctx, scope)
	if kube.Unreadable(err) || len(pods) <= scope.Policy.Piles.Keep {
		return nil, err
	}
	return evaluatePiles(ctx, scope, pods), nil
}

func evaluatePiles(ctx context.Context, scope *analyzer.Scope, pods []*corev1.Pod) []*analyzer.Verdict {
	var verdicts []*analyzer.Verdict
	piles := groupByWorkload(ctx, scope, pods)
	for _, workload := range slices.Sorted(maps.Keys(piles)) {
		p := piles[workload]
		surplus := surplusOf(p.pods, scope.Policy.Piles.Keep)
		if len(surplus) == 0 {
			continue
		}
		scope.WithRecover(ctx, p.sample.Top().Ref, func() {
			s := p.subject(ctx, scope, workload)
			d := diagnose(s, surplus)
			if v := analyzer.NewVerdict(s, d, owners.DeleteFinished(s, d)); v != nil {
				v.Key = keyIn(scope)
				verdicts = append(verdicts, v)
			}
		})
	}
	return verdicts
}

func failedPods(ctx context.Context, scope *analyzer.Scope) ([]*corev1.Pod, error) {
	if scope.Previous == nil {
		return kube.List[*corev1.Pod](ctx, scope.Reader, kube.Pods, kube.Query{Namespace: scope.Namespace, Troubled: true, Keep: mayPileUp})
	}
	// Each deletion is conditional on the version of the pod that was evaluated, so only the owners are read again.
	const fewerThanAPage = 20
	pods, distinct := scope.Previous.Subject.FailedPods, map[types.UID]bool{}
	for _, pod := range pods {
		distinct[facts.OwnerUID(pod)] = true
	}
	if len(distinct) > fewerThanAPage {
		scope.Reader = kube.NewLists(scope.Reader, scope.Namespace, nil)
	}
	return pods, nil
}

func mayPileUp(obj kube.Object) bool {
	pod, ok := obj.(*corev1.Pod)
	if !ok || pod.Status.Phase != corev1.PodFailed || pod.DeletionTimestamp != nil {
		return false
	}
	// A worker that unstick failed has a finding of its own.
	return !owners.IsAirflowWorker(pod) || facts.HealthyOrFinished(pod)
}
