// Package controllers is the analyzer of Deployments, ReplicaSets, StatefulSets, DaemonSets and Jobs
// that fall short of their spec for a reason that none of their pods shows.
package controllers

import (
	"context"
	"iter"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// ReplicasRefused is the cause of a workload whose pods are turned away. Its diagnosis has a LastAttempt
// only if retrying cannot cure the refusal.
const ReplicasRefused = "replicas-refused"

var replicasRefused = analyzer.CauseSpec{
	Name: ReplicasRefused, Grace: 5 * time.Minute, Action: policy.Explain,
}

var replicasUnavailable = analyzer.CauseSpec{
	Name: "replicas-unavailable", Grace: 15 * time.Minute, Action: policy.Explain, ReportAfter: 3 * time.Minute, Fallback: true,
}

var kinds = []kube.Kind{kube.Deployments, kube.StatefulSets, kube.DaemonSets, kube.ReplicaSets, kube.Jobs}

// Analyzer evaluates a Deployment together with its ReplicaSets, and the other kinds by themselves.
type Analyzer struct{}

// Causes implements analyzer.Analyzer.
func (Analyzer) Causes() []*analyzer.CauseSpec {
	return []*analyzer.CauseSpec{&replicasRefused, &replicasUnavailable}
}

// Needs implements analyzer.Analyzer.
func (Analyzer) Needs() []kube.Need {
	read := []string{"get", "list"}
	conditions := []string{"status.conditions"}
	return []kube.Need{
		{Kind: kube.Deployments, Verbs: read, Fields: conditions},
		{Kind: kube.ReplicaSets, Verbs: read, Fields: conditions, WakeOn: kube.OnWarning},
		{Kind: kube.StatefulSets, Verbs: read, WakeOn: kube.OnWarning},
		{Kind: kube.DaemonSets, Verbs: read, WakeOn: kube.OnWarning},
		{Kind: kube.Jobs, Verbs: read},
	}
}

// Scan implements analyzer.Analyzer.
func (Analyzer) Scan(ctx context.Context, scope *analyzer.Scope) iter.Seq2[analyzer.Key, error] {
	return analyzer.ScanKinds(ctx, scope, kinds, func(obj kube.Object) bool {
		if job, ok := obj.(*batchv1.Job); ok {
			return podless(job)
		}
		replicas, _ := facts.ReplicasOf(obj)
		return replicas.Shortfall() != "" && deploymentOf(ctx, scope, obj) == nil
	})
}

// Evaluate implements analyzer.Analyzer.
func (Analyzer) Evaluate(ctx context.Context, scope *analyzer.Scope, key analyzer.Key) ([]*analyzer.Verdict, error) {
	if !slices.Contains(kinds, key.Kind) {
		return nil, nil
	}
	obj, err := analyzer.Get[kube.Object](ctx, scope, key)
	if err != nil {
		return nil, err
	}
	if job, ok := obj.(*batchv1.Job); ok {
		return analyzer.One(evaluateJob(ctx, scope, job)), nil
	}
	if deployment := deploymentOf(ctx, scope, obj); deployment != nil {
		obj = deployment
	}
	replicas, _ := facts.ReplicasOf(obj)
	if replicas.Shortfall() == "" || replicas.Paused || obj.GetDeletionTimestamp() != nil {
		return nil, nil
	}
	w := gather(ctx, scope, obj, replicas)
	scope.RecordUnreadable(w.Subject)
	d := w.diagnose()
	if d == nil {
		return nil, nil
	}
	return analyzer.One(analyzer.NewVerdict(w.Subject, d, analyzer.NoRemedy("its controller is already trying"))), nil
}

// deploymentOf returns the Deployment that answers for a ReplicaSet, or nil.
func deploymentOf(ctx context.Context, scope *analyzer.Scope, obj kube.Object) *appsv1.Deployment {
	owner := kube.OwnerOf(obj)
	if kube.KindOf(obj) != kube.ReplicaSets || owner == nil || owner.Kind != kube.Deployments.Name {
		return nil
	}
	deployment, err := kube.Get[*appsv1.Deployment](ctx, scope.Reader, kube.Deployments, obj.GetNamespace(), owner.Name)
	if err != nil || deployment.UID != owner.UID {
		return nil
	}
	return deployment
}
