package input

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
)

// printer is how kubectl prints one kind.
type printer struct {
	kind string
	// uniqueKeys tell the kind of a description, which kubectl does not print. The first printer that has one wins.
	uniqueKeys []string
	// requiredKeys and lastKeys tell a whole description from one that was cut.
	requiredKeys, lastKeys []string
	description            mapping
	// infer, if set, fills in what follows from the text without being shown.
	infer func(*partialObject, sections)
}

// typed makes a function that infers for one kind.
func typed[T kube.Object](infer func(*partialObject, T, sections)) func(*partialObject, sections) {
	return func(s *partialObject, entries sections) {
		if obj, ok := s.object.(T); ok {
			infer(s, obj, entries)
		}
	}
}

var printers = []*printer{
	{
		kind: "CronJob", uniqueKeys: []string{"Schedule"}, lastKeys: []string{"Active Jobs"},
		description: append(jobSpec("spec.jobTemplate.spec."), mapping{
			{"Schedule", "spec.schedule", scalar},
			{"Time Zone", "spec.timeZone", scalar},
			{"Concurrency Policy", "spec.concurrencyPolicy", scalar},
			{"Suspend", "spec.suspend", scalar},
			{"Starting Deadline Seconds", "spec.startingDeadlineSeconds", seconds},
			{"Last Schedule Time", "status.lastScheduleTime", scalar},
		}...),
		infer: typed(inferCronJob),
	},
	{
		kind: "Job", uniqueKeys: []string{"Parallelism", "Pods Statuses"}, requiredKeys: []string{"Pods Statuses"},
		description: append(jobSpec("spec."), mapping{
			{"Suspend", "spec.suspend", scalar},
			{"Start Time", "status.startTime", scalar},
			{"Completed At", "status.completionTime", scalar},
			{"Completed Indexes", "status.completedIndexes", scalar},
			{"Pods Statuses/Active|Pods Statuses/Running", "status.active", scalar},
			{"Pods Statuses/Ready", "status.ready", scalar},
			{"Pods Statuses/Succeeded", "status.succeeded", scalar},
			{"Pods Statuses/Failed", "status.failed", scalar},
		}...),
		infer: typed(inferJob),
	},
	{
		kind: "Deployment", uniqueKeys: []string{"StrategyType"},
		description: append(workload(), mapping{
			{"StrategyType", "spec.strategy.type", scalar},
			{"Replicas/updated", "status.updatedReplicas", scalar},
			{"Replicas/available", "status.availableReplicas", scalar},
			{"Replicas/unavailable", "status.unavailableReplicas", scalar},
		}...),
	},
	{
		kind: "DaemonSet", uniqueKeys: []string{"Node-Selector"},
		description: workload(),
	},
	{
		kind: "StatefulSet", uniqueKeys: []string{"Update Strategy", "Volume Claims"}, lastKeys: []string{"Volume Claims"},
		description: append(workload(), mapping{
			{"Update Strategy", "spec.updateStrategy.type", scalar},
		}...),
	},
	{
		kind: "ReplicaSet", uniqueKeys: []string{"Replicas"},
		description: workload(),
	},
	{
		kind: "Pod", uniqueKeys: []string{"Node", "Containers", "Priority", "Service Account"},
		requiredKeys: []string{"Status", "Containers"}, lastKeys: []string{"Tolerations"},
		description: describedPod,
		infer:       typed(inferPod),
	},
}

func workload() mapping {
	return mapping{
		{"Selector", "spec.selector", selector},
		{"Pod Template", "spec.template", podTemplate},
		{"Replicas/desired", "spec.replicas", scalar},
		{"Replicas/total|Replicas/current", "status.replicas", scalar},
	}
}

// jobSpec is what a Job and a CronJob's template have in common.
func jobSpec(prefix string) mapping {
	return mapping{
		{"Selector", prefix + "selector", selector},
		{"Pod Template", prefix + "template", podTemplate},
		{"Parallelism", prefix + "parallelism", scalar},
		{"Completions", prefix + "completions", scalar},
		{"Completion Mode", prefix + "completionMode", scalar},
		{"Backoff Limit", prefix + "backoffLimit", scalar},
		{"TTL Seconds After Finished", prefix + "ttlSecondsAfterFinished", seconds},
		{"Active Deadline Seconds", prefix + "activeDeadlineSeconds", seconds},
	}
}

var jobFailures = []string{
	batchv1.JobReasonBackoffLimitExceeded, batchv1.JobReasonDeadlineExceeded, batchv1.JobReasonPodFailurePolicy,
	batchv1.JobReasonFailedIndexes, batchv1.JobReasonMaxFailedIndexesExceeded,
}

// inferJob adds the condition that a finished Job is bound to have. kubectl prints none.
func inferJob(s *partialObject, job *batchv1.Job, _ sections) {
	s.printed.pairJob(job, s.events)
	outcome := batchv1.JobCondition{Status: corev1.ConditionTrue}
	failure := slices.IndexFunc(s.events, func(seen *partialEvent) bool { return slices.Contains(jobFailures, seen.event.Reason) })
	switch {
	case job.Status.CompletionTime != nil:
		outcome.Type, outcome.LastTransitionTime = batchv1.JobComplete, *job.Status.CompletionTime
	case failure >= 0:
		event := s.events[failure].event
		outcome.Type, outcome.Reason, outcome.Message = batchv1.JobFailed, event.Reason, event.Message
	default:
		return
	}
	job.Status.Conditions = []batchv1.JobCondition{outcome}
}

func inferCronJob(_ *partialObject, cronJob *batchv1.CronJob, entries sections) {
	job := typeOf(kube.Jobs)
	for name := range strings.FieldsSeq(strings.ReplaceAll(entries.get("Active Jobs").shown(), ",", " ")) {
		cronJob.Status.Active = append(cronJob.Status.Active, corev1.ObjectReference{APIVersion: job.apiVersion, Kind: job.kind, Name: name})
	}
}
