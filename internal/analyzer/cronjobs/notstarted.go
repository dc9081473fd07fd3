package cronjobs

import (
	"maps"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

var jobsRefused = analyzer.CauseSpec{
	Name: "jobs-refused", Grace: 5 * time.Minute, Action: policy.Explain,
}

var runsMissed = analyzer.CauseSpec{
	Name: "runs-missed", Grace: 15 * time.Minute, Action: policy.Explain,
}

// scheduleFixes holds the fix for each reason with which the controller gives up a run.
var scheduleFixes = map[string]string{
	"FailedNeedsStart":    "set or lower startingDeadlineSeconds, so that fewer missed runs count",
	"TooManyMissedTimes":  "set or lower startingDeadlineSeconds, so that fewer missed runs count",
	"MissSchedule":        "raise startingDeadlineSeconds, and see what delays the controller",
	"UnparseableSchedule": "correct the schedule",
	"InvalidSchedule":     "correct the schedule",
	"UnknownTimeZone":     "correct the timeZone",
}

// overdue returns the first run that has not been started, and whether its time has passed.
// A run that waits for an active one under Forbid is that Job's finding.
func overdue(cronJob *batchv1.CronJob, now time.Time) (time.Time, bool) {
	if cronJob.Spec.ConcurrencyPolicy == batchv1.ForbidConcurrent && len(cronJob.Status.Active) > 0 {
		return time.Time{}, false
	}
	last := facts.Latest(timeOf(cronJob.Status.LastScheduleTime), cronJob.CreationTimestamp.Time)
	if cronJob.Annotations[kube.FromText] != "" {
		// A description does not show when the CronJob was created.
		last = timeOf(cronJob.Status.LastScheduleTime)
	}
	schedule := facts.Schedule(cronJob)
	if schedule == nil || last.IsZero() {
		return time.Time{}, true
	}
	due := schedule.Next(last)
	return due, !due.After(now)
}

// diagnoseNotStarted prefers the controller's own Event. The schedule alone is weak proof, as
// it is read in the controller's time zone unless it names one.
func diagnoseNotStarted(s *facts.Subject, cronJob *batchv1.CronJob, due time.Time) *analyzer.Diagnosis {
	started := facts.Latest(s.LastSeen("SuccessfulCreate"), timeOf(cronJob.Status.LastScheduleTime))
	current := func(reasons ...string) []facts.Event {
		return slices.DeleteFunc(s.EventsWith(reasons...), func(e facts.Event) bool { return !e.Last.After(started) })
	}
	if refusals := current("FailedCreate"); len(refusals) > 0 {
		first, _ := facts.Span(refusals)
		message := refusals[len(refusals)-1].Message
		meaning := messages.Read(messages.Admit, message, messages.Context{Namespace: s.Namespace()}, s.Policy.Messages)
		return &analyzer.Diagnosis{
			Cause: &jobsRefused, Since: facts.Latest(first, due), Message: message,
			Summary: "the CronJob cannot create its Job: " + meaning.Summary, Fix: meaning.Fix, Commands: meaning.Commands,
		}
	}
	misses := current(slices.Collect(maps.Keys(scheduleFixes))...)
	if len(misses) == 0 {
		return diagnoseOverdue(s, cronJob, started)
	}
	first, _ := facts.Span(misses)
	last := misses[len(misses)-1]
	return &analyzer.Diagnosis{
		Cause: &runsMissed, Since: facts.Latest(first, due), Message: last.Message,
		Summary: "the CronJob has missed its run: " + last.Message, Fix: scheduleFixes[last.Reason],
		Commands: []string{describeCommand(cronJob)},
	}
}

// diagnoseOverdue reports a run that is overdue in every time zone. Without a starting
// deadline the controller makes up for a missed run at once, also after a suspension.
func diagnoseOverdue(s *facts.Subject, cronJob *batchv1.CronJob, started time.Time) *analyzer.Diagnosis {
	const widestOffset = 14 * time.Hour
	schedule := facts.Schedule(cronJob)
	last := facts.Latest(started, cronJob.CreationTimestamp.Time, timeOf(cronJob.Status.LastSuccessfulTime))
	mayWait := cronJob.Spec.StartingDeadlineSeconds != nil || len(cronJob.Status.Active) > 0
	if schedule == nil || last.IsZero() || mayWait {
		return nil
	}
	due := schedule.Next(last.Add(widestOffset))
	if due.IsZero() || s.Now.Before(due.Add(widestOffset)) {
		return nil
	}
	return &analyzer.Diagnosis{
		Cause: &runsMissed, Since: facts.Latest(due, facts.ChangedAt(cronJob, "")),
		Summary:  "the CronJob has started no run since " + last.UTC().Format(time.RFC3339) + ", and no Event says why",
		Fix:      "see its Events, and check that kube-controller-manager is running",
		Commands: []string{describeCommand(cronJob)},
	}
}
