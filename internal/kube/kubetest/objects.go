package kubetest

import (
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/wellknown"
)

// Home is the namespace of all that the builders make.
const Home = "shop"

// Start is the time on a new Fake's clock. The builders count back from it.
var Start = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

// Ago returns a time before Start.
func Ago(d time.Duration) metav1.Time { return metav1.NewTime(Start.Add(-d)) }

// Meta returns the metadata of an object in Home. Its UID comes from its kind and name,
// so two calls of one builder give the same object.
func Meta(kind, name string, age time.Duration) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: Home, Name: name, UID: types.UID(strings.ToLower(kind) + "-" + name), CreationTimestamp: Ago(age),
		Labels: map[string]string{}, Annotations: map[string]string{},
	}
}

// Written returns the entry that a write leaves in managedFields.
func Written(manager, subresource string, at metav1.Time) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate, Subresource: subresource, Time: &at}
}

// Namespace returns a Namespace whose label sets this mode. The empty mode gives no label.
func Namespace(name string, mode policy.Mode) *corev1.Namespace {
	namespace := &corev1.Namespace{ObjectMeta: Meta("Namespace", name, 0)}
	namespace.Namespace = ""
	if mode != "" {
		namespace.Labels[wellknown.Mode] = string(mode)
	}
	return namespace
}

// ownersAge is that of an owner whose age decides nothing.
const ownersAge = 24 * time.Hour

// Job returns a Job of one completion, with the server's defaults and no pod.
func Job(name string, age time.Duration) *batchv1.Job {
	meta := Meta("Job", name, age)
	return &batchv1.Job{
		ObjectMeta: meta,
		Spec: batchv1.JobSpec{
			Completions: new(int32(1)), Parallelism: new(int32(1)), BackoffLimit: new(int32(6)),
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{batchv1.ControllerUidLabel: string(meta.UID)}},
		},
		Status: batchv1.JobStatus{StartTime: new(Ago(age))},
	}
}

// CronJob returns a CronJob that runs every ten minutes, and at Start.
func CronJob(name string, concurrency batchv1.ConcurrencyPolicy) *batchv1.CronJob {
	return &batchv1.CronJob{
		ObjectMeta: Meta("CronJob", name, ownersAge),
		Spec:       batchv1.CronJobSpec{Schedule: "*/10 * * * *", ConcurrencyPolicy: concurrency},
	}
}

// Deployment returns a Deployment's ReplicaSet and then the Deployment, as Scene.Under takes them.
// Their status is that of one replica that is ready.
func Deployment(name string) []kube.Object {
	return []kube.Object{
		&appsv1.ReplicaSet{
			ObjectMeta: Meta("ReplicaSet", name+"-7fb4d49754", ownersAge),
			Status:     appsv1.ReplicaSetStatus{Replicas: 1, ReadyReplicas: 1},
		},
		&appsv1.Deployment{
			ObjectMeta: Meta("Deployment", name, ownersAge),
			Status:     appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, ReadyReplicas: 1},
		},
	}
}

// StatefulSet returns a set that rolls its updates, and has none to roll. Its status has every replica ready.
func StatefulSet(name string, replicas int32) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{
		ObjectMeta: Meta("StatefulSet", name, ownersAge),
		Spec: appsv1.StatefulSetSpec{
			Replicas: &replicas, PodManagementPolicy: appsv1.OrderedReadyPodManagement,
			Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}},
			UpdateStrategy: appsv1.StatefulSetUpdateStrategy{
				Type:          appsv1.RollingUpdateStatefulSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(0))},
			},
		},
		Status: appsv1.StatefulSetStatus{
			ObservedGeneration: 1, CurrentRevision: name + "-old", UpdateRevision: name + "-old",
			Replicas: replicas, ReadyReplicas: replicas, UpdatedReplicas: replicas,
		},
	}
	set.Generation = 1
	return set
}

// Custom returns an object of a kind that is not built in.
func Custom(apiVersion, kind, name string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetAPIVersion(apiVersion)
	obj.SetKind(kind)
	obj.SetNamespace(Home)
	obj.SetName(name)
	obj.SetUID(Meta(kind, name, ownersAge).UID)
	obj.SetCreationTimestamp(Ago(ownersAge))
	return obj
}
