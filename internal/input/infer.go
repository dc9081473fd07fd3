package input

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/kube"
)

// Where text leaves a count open, these functions take the healthy value, so that no finding rests on a guess.

// typed adapts a function that infers for one kind.
func typed[T kube.Object](infer func(*partialObject, T, sections)) func(*partialObject, sections) {
	return func(s *partialObject, entries sections) {
		if obj, ok := s.object.(T); ok {
			infer(s, obj, entries)
		}
	}
}

func inferDeployment(_ *partialObject, deployment *appsv1.Deployment, entries sections) {
	status := &deployment.Status
	status.ReadyReplicas = max(status.ReadyReplicas, status.AvailableReplicas)
	status.Replicas = max(status.Replicas, status.UpdatedReplicas, status.ReadyReplicas)
	if !entries.has("Replicas") {
		status.UnavailableReplicas = max(ptr.Deref(deployment.Spec.Replicas, 0)-status.AvailableReplicas, 0)
	}
	deployment.Spec.Paused = slices.ContainsFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Reason == "DeploymentPaused"
	})
}

func inferReplicaSet(_ *partialObject, set *appsv1.ReplicaSet, _ sections) {
	set.Status.AvailableReplicas = set.Status.ReadyReplicas
}

func inferStatefulSet(_ *partialObject, set *appsv1.StatefulSet, _ sections) {
	status := &set.Status
	status.Replicas = max(status.Replicas, status.ReadyReplicas)
	status.AvailableReplicas, status.UpdatedReplicas, status.CurrentReplicas = status.ReadyReplicas, status.Replicas, status.Replicas
}

func inferDaemonSet(_ *partialObject, set *appsv1.DaemonSet, _ sections) {
	status := &set.Status
	status.NumberReady = max(status.NumberReady, status.NumberAvailable)
	status.NumberUnavailable = max(status.DesiredNumberScheduled-status.NumberAvailable, 0)
}

var jobFailures = []string{
	batchv1.JobReasonBackoffLimitExceeded, batchv1.JobReasonDeadlineExceeded, batchv1.JobReasonPodFailurePolicy,
	batchv1.JobReasonFailedIndexes, batchv1.JobReasonMaxFailedIndexesExceeded,
}

// inferJob adds the condition that a finished or suspended Job is bound to have.
func inferJob(s *partialObject, job *batchv1.Job, entries sections) {
	s.printed.narrowByJob(job, s.events)
	if duration := entries.get("DURATION").value; duration != "" && s.source == fromTable {
		// The Job started at some time between its creation and so long ago.
		job.Status.StartTime = s.at(parseAge(duration))
	}
	outcome := batchv1.JobCondition{Status: corev1.ConditionTrue}
	failure := slices.IndexFunc(s.events, func(seen *partialEvent) bool { return slices.Contains(jobFailures, seen.event.Reason) })
	status, _ := canonical(entries.get("STATUS").value, "Running", "Complete", "Failed", "Suspended", "Terminating")
	switch {
	case job.Status.CompletionTime != nil:
		outcome.Type, outcome.LastTransitionTime = batchv1.JobComplete, *job.Status.CompletionTime
	case failure >= 0:
		event := s.events[failure].event
		outcome.Type, outcome.Reason, outcome.Message = batchv1.JobFailed, event.Reason, event.Message
	case status == "" && s.source == fromTable && job.Status.Succeeded >= ptr.Deref(job.Spec.Completions, 1):
		outcome.Type = batchv1.JobComplete
	case status == "", status == "Running", inferDeletion(s, entries, time.Time{}):
		return
	default:
		outcome.Type = batchv1.JobConditionType(status)
		job.Spec.Suspend = new(outcome.Type == batchv1.JobSuspended)
	}
	job.Status.Conditions = []batchv1.JobCondition{outcome}
}

func inferCronJob(s *partialObject, cronJob *batchv1.CronJob, entries sections) {
	job := typeOf(kube.Jobs)
	for name := range strings.FieldsSeq(strings.ReplaceAll(entries.get("Active Jobs").shown(), ",", " ")) {
		cronJob.Status.Active = append(cronJob.Status.Active, corev1.ObjectReference{APIVersion: job.apiVersion, Kind: job.kind, Name: name})
	}
	if last := parseAge(entries.get("LASTSCHEDULE").value); last.known() {
		cronJob.Status.LastScheduleTime = s.at(last)
	}
}

func inferClaim(s *partialObject, claim *corev1.PersistentVolumeClaim, entries sections) {
	if inferDeletion(s, entries, time.Time{}) {
		if users := entries.get("Used By", "Mounted By").list(); users != nil {
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, kube.UsedBy, strings.Join(users, " "))
		}
		claim.Status.Phase = corev1.ClaimPending
		if claim.Spec.VolumeName != "" {
			claim.Status.Phase = corev1.ClaimBound
		}
	}
}

func inferNode(s *partialObject, node *corev1.Node, entries sections) {
	ready, cordon, _ := strings.Cut(strings.ToLower(entries.get("STATUS").value), ",")
	if ready == "" {
		return
	}
	// kubectl prints NotReady also for a node that has stopped reporting.
	status := corev1.ConditionUnknown
	if ready == "ready" {
		status = corev1.ConditionTrue
	}
	node.Spec.Unschedulable = cordon != ""
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status}}
	s.dates = append(s.dates, date{&node.Status.Conditions[0].LastTransitionTime, justNow})
}

// inferNamespace dates a deletion by the conditions, which the controller sets only after one.
func inferNamespace(s *partialObject, namespace *corev1.Namespace, _ sections) {
	if namespace.Status.Phase != corev1.NamespaceTerminating {
		return
	}
	for _, condition := range namespace.Status.Conditions {
		if at := condition.LastTransitionTime; !at.IsZero() && (namespace.DeletionTimestamp == nil || at.Before(namespace.DeletionTimestamp)) {
			namespace.DeletionTimestamp, namespace.CreationTimestamp = &at, at
		}
	}
	if namespace.DeletionTimestamp == nil {
		namespace.DeletionTimestamp = s.at(justNow)
	}
}
