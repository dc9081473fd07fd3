package controllers_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

const (
	refused     = "replicas-refused: explained"
	unavailable = "replicas-unavailable: explained"
	overQuota   = `pods "web-x7k2p" is forbidden: exceeded quota: team, requested: requests.memory=64Mi, used: requests.memory=0, limited: requests.memory=16Mi`
)

// podless is a ReplicaSet with no pod, and its Deployment.
func podless() ct.Scene {
	owners := ct.Deployment("web")
	return ct.Scene{owners[0]}.Under(owners[1]).But(
		ct.Each(func(set *appsv1.ReplicaSet) { set.Status = appsv1.ReplicaSetStatus{} }),
		ct.Each(func(d *appsv1.Deployment) { d.Status = appsv1.DeploymentStatus{} }))
}

func refusal(about kube.Object, age time.Duration) *corev1.Event {
	return ct.Warning(about, "FailedCreate", "Error creating: "+overQuota, age, 0)
}

func condition(name appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason string, ago time.Duration) ct.Edit {
	return ct.Each(func(d *appsv1.Deployment) {
		d.Spec.ProgressDeadlineSeconds = new(int32(3600))
		d.Status.Conditions = append(d.Status.Conditions, appsv1.DeploymentCondition{
			Type: name, Status: status, Reason: reason, LastTransitionTime: ct.Ago(ago), LastUpdateTime: ct.Ago(ago),
		})
	})
}

func TestReplicasRefused(t *testing.T) {
	scene := func(age time.Duration) ct.Scene { return podless().With(refusal(podless()[0], age)) }
	rt.AroundGrace(t, 5*time.Minute, scene, rt.Row{Want: refused, Says: `ResourceQuota "team"`})

	set := ct.StatefulSet("db", 1)
	set.Status.Replicas, set.Status.ReadyReplicas = 0, 0
	daemons := &appsv1.DaemonSet{ObjectMeta: ct.Meta("DaemonSet", "agent", rt.Long)}
	daemons.Generation = 1
	rt.Run(t, []rt.Row{
		{Name: "a StatefulSet", Given: ct.Scene{set, refusal(set, rt.Long)}, Want: refused, Says: "0 of 1 pod ready"},
		{Name: "a DaemonSet that has no status yet", Given: ct.Scene{daemons, refusal(daemons, rt.Long)}, Want: refused},
		{Name: "a ReplicaSet by itself", Given: ct.Scene{podless()[0], refusal(podless()[0], rt.Long)}.But(func(obj kube.Object) { obj.SetOwnerReferences(nil) }), Want: refused},
		{Name: "the Events have expired", Want: refused, Says: `ResourceQuota "team"`, Given: podless().But(ct.Each(func(set *appsv1.ReplicaSet) {
			set.Status.Conditions = []appsv1.ReplicaSetCondition{{
				Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: overQuota, LastTransitionTime: ct.Ago(time.Hour),
			}}
		}))},
		{Name: "a pod has been created since", Given: ct.Scene{ct.Pod("db-0", time.Second, rt.Always)}.Under(set).With(refusal(set, rt.Long)).But(rt.SilentFor(time.Minute))},
		{Name: "it is paused", Given: scene(rt.Long).But(ct.Each(func(d *appsv1.Deployment) { d.Spec.Paused = true }))},
		{Name: "it is scaled to zero", Given: scene(rt.Long).But(ct.Each(func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(0)) }))},
		{Name: "its template asks for a longer grace", Want: "replicas-refused: waiting", Given: scene(rt.Long).But(ct.Each(func(d *appsv1.Deployment) {
			d.Spec.Template.Annotations = map[string]string{wellknown.Grace: "2h"}
		}))},
	})
}

func TestPodsThatTheKubeletRejectsAsTheyCome(t *testing.T) {
	rejected := func(name string, age time.Duration) ct.Scene {
		pod := ct.Pod(name, age, rt.Always)
		pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "SysctlForbidden", Message: `Pod was rejected: forbidden sysctl: "net.core.somaxconn" not allowlisted`}
		return ct.Scene{pod}.Under(podless()...)
	}
	rt.Run(t, []rt.Row{
		{Name: "again and again", Given: podless().With(rejected("web-1", rt.Long)...).With(rejected("web-2", time.Minute)...), Want: refused, Says: "net.core.somaxconn"},
		{Name: "once", Given: podless().With(rejected("web-2", time.Minute)...)},
	})
}

