package kubetest

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// Warning returns a warning that was first seen and last seen so long ago.
func Warning(about kube.Object, reason, message string, first, last time.Duration) *corev1.Event {
	event := &corev1.Event{
		ObjectMeta:     Meta("Event", about.GetName()+"."+finding.Digest(string(about.GetUID()), reason, message)[:16], first),
		InvolvedObject: referenceTo(about),
		Type:           corev1.EventTypeWarning, Reason: reason, Message: message,
		FirstTimestamp: Ago(first), LastTimestamp: Ago(last), Count: 1,
	}
	if first != last {
		event.Count = 2 + int32((first-last)/(2*time.Minute))
	}
	switch kind := kube.KindOf(about); {
	case kind == kube.Jobs:
		event.Source.Component = "job-controller"
	case kind == kube.CronJobs:
		event.Source.Component = "cronjob-controller"
	case reason == "FailedScheduling":
		event.Source.Component = "default-scheduler"
	default:
		event.Source.Component = "kubelet"
	}
	return event
}

// Normal returns an Event that is no warning, and was seen once.
func Normal(about kube.Object, reason, message string, ago time.Duration) *corev1.Event {
	event := Warning(about, reason, message, ago, ago)
	event.Type = corev1.EventTypeNormal
	return event
}

// Of says which container an Event is about.
func Of(container string, event *corev1.Event) *corev1.Event {
	event.InvolvedObject.FieldPath = "spec.containers{" + container + "}"
	return event
}
