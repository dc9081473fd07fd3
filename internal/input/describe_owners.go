package input

import (
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
)

func describeJob(v *values, fields sections, s *partialObject) {
	pods := parseCounts(fields.get("Pods Statuses"))
	if len(pods) == 0 {
		v.fail(fields[0].number, "the description of Job %s has no Pods Statuses: lines were lost", fields[0].value)
	}
	job := &batchv1.Job{
		Spec: describeJobSpec(v, fields),
		Status: batchv1.JobStatus{
			StartTime:        v.time(fields.get("Start Time")),
			CompletionTime:   v.time(fields.get("Completed At")),
			CompletedIndexes: fields.get("Completed Indexes").shown(),
			// Older versions call the active pods running.
			Active:    orZero(pods["active"]) + orZero(pods["running"]),
			Ready:     pods["ready"],
			Succeeded: orZero(pods["succeeded"]),
			Failed:    orZero(pods["failed"]),
		},
	}
	job.Spec.Suspend = v.boolean(fields.get("Suspend"))
	job.Status.Conditions = jobOutcome(job, s.events)
	s.object = job
	s.printed.pairJob(job, s.events)
}

// jobOutcome returns the condition that a finished Job is bound to have. kubectl prints none.
func jobOutcome(job *batchv1.Job, events []*partialEvent) []batchv1.JobCondition {
	if completed := job.Status.CompletionTime; completed != nil {
		return []batchv1.JobCondition{{Type: batchv1.JobComplete, Status: corev1.ConditionTrue, LastTransitionTime: *completed}}
	}
	for _, seen := range events {
		switch reason := seen.event.Reason; reason {
		case batchv1.JobReasonBackoffLimitExceeded, batchv1.JobReasonDeadlineExceeded, batchv1.JobReasonPodFailurePolicy,
			batchv1.JobReasonFailedIndexes, batchv1.JobReasonMaxFailedIndexesExceeded:
			return []batchv1.JobCondition{{Type: batchv1.JobFailed, Status: corev1.ConditionTrue, Reason: reason, Message: seen.event.Message}}
		}
	}
	return nil
}

// describeJobSpec reads what a Job and a CronJob's template have in common.
func describeJobSpec(v *values, fields sections) batchv1.JobSpec {
	spec := batchv1.JobSpec{
		Selector:                describeSelector(fields),
		Parallelism:             v.number(fields.get("Parallelism")),
		Completions:             v.number(fields.get("Completions")),
		BackoffLimit:            v.number(fields.get("Backoff Limit")),
		TTLSecondsAfterFinished: v.number(fields.get("TTL Seconds After Finished")),
		ActiveDeadlineSeconds:   v.seconds(fields.get("Active Deadline Seconds")),
		Template:                describeTemplate(v, fields),
	}
	if mode := fields.get("Completion Mode"); mode.shown() != "" {
		spec.CompletionMode = new(batchv1.CompletionMode(v.keyword(mode, "NonIndexed", "Indexed")))
	}
	return spec
}

func describeCronJob(v *values, fields sections, s *partialObject) {
	cronJob := &batchv1.CronJob{
		Spec: batchv1.CronJobSpec{
			Schedule:                fields.get("Schedule").value,
			Suspend:                 v.boolean(fields.get("Suspend")),
			StartingDeadlineSeconds: v.seconds(fields.get("Starting Deadline Seconds")),
			JobTemplate:             batchv1.JobTemplateSpec{Spec: describeJobSpec(v, fields)},
		},
		Status: batchv1.CronJobStatus{LastScheduleTime: v.time(fields.get("Last Schedule Time"))},
	}
	if policy := fields.get("Concurrency Policy"); policy.shown() != "" {
		cronJob.Spec.ConcurrencyPolicy = batchv1.ConcurrencyPolicy(v.keyword(policy, "Allow", "Forbid", "Replace"))
	}
	if zone := fields.get("Time Zone").shown(); zone != "" {
		cronJob.Spec.TimeZone = &zone
	}
	job := typeOf(kube.Jobs)
	for name := range strings.FieldsSeq(strings.ReplaceAll(fields.get("Active Jobs").shown(), ",", " ")) {
		cronJob.Status.Active = append(cronJob.Status.Active, corev1.ObjectReference{APIVersion: job.apiVersion, Kind: job.kind, Name: name})
	}
	s.object = cronJob
}

func describeDeployment(v *values, fields sections, s *partialObject) {
	replicas := parseCounts(fields.get("Replicas"))
	s.object = &appsv1.Deployment{
		Spec: appsv1.DeploymentSpec{
			Replicas: replicas["desired"],
			Selector: describeSelector(fields),
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.DeploymentStrategyType(fields.get("StrategyType").value)},
			Template: describeTemplate(v, fields),
		},
		Status: appsv1.DeploymentStatus{
			Replicas:            orZero(replicas["total"]),
			UpdatedReplicas:     orZero(replicas["updated"]),
			AvailableReplicas:   orZero(replicas["available"]),
			UnavailableReplicas: orZero(replicas["unavailable"]),
		},
	}
}

func describeReplicaSet(v *values, fields sections, s *partialObject) {
	replicas := parseCounts(fields.get("Replicas"))
	s.object = &appsv1.ReplicaSet{
		Spec:   appsv1.ReplicaSetSpec{Replicas: replicas["desired"], Selector: describeSelector(fields), Template: describeTemplate(v, fields)},
		Status: appsv1.ReplicaSetStatus{Replicas: orZero(replicas["current"])},
	}
}

func describeStatefulSet(v *values, fields sections, s *partialObject) {
	replicas := parseCounts(fields.get("Replicas"))
	s.object = &appsv1.StatefulSet{
		Spec: appsv1.StatefulSetSpec{
			Replicas:       replicas["desired"],
			Selector:       describeSelector(fields),
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.StatefulSetUpdateStrategyType(fields.get("Update Strategy").value)},
			Template:       describeTemplate(v, fields),
		},
		Status: appsv1.StatefulSetStatus{Replicas: orZero(replicas["total"])},
	}
}

func describeDaemonSet(v *values, fields sections, s *partialObject) {
	s.object = &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Selector: describeSelector(fields), Template: describeTemplate(v, fields)}}
}

func describeTemplate(v *values, owner sections) corev1.PodTemplateSpec {
	fields := owner.get("Pod Template").entries()
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: pairs(fields.get("Labels").list()), Annotations: fields.get("Annotations").annotations()},
		Spec:       describePodSpec(v, fields),
	}
}

// describeSelector returns nil where kubectl printed no selector, or its own error instead.
func describeSelector(fields sections) *metav1.LabelSelector {
	text := fields.get("Selector").shown()
	if selector, err := metav1.ParseToLabelSelector(text); err == nil && text != "" {
		return selector
	}
	return nil
}

var counted = pattern(`(\d{1,9}) ([A-Za-z]+)`)

// parseCounts reads a line such as "1 Active (0 Ready) / 2 Failed".
func parseCounts(e entry) map[string]*int32 {
	counts := map[string]*int32{}
	for _, match := range counted().FindAllStringSubmatch(e.value, -1) {
		counts[strings.ToLower(match[2])] = new(count(match[1]))
	}
	return counts
}

// count reads digits that a pattern has matched. No digits are zero.
func count(digits string) int32 {
	number, _ := strconv.ParseInt(digits, 10, 32)
	return int32(number)
}
