package wait

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/controllers"
	"github.com/unstick/unstick/internal/analyzer/workloads"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// analyzers are those of pods and of the controllers that run them.
var analyzers = []analyzer.Analyzer{workloads.Analyzer{}, controllers.Analyzer{}}

// withoutGraces makes the analyzers report what holds now. The patience takes the place of their graces.
func withoutGraces(p *policy.Policy) *policy.Policy {
	eager := *p
	eager.Causes = maps.Clone(p.Causes)
	for name, settings := range eager.Causes {
		settings.Grace = new(policy.Duration(0))
		eager.Causes[name] = settings
	}
	return &eager
}

// diagnose asks the analyzers about a workload's pods and about itself, and notes whether it is making progress.
func (w *waiter) diagnose(ctx context.Context, t *target) {
	m, err := membersOf(ctx, w.cache, t.object)
	if err != nil {
		w.warnUnreadable(err.Error())
	}
	t.members, t.troubles = m, nil
	scope := w.scopeOf(t)
	for _, pod := range m.current {
		found := len(t.troubles)
		for _, v := range evaluate(ctx, scope, pod) {
			t.troubles = append(t.troubles, w.assess(ctx, t, v))
		}
		t.noteProgress(pod, t.troubles[found:], scope.Reader.Now())
	}
	for _, pod := range m.old {
		// A Deployment replaces its old pods whatever state they are in.
		if t.Kind == kube.Deployments && pod.DeletionTimestamp == nil {
			continue
		}
		found := len(t.troubles)
		for _, v := range evaluate(ctx, scope, pod) {
			t.troubles = append(t.troubles, w.assessOld(ctx, t, v))
		}
		if pod.DeletionTimestamp != nil || needsOld(t.object, pod) {
			t.noteProgress(pod, t.troubles[found:], scope.Reader.Now())
		}
	}
	if t.Kind != kube.Pods && err == nil && t.status != unobserved {
		for _, v := range evaluate(ctx, scope, t.object) {
			t.troubles = append(t.troubles, w.assess(ctx, t, v))
		}
	}
	// A workload that has no pod yet, or a Job between two, has yet to do its work. So may one whose pods are not known.
	idle := !slices.ContainsFunc(m.current, func(pod *corev1.Pod) bool { return !kube.Finished(pod) })
	if (idle || err != nil) && !slices.ContainsFunc(t.troubles, trouble.canFail) {
		t.progressed = scope.Reader.Now()
	}
	slices.SortStableFunc(t.troubles, func(a, b trouble) int { return cmp.Compare(b.severity, a.severity) })
	if len(t.troubles) > 0 && t.troubles[0].severity >= transient {
		t.lastCause = t.troubles[0].Finding.Summary
	}
	for _, problem := range scope.Report.Errors {
		w.warnUnreadable(problem)
	}
}

func (t *target) noteProgress(pod *corev1.Pod, troubles []trouble, now time.Time) {
	if !slices.ContainsFunc(troubles, trouble.canFail) && t.progressing(pod, now) {
		t.progressed = now
	}
}

func (w *waiter) scopeOf(t *target) *analyzer.Scope {
	scope := analyzer.NewScope(newestOnly{w.cache, t.members.newest}, t.Namespace, w.policy)
	scope.InMemory, scope.Scanning = true, true
	return scope
}

func evaluate(ctx context.Context, scope *analyzer.Scope, obj kube.Object) (verdicts []*analyzer.Verdict) {
	key := analyzer.KeyOf(obj)
	scope.WithRecover(ctx, key, func() {
		for _, a := range analyzers {
			found, err := a.Evaluate(ctx, scope, key)
			scope.RecordError(err)
			if verdicts = found; len(found) > 0 {
				scope.MarkReported(found[0])
				return
			}
		}
	})
	return verdicts
}

func (w *waiter) warnUnreadable(problem string) {
	if !w.warned[problem] {
		w.warned[problem] = true
		w.Observer.Warn(problem + "; without that, a failure may show only at the timeout")
	}
}

// headline returns the workload's worst trouble in one line, or nothing if all are normal for a starting pod.
func (t *target) headline(now time.Time) string {
	const ordinaryDelay = 15 * time.Second
	i := slices.IndexFunc(t.troubles, func(tr trouble) bool {
		return tr.severity >= transient || tr.severity == symptom && now.Sub(tr.Finding.Since) >= ordinaryDelay
	})
	if i < 0 {
		return ""
	}
	return describe(&t.troubles[i].Finding)
}

func describe(f *finding.Finding) string { return fmt.Sprintf("%s (%s)", f.Summary, f.Cause) }
