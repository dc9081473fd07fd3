package wait

import (
	"context"
	"slices"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/explain"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

func (w *waiter) result(ctx context.Context) *finding.WaitResult {
	result := &finding.WaitResult{Time: w.cache.Now().Truncate(time.Second), Seconds: int(time.Since(w.started).Seconds())}
	for _, t := range w.targets {
		awaited := finding.Awaited{
			Namespace: t.Namespace, Ref: finding.Ref{Kind: t.Kind.Name, Name: t.Name},
			Outcome: t.status.outcome, Message: t.status.words,
		}
		switch {
		case t.status == deleted:
		case t.status.outcome == finding.WaitFailed && statusOf(t.object).outcome == finding.WaitFailed:
			w.explainEnded(ctx, t, &awaited)
		case t.status.outcome == finding.WaitFailed, t.status.outcome == finding.WaitTimedOut:
			w.explain(ctx, t, &awaited)
		case t.unfinished() && t.headline(w.cache.Now()) != "":
			w.explain(ctx, t, &awaited)
		}
		result.Workloads = append(result.Workloads, awaited)
	}
	return result
}

// explain tells of a workload's worst troubles, as the command explain would.
func (w *waiter) explain(ctx context.Context, t *target, awaited *finding.Awaited) {
	var verdicts []*analyzer.Verdict
	for _, tr := range t.troubles {
		if tr.severity < t.troubles[0].severity {
			break
		}
		tr.Finding.State, tr.Finding.Due = finding.Waiting, w.due(t, tr).Truncate(time.Second)
		if w.fails(t, tr) {
			tr.Finding.State = finding.Stuck
		}
		verdicts = append(verdicts, tr.Verdict)
	}
	awaited.Explanation = explain.Build(ctx, w.scopeOf(t), w.Cluster, t.object, verdicts)
	if findings := awaited.Explanation.Findings; len(findings) > 0 {
		awaited.Cause, awaited.Fix = findings[0].Cause, findings[0].Fix
		awaited.Message = describe(&findings[0])
		if t.status != failedByCause {
			awaited.Message = t.status.words + "; " + awaited.Message
		}
	}
}

// explainEnded tells of a Job or a pod that Kubernetes has failed, about which no analyzer has anything to say.
func (w *waiter) explainEnded(ctx context.Context, t *target, awaited *finding.Awaited) {
	// The watch of the pods may be behind that of the Job. If they cannot be read, only the Job's condition is reported.
	if t.Kind == kube.Jobs && w.cache.watches[source{kube.Pods, t.Namespace}] != nil {
		_ = w.cache.list(ctx, source{kube.Pods, t.Namespace})
	}
	now, _ := membersOf(ctx, w.cache, t.object)
	for _, pod := range slices.Concat(t.members.current, now.current) {
		w.noteExit(ctx, t, pod)
	}
	awaited.Explanation = explain.Build(ctx, w.scopeOf(t), w.Cluster, t.object, nil)
	awaited.Explanation.Shortfall = ""
	switch {
	case t.exit != nil:
		w.addExit(ctx, t, awaited)
	case t.lastCause != "":
		awaited.Message += "; before that, " + t.lastCause
	}
}