func TestReplicasUnavailable(t *testing.T) {
	down := func(age time.Duration) ct.Scene {
		return podless().But(condition(appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", age))
	}
	rt.AroundGrace(t, 15*time.Minute, down, rt.Row{Want: unavailable, Says: "0 of 1 pod ready", SweepOnly: true})

	behind := func(edit func(*appsv1.StatefulSet)) ct.Scene {
		set := ct.StatefulSet("db", 3)
		set.Status.Replicas, set.Status.ReadyReplicas, set.Status.UpdatedReplicas, set.Status.UpdateRevision = 3, 3, 1, "db-new"
		set.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("kube-controller-manager", "status", ct.Ago(time.Hour))}
		edit(set)
		return ct.Scene{set}
	}
	gated := ct.Pod("web-1", rt.Long, rt.Always)
	gated.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/queue"}}
	rt.Run(t, []rt.Row{
		{Name: "its progress deadline is exceeded", Want: unavailable, Says: "ProgressDeadlineExceeded",
			Given: podless().But(condition(appsv1.DeploymentProgressing, corev1.ConditionFalse, "ProgressDeadlineExceeded", time.Second))},
		{Name: "a rollout within its own deadline", Given: down(rt.Long).But(condition(appsv1.DeploymentProgressing, corev1.ConditionTrue, "ReplicaSetUpdated", 30*time.Minute))},
		{Name: "a Job gets no pod", Given: ct.Scene{ct.Job("etl", rt.Long)}, Want: unavailable, Says: "no pod"},
		{Name: "a Job gets no further pod", Given: halfway(ct.Written("kube-controller-manager", "status", ct.Ago(time.Hour))), Want: unavailable, Says: "no further pod"},
		{Name: "a Job is in back-off", Given: halfway(ct.Written("kube-controller-manager", "status", ct.Ago(9*time.Minute)))},
		{Name: "a Job may be between two pods", Given: halfway()},
		{Name: "a Job is new", Given: ct.Scene{ct.Job("etl", time.Minute)}},
		{Name: "a gate holds its pod", Given: podless().With(ct.Scene{gated}.Under(podless()...)...), Want: unavailable, Says: "example.com/queue"},
		{Name: "a rollout has stopped", Given: behind(func(*appsv1.StatefulSet) {}), Want: unavailable, Says: "replace 2 pods"},
		{Name: "it may have been scaled up a moment ago", Want: "replicas-unavailable: waiting", Given: behind(func(set *appsv1.StatefulSet) {
			set.ManagedFields, set.Status.ReadyReplicas, set.Status.UpdatedReplicas = nil, 2, 3
		})},
		{Name: "its status has not moved since", Want: unavailable, Given: behind(func(set *appsv1.StatefulSet) {
			set.Status.ReadyReplicas, set.Status.UpdatedReplicas = 2, 3
		})},
		{Name: "a rollout moves", Given: behind(func(set *appsv1.StatefulSet) { set.ManagedFields[0].Time = new(ct.Ago(time.Minute)) })},
		{Name: "a partition", Given: behind(func(set *appsv1.StatefulSet) { set.Spec.UpdateStrategy.RollingUpdate.Partition = new(int32(2)) })},
		{Name: "OnDelete", Given: behind(func(set *appsv1.StatefulSet) {
			set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
		})},
	})
}

func TestAWorkloadIsNotReportedBesideItsPod(t *testing.T) {
	down := condition(appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", rt.Long)
	broken := func(age time.Duration) ct.Scene { return rt.BrokenReplica("web-1", age).Under(podless()...).But(down) }
	rt.Run(t, []rt.Row{
		{Name: "a stuck pod", Given: broken(rt.Long), Want: "image-unavailable: explained"},
		{Name: "a cause that the policy ignores", Policy: "causes: {image-unavailable: {action: ignore}}", Given: broken(rt.Long)},
		{Name: "a new pod does not end the outage", Given: broken(time.Minute), Want: "image-unavailable: explained"},
	})
}

// halfway is a Job with one of three completions, and no pod.
func halfway(written ...metav1.ManagedFieldsEntry) ct.Scene {
	job := ct.Job("etl", rt.Long)
	job.ManagedFields, job.Spec.Completions = written, new(int32(3))
	job.Status.Active, job.Status.Succeeded, job.Status.Failed = 0, 1, 1
	return ct.Scene{job}
}
