// Package drains is the analyzer of PodDisruptionBudgets that keep a node from being drained.
package drains

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

var drainBlocked = analyzer.CauseSpec{
	Name: "drain-blocked", Grace: 15 * time.Minute, Action: policy.Explain, ReportAfter: 3 * time.Minute,
}

var budgets = kube.Kind{Group: policyv1.GroupName, Version: "v1", Name: "PodDisruptionBudget", Resource: "poddisruptionbudgets"}

// Analyzer evaluates the budgets that allow no disruption.
type Analyzer struct{}

// Causes implements analyzer.Analyzer.
func (Analyzer) Causes() []*analyzer.CauseSpec { return []*analyzer.CauseSpec{&drainBlocked} }

// Needs implements analyzer.Analyzer.
func (Analyzer) Needs() []kube.Need {
	return []kube.Need{
		{
			Kind: budgets, Verbs: []string{"get", "list"}, Fields: []string{"spec", "status"}, Reported: true,
			Info: kube.KindInfo{
				Object: &policyv1.PodDisruptionBudget{}, List: &policyv1.PodDisruptionBudgetList{}, ShortName: "pdb",
			},
		},
		{Kind: kube.Nodes, Verbs: []string{"get", "list"}, Fields: []string{"spec.unschedulable", "spec.taints"}},
	}
}

// Scan implements analyzer.Analyzer. One key covers the namespace, so that its nodes are read together.
func (Analyzer) Scan(ctx context.Context, scope *analyzer.Scope) iter.Seq2[analyzer.Key, error] {
	return func(yield func(analyzer.Key, error) bool) {
		for _, err := range analyzer.ScanKind(ctx, scope, budgets, exhausted) {
			yield(analyzer.Key{Kind: budgets, Namespace: scope.Namespace}, err)
			return
		}
	}
}

// Evaluate implements analyzer.Analyzer. A key without a name stands for all the budgets of its namespace.
func (Analyzer) Evaluate(ctx context.Context, scope *analyzer.Scope, key analyzer.Key) ([]*analyzer.Verdict, error) {
	if key.Kind != budgets {
		return nil, nil
	}
	all, err := kube.List[*policyv1.PodDisruptionBudget](ctx, scope.Reader, budgets, kube.Query{Namespace: key.Namespace})
	if kube.Unreadable(err) {
		return nil, err
	}
	every := slices.Clone(all)
	all = slices.DeleteFunc(all, func(b *policyv1.PodDisruptionBudget) bool {
		return !exhausted(b) || key.Name != "" && b.Name != key.Name
	})
	drains, pods, err := readDrainedPods(ctx, scope, key.Namespace, all)
	if kube.Unreadable(err) {
		return nil, err
	}

	dropUndrained(drains, every, pods)
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return drains[pod.Spec.NodeName] == nil })

	var verdicts []*analyzer.Verdict
	for _, budget := range all {
		blocking := protectedBy(budget, pods)
		if len(blocking) == 0 {
			continue
		}
		s := owners.NewSubject(ctx, scope, budget)
		s.ReadEvents(ctx, scope.Reader)
		d := diagnose(budget, blocking, drains[blocking[0].Spec.NodeName])
		v := analyzer.NewVerdict(s, d, analyzer.NoRemedy("unstick never overrides a disruption budget"))
		verdicts = append(verdicts, analyzer.One(v)...)
	}
	return verdicts, nil
}

// dropUndrained forgets the nodes that are only cordoned: a drain would have evicted a pod that no budget covers.
func dropUndrained(drains map[string]*drain, all []*policyv1.PodDisruptionBudget, pods []*corev1.Pod) {
	for _, pod := range pods {
		drain, owner := drains[pod.Spec.NodeName], kube.OwnerOf(pod)
		if drain == nil || drain.state != drainTaints[corev1.TaintNodeUnschedulable] || owner == nil {
			continue
		}
		// One that tolerates the cordon may have come back.
		stays := owner.Kind == kube.DaemonSets.Name || owner.Kind == kube.Nodes.Name ||
			!drain.since.IsZero() && pod.CreationTimestamp.After(drain.since)
		covered := slices.ContainsFunc(all, func(budget *policyv1.PodDisruptionBudget) bool {
			selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
			return err != nil || selector.Matches(labels.Set(pod.Labels))
		})
		if !stays && !covered && pod.DeletionTimestamp == nil {
			delete(drains, pod.Spec.NodeName)
		}
	}
}

func exhausted(budget *policyv1.PodDisruptionBudget) bool {
	return budget.Status.DisruptionsAllowed == 0 && budget.DeletionTimestamp == nil
}

// protectedBy returns the pods that a drain would try to evict, and whose eviction an exhausted budget refuses.
func protectedBy(budget *policyv1.PodDisruptionBudget, pods []*corev1.Pod) []*corev1.Pod {
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return nil
	}
	status := budget.Status
	unreadyMayGo := ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow ||
		status.CurrentHealthy >= status.DesiredHealthy && status.DesiredHealthy > 0
	var protected []*corev1.Pod
	for _, pod := range pods {
		owner := kube.OwnerOf(pod)
		switch {
		case !selector.Matches(labels.Set(pod.Labels)), pod.DeletionTimestamp != nil, pod.Status.Phase == corev1.PodPending:
		case owner != nil && (owner.Kind == kube.DaemonSets.Name || owner.Kind == kube.Nodes.Name):
		case pod.Spec.NodeName == "", unreadyMayGo && !facts.Ready(pod):
		default:
			protected = append(protected, pod)
		}
	}
	return protected
}

func diagnose(budget *policyv1.PodDisruptionBudget, pods []*corev1.Pod, drain *drain) *analyzer.Diagnosis {
	status, pod := budget.Status, pods[0]
	d := &analyzer.Diagnosis{
		Cause: &drainBlocked, Since: facts.Latest(drain.since, budget.CreationTimestamp.Time, pod.CreationTimestamp.Time),
		Summary: fmt.Sprintf("node %q %s, and a drain cannot evict Pod %q: PodDisruptionBudget %q allows no disruption",
			pod.Spec.NodeName, drain.state, pod.Name, budget.Name),
		Commands: []string{text.Kubectl(budget.Namespace, "describe pdb %s", budget.Name)},
	}
	condition := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition)
	if condition != nil {
		d.Since, d.Message = facts.Latest(d.Since, condition.LastTransitionTime.Time), condition.Message
	}
	switch {
	case condition != nil && condition.Reason == policyv1.SyncFailedReason:
		d.Summary += ", as it cannot be computed: " + condition.Message
		d.Fix = "give the budget a number as minAvailable, or select only pods whose owner can be scaled"
	case status.CurrentHealthy < status.ExpectedPods:
		d.Summary += fmt.Sprintf(", as it needs %d healthy and has %d of %d",
			status.DesiredHealthy, status.CurrentHealthy, status.ExpectedPods)
		d.Fix = "mend the pods that are not ready; unhealthyPodEvictionPolicy: AlwaysAllow lets a drain evict those"
	default:
		d.Summary += fmt.Sprintf(" and never will, as it needs %d healthy of %s",
			status.DesiredHealthy, text.Count(int(status.ExpectedPods), "pod"))
		d.Fix, d.ReportNow = loosenBudget, true
	}
	if len(pods) > 1 {
		d.Summary += fmt.Sprintf("; it holds %d more", len(pods)-1)
	}
	return d
}
