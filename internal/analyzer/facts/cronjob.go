package facts

import (
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // A CronJob may name any time zone, and a static image has no zone files.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// MissedRuns returns the times at which a Forbid CronJob has not run because this Job is active.
func (s *Subject) MissedRuns() []time.Time {
	// A week of a CronJob that runs every minute; the exact number beyond that helps nobody.
	const most = 10080
	if !s.BlocksSchedule() {
		return nil
	}
	return RunsBetween(s.CronJob, s.Job.CreationTimestamp.Time, s.Now, most)
}

// RunsBetween returns the first times, after start and up to end, at which a CronJob is due.
func RunsBetween(cronJob *batchv1.CronJob, start, end time.Time, most int) []time.Time {
	schedule := Schedule(cronJob)
	if schedule == nil {
		return nil
	}
	var runs []time.Time
	for run := schedule.Next(start); !run.IsZero() && !run.After(end) && len(runs) < most; run = schedule.Next(run) {
		runs = append(runs, run.UTC())
	}
	return runs
}

// BlocksSchedule reports whether a Forbid CronJob cannot run while this Job is active.
func (s *Subject) BlocksSchedule() bool {
	return s.Job != nil && s.CronJob != nil && !s.Job.CreationTimestamp.IsZero() &&
		s.CronJob.Spec.ConcurrencyPolicy == batchv1.ForbidConcurrent && !ptr.Deref(s.CronJob.Spec.Suspend, false) &&
		// A Job made by hand from a CronJob is owned by it, but is not among its active ones.
		slices.ContainsFunc(s.CronJob.Status.Active, func(active corev1.ObjectReference) bool { return active.Name == s.Job.Name })
}

// FailingSince returns the first run that a CronJob was due after its last success, or zero.
func FailingSince(cronJob *batchv1.CronJob) time.Time {
	schedule := Schedule(cronJob)
	if schedule == nil {
		return time.Time{}
	}
	return schedule.Next(ptr.Deref(cronJob.Status.LastSuccessfulTime, cronJob.CreationTimestamp).Time).UTC()
}

// Schedule returns a CronJob's schedule, or nil if it cannot be read.
func Schedule(cronJob *batchv1.CronJob) cron.Schedule {
	spec := strings.TrimSpace(cronJob.Spec.Schedule)
	if !strings.Contains(spec, "TZ=") {
		spec = "TZ=" + ptr.Deref(cronJob.Spec.TimeZone, "UTC") + " " + spec
	}
	if !strings.Contains(spec, " ") {
		return nil // The parser panics on a zone with nothing after it.
	}
	schedule, _ := cron.ParseStandard(spec)
	return schedule
}
