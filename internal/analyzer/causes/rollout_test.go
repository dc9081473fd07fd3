package causes_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestRolloutBlocked(t *testing.T) {
	const deletes, twin = "rollout-blocked: delete-pod", "image-unavailable: explained"
	scene := func(age time.Duration) ct.Scene { return rt.BlockedRollout(rt.BrokenReplica("db-0", age)) }
	rt.AroundGrace(t, 5*time.Minute, scene, rt.Row{Want: deletes, Writes: rt.DeletesPod("db-0")})

	but := func(edit func(*appsv1.StatefulSet)) ct.Scene { return scene(rt.Long).But(ct.Each(edit)) }
	updated := ct.Label(appsv1.StatefulSetRevisionLabel, "db-new")
	rt.Run(t, []rt.Row{
		{Name: "a crash loop, whose exit is saved first", Given: rt.BlockedRollout(ct.CrashLoop(ct.Pod("db-0", rt.Long, rt.Always), "main", 1)),
			Want: deletes, Writes: []string{rt.Reserve, "patch StatefulSet/db/status evidence", "delete Pod/db-0"}},
		{Name: "at the partition", Want: deletes, Writes: rt.DeletesPod("db-1"),
			Given: rt.BlockedRollout(rt.BrokenReplica("db-1", rt.Long), rt.Working("db-0")).But(ct.Each(func(s *appsv1.StatefulSet) { s.Spec.UpdateStrategy.RollingUpdate.Partition = new(int32(1)) }))},
		{Name: "one at a time, the lowest first", Given: rt.BlockedRollout(rt.BrokenReplica("db-0", rt.Long), rt.BrokenReplica("db-1", rt.Long)),
			Want: deletes + " | " + deletes + " held by work", Writes: rt.DeletesPod("db-0")},

		{Name: "the pod is healthy", Given: rt.BlockedRollout(rt.Working("db-0"))},
		{Name: "the pod runs, and is slow to be ready", Want: "not-ready: explained", Given: rt.BlockedRollout(rt.Working("db-0")).But(rt.OnPods(func(p *corev1.Pod) { p.Status.ContainerStatuses[0].Ready = false }))},
		{Name: "it waits out a rate limit", Given: rt.BlockedRollout(ct.FailingPull(ct.Pod("db-0", rt.Long, rt.Always), "main", rt.Image, rt.RateLimited)), Want: "image-pull-failing: explained"},
		{Name: "the template has not changed", Given: but(func(s *appsv1.StatefulSet) { s.Status.UpdateRevision = "db-old" }), Want: twin},
		{Name: "the controller has not seen the last change", Given: but(func(s *appsv1.StatefulSet) { s.Generation++ }), Want: twin},
		{Name: "the strategy is OnDelete", Given: but(func(s *appsv1.StatefulSet) {
			s.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
		}), Want: twin},
		{Name: "below the partition", Given: but(func(s *appsv1.StatefulSet) { s.Spec.UpdateStrategy.RollingUpdate.Partition = new(int32(1)) }), Want: twin},
		{Name: "the set is being deleted", Given: scene(rt.Long).But(rt.Deleted("StatefulSet", 0)), Want: twin},
		{Name: "the template changed a minute ago", Want: "rollout-blocked: waiting",
			Given: but(func(s *appsv1.StatefulSet) {
				s.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("helm", "", ct.Ago(time.Minute))}
			})},
		{Name: "the kubelet has stopped complaining", Given: scene(rt.Long).But(rt.SilentFor(11 * time.Minute)), Want: deletes + " held by unconfirmed"},
		{Name: "another pod is terminating", Want: deletes + " held by work",
			Given: rt.BlockedRollout(rt.BrokenReplica("db-0", rt.Long), rt.Working("db-1").But(rt.Deleted("Pod", 0)))},
		{Name: "a lower pod has not been made again yet", Want: deletes + " held by work", Says: "is missing",
			Given: rt.BlockedRollout(rt.BrokenReplica("db-1", rt.Long), rt.Working("db-2"))},
		{Name: "an updated pod is not ready yet", Given: rt.BlockedRollout(rt.BrokenReplica("db-0", rt.Long), ct.Scene{ct.Pod("db-1", time.Second, rt.Always, updated)}), Want: deletes + " held by work"},
		{Name: "only a sidecar is stuck, and the database runs", Want: "rollout-blocked: explained",
			Given: rt.BlockedRollout(ct.MissingImage(ct.Pod("db-0", rt.Long, rt.Always, ct.Running("main", rt.Long)), "exporter", rt.Image))},
	})
}
