package handlers_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

// blockedRollout gives the pods of some scenes a StatefulSet "db" whose template has since changed.
func blockedRollout(scenes ...ct.Scene) (all ct.Scene) {
	set := ct.StatefulSet("db", int32(len(scenes)))
	set.Status.UpdateRevision = "db-new"
	for _, s := range scenes {
		all = all.With(s.Under(set)...)
	}
	return all
}

func brokenMember(name string, age time.Duration) ct.Scene {
	return ct.MissingImage(ct.Pod(name, age, always), "main", image)
}

func TestRolloutBlocked(t *testing.T) {
	const deletes, twin = "rollout-blocked: delete-pod", "image-unavailable: explained"
	scene := func(age time.Duration) ct.Scene { return blockedRollout(brokenMember("db-0", age)) }
	aroundGrace(t, 5*time.Minute, scene, row{want: deletes, writes: deletesPod("db-0")})

	but := func(edit func(*appsv1.StatefulSet)) ct.Scene { return scene(long).But(ct.Each(edit)) }
	updated := ct.Label(appsv1.StatefulSetRevisionLabel, "db-new")
	run(t, []row{
		{name: "a crash loop, whose exit is saved first", given: blockedRollout(ct.CrashLoop(ct.Pod("db-0", long, always), "main", 1)),
			want: deletes, writes: []string{reserve, "patch StatefulSet/db/status evidence", "delete Pod/db-0"}},
		{name: "at the partition", want: deletes, writes: deletesPod("db-1"),
			given: blockedRollout(brokenMember("db-1", long), atWork("db-0")).But(ct.Each(func(s *appsv1.StatefulSet) { s.Spec.UpdateStrategy.RollingUpdate.Partition = new(int32(1)) }))},
		{name: "one at a time, the lowest first", given: blockedRollout(brokenMember("db-0", long), brokenMember("db-1", long)),
			want: deletes + " | " + deletes + " held by work", writes: deletesPod("db-0")},

		{name: "the pod is healthy", given: blockedRollout(atWork("db-0"))},
		{name: "the pod runs, and is slow to be ready", given: blockedRollout(atWork("db-0")).But(onPods(func(p *corev1.Pod) { p.Status.ContainerStatuses[0].Ready = false }))},
		{name: "it waits out a rate limit", given: blockedRollout(ct.FailingPull(ct.Pod("db-0", long, always), "main", image, rateLimited)), want: "image-pull-failing: explained"},
		{name: "the template has not changed", given: but(func(s *appsv1.StatefulSet) { s.Status.UpdateRevision = "db-old" }), want: twin},
		{name: "the controller has not seen the last change", given: but(func(s *appsv1.StatefulSet) { s.Generation++ }), want: twin},
		{name: "the strategy is OnDelete", given: but(func(s *appsv1.StatefulSet) {
			s.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
		}), want: twin},
		{name: "below the partition", given: but(func(s *appsv1.StatefulSet) { s.Spec.UpdateStrategy.RollingUpdate.Partition = new(int32(1)) }), want: twin},
		{name: "the set is being deleted", given: scene(long).But(deleted("StatefulSet", 0)), want: twin},
		{name: "the template changed a minute ago", want: "rollout-blocked: waiting",
			given: but(func(s *appsv1.StatefulSet) {
				s.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("helm", "", ct.Ago(time.Minute))}
			})},
		{name: "the kubelet has stopped complaining", given: scene(long).But(silentFor(11 * time.Minute)), want: deletes + " held by unconfirmed"},
		{name: "another pod is terminating", want: deletes + " held by work",
			given: blockedRollout(brokenMember("db-0", long), atWork("db-1").But(deleted("Pod", 0)))},
		{name: "a lower pod has not been made again yet", want: deletes + " held by work", says: "is missing",
			given: blockedRollout(brokenMember("db-1", long), atWork("db-2"))},
		{name: "an updated pod is not ready yet", given: blockedRollout(brokenMember("db-0", long), ct.Scene{ct.Pod("db-1", time.Second, always, updated)}), want: deletes + " held by work"},
		{name: "only a sidecar is stuck, and the database runs", want: "rollout-blocked: explained",
			given: blockedRollout(ct.MissingImage(ct.Pod("db-0", long, always, ct.Running("main", long)), "exporter", image))},
	})
}
