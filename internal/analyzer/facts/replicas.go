package facts

import (
	"fmt"
	"math"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

// Replicas is how a Deployment, ReplicaSet, StatefulSet or DaemonSet stands against its spec.
type Replicas struct {
	Wanted, Created, Available int32
	// Outdated counts the pods that a rollout has yet to replace. OnDelete and a partition ask for none.
	Outdated int32
	// Unobserved means that the controller has not reported on the present spec.
	Unobserved bool
	Selector   *metav1.LabelSelector
	MinReady   time.Duration
	// Failure is the condition ReplicaFailure, if that holds.
	Failure FailureCondition

	// The rest is a Deployment's alone.
	Paused bool
	// Stalled is the condition Progressing, if that is false.
	Stalled          FailureCondition
	DeadlineExceeded bool
	// DownSince is when it lost its minimum availability, Progressed when a rollout last
	// moved, and ProgressDue when a rollout that is under way will exceed its deadline.
	DownSince, Progressed, ProgressDue time.Time
}

// FailureCondition is a controller's status condition that shows trouble.
type FailureCondition struct {
	Reason, Message string
	Since           time.Time
}

// ReplicasOf reads a controller's status. It reports false for an object of another kind.
func ReplicasOf(obj kube.Object) (Replicas, bool) {
	var (
		r        Replicas
		observed int64
		minReady int32
	)
	switch o := obj.(type) {
	case *appsv1.Deployment:
		r, observed, minReady = deploymentReplicas(o), o.Status.ObservedGeneration, o.Spec.MinReadySeconds
	case *appsv1.ReplicaSet:
		r = Replicas{Wanted: ptr.Deref(o.Spec.Replicas, 1), Created: o.Status.Replicas, Selector: o.Spec.Selector}
		r.Available, observed = max(o.Status.ReadyReplicas, o.Status.AvailableReplicas), o.Status.ObservedGeneration
		for _, c := range o.Status.Conditions {
			if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue {
				r.Failure = FailureCondition{c.Reason, c.Message, c.LastTransitionTime.Time}
			}
		}
	case *appsv1.StatefulSet:
		r, observed, minReady = statefulSetReplicas(o), o.Status.ObservedGeneration, o.Spec.MinReadySeconds
	case *appsv1.DaemonSet:
		status := o.Status
		r = Replicas{Wanted: status.DesiredNumberScheduled, Created: status.CurrentNumberScheduled, Selector: o.Spec.Selector}
		r.Available, observed, minReady = status.NumberReady, status.ObservedGeneration, o.Spec.MinReadySeconds
		if o.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			r.Outdated = max(r.Created-status.UpdatedNumberScheduled, 0)
		}
	default:
		return r, false
	}
	r.MinReady = time.Duration(minReady) * time.Second
	r.Unobserved = observed < obj.GetGeneration()
	// A manifest that no API server has seen has no status to fall short in.
	if obj.GetCreationTimestamp().Time.IsZero() && observed == 0 && r.Created == 0 && obj.GetAnnotations()[kube.FromText] == "" {
		return Replicas{}, true
	}
	return r, true
}

func deploymentReplicas(d *appsv1.Deployment) Replicas {
	status := d.Status
	r := Replicas{
		Wanted: ptr.Deref(d.Spec.Replicas, 1), Created: status.Replicas, Selector: d.Spec.Selector, Paused: d.Spec.Paused,
		Available: max(status.ReadyReplicas, status.AvailableReplicas), Outdated: max(status.Replicas-status.UpdatedReplicas, 0),
	}
	for _, c := range status.Conditions {
		failure := FailureCondition{c.Reason, c.Message, c.LastTransitionTime.Time}
		switch {
		case c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue:
			r.Failure = failure
		case c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionFalse:
			r.DownSince = failure.Since
		case c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse:
			r.Stalled, r.DeadlineExceeded = failure, c.Reason == "ProgressDeadlineExceeded"
		case c.Type == appsv1.DeploymentProgressing:
			r.Progressed = c.LastUpdateTime.Time
			deadline := ptr.Deref(d.Spec.ProgressDeadlineSeconds, math.MaxInt32)
			if c.Reason != "NewReplicaSetAvailable" && !r.Progressed.IsZero() && deadline != math.MaxInt32 {
				r.ProgressDue = r.Progressed.Add(time.Duration(deadline) * time.Second)
			}
		}
	}
	return r
}

func statefulSetReplicas(set *appsv1.StatefulSet) Replicas {
	status, strategy := set.Status, set.Spec.UpdateStrategy
	r := Replicas{
		Wanted: ptr.Deref(set.Spec.Replicas, 1), Created: status.Replicas, Selector: set.Spec.Selector,
		Available: max(status.ReadyReplicas, status.AvailableReplicas),
	}
	if strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && status.UpdateRevision != status.CurrentRevision {
		partition := ptr.Deref(ptr.Deref(strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{}).Partition, 0)
		r.Outdated = max(min(r.Created, r.Wanted)-partition-status.UpdatedReplicas, 0)
	}
	return r
}

// LacksPods reports whether the controller may have a pod to create.
func (r Replicas) LacksPods() bool { return r.Created < r.Wanted || r.Outdated > 0 || r.Unobserved }

// Shortfall says how a controller falls short of its spec, and is empty if it does not.
func (r Replicas) Shortfall() string {
	switch {
	case r.Available < r.Wanted:
		return fmt.Sprintf("%d of %s ready", r.Available, text.Count(int(r.Wanted), "pod"))
	case r.Wanted > 0 && r.Outdated > 0:
		return fmt.Sprintf("the rollout has yet to replace %s", text.Count(int(r.Outdated), "pod"))
	case r.Unobserved:
		return "its controller has not acted on the present spec"
	case r.Wanted > 0 && (r.Stalled.Reason != "" || r.Failure.Reason == "FailedCreate"):
		return "the rollout has not finished"
	default:
		return ""
	}
}

// TemplateOf returns a workload's pod template, or nil.
func TemplateOf(obj kube.Object) *corev1.PodTemplateSpec {
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return &o.Spec.Template
	case *appsv1.ReplicaSet:
		return &o.Spec.Template
	case *appsv1.StatefulSet:
		return &o.Spec.Template
	case *appsv1.DaemonSet:
		return &o.Spec.Template
	case *batchv1.Job:
		return &o.Spec.Template
	case *batchv1.CronJob:
		return &o.Spec.JobTemplate.Spec.Template
	default:
		return nil
	}
}
