package reconcile

import (
	"context"
	"slices"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/explain"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guard"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Explain describes one object, with what the function would do about it. It never writes.
func (r *Reconciler) Explain(ctx context.Context, key analyzer.Key) (*finding.Explanation, error) {
	preview := *r
	preview.DryRun = true
	if !registry.Kinds().Namespaced(key.Kind) {
		key.Namespace = ""
	}
	run := preview.newRun(key.Namespace)
	run.setMode(r.readMode(ctx, key.Namespace))
	scope := run.scope
	scope.Once = true
	if key.Kind == kube.Pods {
		// One pod needs no list of its namespace, unless an outage must be ruled out.
		scope.Reader = kube.NewCache(r.Cluster)
	} else {
		scope.ListEachKindOnce(analyzer.AllPods)
	}
	obj, err := explain.Find(ctx, scope, key)
	if err != nil {
		return nil, err
	}
	var verdicts []*analyzer.Verdict
	if key.Kind == kube.Pods || key.Namespace == "" {
		verdicts = evaluateKey(ctx, scope, key)
	} else {
		verdicts = scan(ctx, scope)
		findIncidents(ctx, []*scannedNamespace{{run: run, verdicts: verdicts}})
	}
	verdicts = slices.DeleteFunc(verdicts, func(v *analyzer.Verdict) bool { return !explain.IsAbout(ctx, scope, v, obj) })

	for _, v := range verdicts {
		guard.Apply(ctx, run, v)
	}
	var logs kube.LogReader
	if r.live() {
		logs = r.remediator.Logs()
	}
	explanation := explain.Build(ctx, scope, logs, obj, verdicts)
	if run.mode.Mode != policy.Enforce {
		explanation.Mode = run.mode.Why
	}
	return explanation, nil
}
