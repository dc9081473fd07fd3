// Package workloads is the analyzer of pods and Jobs that are stuck.
package workloads

import (
	"context"
	"iter"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
)

// Analyzer evaluates a pod by its own causes, and a Job by its pods or else by itself.
type Analyzer struct{}

// Causes implements analyzer.Analyzer.
func (Analyzer) Causes() []*analyzer.CauseSpec { return slices.Concat(causes.All(), causes.Symptoms()) }

// Needs implements analyzer.Analyzer.
func (Analyzer) Needs() []kube.Need {
	return slices.Concat(facts.Needs(), causes.Needs(), owners.Needs())
}

// Scan implements analyzer.Analyzer.
func (Analyzer) Scan(ctx context.Context, scope *analyzer.Scope) iter.Seq2[analyzer.Key, error] {
	return func(yield func(analyzer.Key, error) bool) {
		// unready says of each pod that is not Ready whether it is Pending.
		unready := map[types.UID]bool{}
		unhealthy := func(pod *corev1.Pod) bool {
			if !kube.Finished(pod) && pod.DeletionTimestamp == nil && !facts.Ready(pod) {
				unready[pod.UID] = pod.Status.Phase == corev1.PodPending
			}
			return !scope.Fine(pod)
		}
		for key, err := range analyzer.ScanKind(ctx, scope, kube.Pods, unhealthy) {
			if !yield(key, err) || err != nil {
				return
			}
		}
		for uid, pending := range unready {
			switch {
			case scope.ReportedUID(uid):
			case pending:
				scope.Report.Pending++
			default:
				scope.Report.Unready++
			}
		}
		unexplained := func(job *batchv1.Job) bool { return facts.JobActive(job) && !scope.Reported(job) }
		analyzer.ScanKind(ctx, scope, kube.Jobs, unexplained)(yield)
	}
}

// Evaluate implements analyzer.Analyzer.
func (Analyzer) Evaluate(ctx context.Context, scope *analyzer.Scope, key analyzer.Key) ([]*analyzer.Verdict, error) {
	switch key.Kind {
	case kube.Pods:
		pod, err := analyzer.Get[*corev1.Pod](ctx, scope, key)
		if err != nil {
			return nil, err
		}
		return analyzer.One(evaluatePod(ctx, scope, pod)), nil
	case kube.Jobs:
		job, err := analyzer.Get[*batchv1.Job](ctx, scope, key)
		if err != nil || !facts.JobActive(job) {
			return nil, err
		}
		if scope.Scanning || scope.Previous != nil {
			return analyzer.One(evaluateJob(ctx, scope, job)), nil
		}
		return analyzer.One(evaluatePodsOrJob(ctx, scope, job)), nil
	default:
		return nil, nil
	}
}

func evaluatePod(ctx context.Context, scope *analyzer.Scope, pod *corev1.Pod) *analyzer.Verdict {
	if facts.HealthyOrFinished(pod) {
		return evaluateHealthy(ctx, scope, pod)
	}
	s := owners.NewPodSubject(ctx, scope, pod)
	if s == nil {
		return nil
	}
	v := decide(ctx, scope, s)
	if v == nil || !needsSiblings(scope, v) {
		return v
	}
	readSiblings(ctx, scope, s)
	if !scope.BeforeWrite || s.Siblings.Err != nil || kube.Finished(pod) {
		scope.RecordUnreadable(s)
		return analyzer.NewVerdict(s, v.Diagnosis, owners.Choose(s, v.Diagnosis))
	}
	// A write to a Job cannot be made conditional on its pods, so decide again on the pod as this list, the last read, shows it.
	i := slices.IndexFunc(s.Siblings.All, func(listed *corev1.Pod) bool { return listed.UID == pod.UID })
	if i < 0 {
		return nil
	}
	s.Now = scope.Reader.Now()
	return decide(ctx, scope, s.WithPod(s.Siblings.All[i], s.OwnerProfile))
}

// evaluateHealthy looks for a crash loop that a command has caught between two crashes.
func evaluateHealthy(ctx context.Context, scope *analyzer.Scope, pod *corev1.Pod) *analyzer.Verdict {
	if scope.Fine(pod) {
		return nil
	}
	s := owners.NewPodSubject(ctx, scope, pod)
	if s == nil {
		return nil
	}
	d := causes.BetweenCrashes(s)
	if d == nil {
		return nil
	}
	return analyzer.NewVerdict(s, d, analyzer.NoRemedy("%s", d.SkipReason))
}

// evaluatePodsOrJob returns the first verdict on a few of a Job's pods, or else that on the Job.
// Each pod has events of its own, and a sweep evaluates them all.
func evaluatePodsOrJob(ctx context.Context, scope *analyzer.Scope, job *batchv1.Job) *analyzer.Verdict {
	const few = 3
	s := owners.NewSubject(ctx, scope, job)
	readSiblings(ctx, scope, s)
	scope.RecordUnreadable(s)
	unhealthy := slices.DeleteFunc(slices.Clone(s.Siblings.All), facts.HealthyOrFinished)
	for _, pod := range unhealthy[:min(len(unhealthy), few)] {
		if v := evaluatePod(ctx, scope, pod); v != nil {
			return v
		}
	}
	if len(unhealthy) > few {
		return nil
	}
	return evaluateJob(ctx, scope, job)
}

func evaluateJob(ctx context.Context, scope *analyzer.Scope, job *batchv1.Job) *analyzer.Verdict {
	s := owners.NewSubject(ctx, scope, job)
	// An active Job with no finding among its pods matters only to a CronJob that waits for it.
	if job.Status.Active > 0 && len(s.MissedRuns()) == 0 {
		return nil
	}
	s.ReadEvents(ctx, scope.Reader)
	if len(s.EventsWith("FailedCreate")) == 0 && !s.BlocksSchedule() {
		scope.RecordUnreadable(s)
		return nil
	}
	readSiblings(ctx, scope, s)
	return decide(ctx, scope, s)
}

// decide diagnoses a pod or a Job, and checks that whatever the cause says is absent still is.
func decide(ctx context.Context, scope *analyzer.Scope, s *facts.Subject) *analyzer.Verdict {
	defer scope.RecordUnreadable(s)
	d := diagnose(ctx, scope, s)
	if d == nil {
		return nil
	}
	// Secrets and ConfigMaps are never read.
	kind, _ := kube.KindFor("v1", d.Absent.Kind)
	if d.Absent.Name != "" && (kind == kube.Claims || kind == kube.ServiceAccounts) {
		_, err := scope.Reader.Get(ctx, kind, scope.Namespace, d.Absent.Name)
		if err == nil {
			return nil
		}
		s.RecordError(err)
	}
	return analyzer.NewVerdict(s, d, owners.Choose(s, d))
}
