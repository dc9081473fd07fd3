// Package cronjobs is the analyzer of CronJobs that achieve nothing: their runs do not start, or all fail.
package cronjobs

import (
	"context"
	"iter"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
	"github.com/unstick/unstick/internal/wellknown"
)

// Analyzer evaluates a CronJob by its status, its Events and its finished Jobs.
type Analyzer struct{}

// Causes implements analyzer.Analyzer.
func (Analyzer) Causes() []*analyzer.CauseSpec {
	return []*analyzer.CauseSpec{&jobsRefused, &runsMissed, &runsFailing}
}

// Needs implements analyzer.Analyzer.
func (Analyzer) Needs() []kube.Need {
	return []kube.Need{
		{Kind: kube.CronJobs, Verbs: []string{"get", "list"}, WakeOn: kube.OnWarning, Annotations: []string{wellknown.Evidence}},
		{Kind: kube.Jobs, Verbs: []string{"list"}},
	}
}

// Scan implements analyzer.Analyzer.
func (Analyzer) Scan(ctx context.Context, scope *analyzer.Scope) iter.Seq2[analyzer.Key, error] {
	return analyzer.ScanKind(ctx, scope, kube.CronJobs, enabled)
}

// Evaluate implements analyzer.Analyzer.
func (Analyzer) Evaluate(ctx context.Context, scope *analyzer.Scope, key analyzer.Key) ([]*analyzer.Verdict, error) {
	if key.Kind != kube.CronJobs {
		return nil, nil
	}
	cronJob, err := analyzer.Get[*batchv1.CronJob](ctx, scope, key)
	if err != nil || !enabled(cronJob) {
		return nil, err
	}
	var d *analyzer.Diagnosis
	now := scope.Reader.Now()
	// A CronJob that is on time costs no list of Events.
	events := scope.NewSubject(cronJob)
	if due, late := overdue(cronJob, now); late {
		events.ReadEvents(ctx, scope.Reader)
		scope.RecordUnreadable(events)
		d = diagnoseNotStarted(events, cronJob, due)
	}
	if d == nil {
		runs, err := readRuns(ctx, scope, cronJob)
		if err != nil {
			return nil, err
		}
		d = runs.diagnose(ctx, scope)
	}
	if d == nil {
		return nil, nil
	}
	s := owners.NewSubject(ctx, scope, cronJob)
	s.ReadEvents(ctx, scope.Reader)
	scope.RecordUnreadable(s)
	d.Recorded = d.Overdue && len(s.EventsWith("RemedyApplied")) > 0
	return analyzer.One(analyzer.NewVerdict(s, d, analyzer.NoRemedy("its next run would fare no better"))), nil
}

func enabled(cronJob *batchv1.CronJob) bool {
	return cronJob.DeletionTimestamp == nil && !ptr.Deref(cronJob.Spec.Suspend, false)
}

func timeOf(t *metav1.Time) time.Time { return ptr.Deref(t, metav1.Time{}).Time }

func describeCommand(cronJob *batchv1.CronJob) string {
	return text.Kubectl(cronJob.Namespace, "describe cronjob %s", cronJob.Name)
}
