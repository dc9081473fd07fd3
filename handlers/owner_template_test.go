package handlers_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	"github.com/unstick/unstick/internal/wellknown"
)

const patching = "causes: {init-order: {patchTemplate: true}}"

func TestPatchTemplate(t *testing.T) {
	const patches, explained = "init-order: patch-template", "init-order: explained"
	web := waitsForProxy(long, always).Under(ct.Deployment("web")...)
	template := func(edit func(*corev1.PodSpec)) ct.Scene {
		return web.But(ct.Each(func(d *appsv1.Deployment) { edit(&d.Spec.Template.Spec) }))
	}
	twin := ct.Scene{ct.Pod("etl-2", long, always, ct.Init("wait-for-db"), ct.Native("cloud-sql-proxy"), ct.Running("wait-for-db", long))}.Under(ct.Deployment("web")...)
	run(t, []row{
		{name: "a Deployment", policy: patching, given: web, want: patches, writes: []string{reserve, "patch Deployment/web template"}, followed: true},
		{name: "once for all of its pods", policy: patching, given: web.With(twin...), want: times(2, patches), writes: []string{reserve, "patch Deployment/web template"}, followed: true},
		{name: "a StatefulSet", policy: patching, given: waitsForProxy(long, always).Under(ct.StatefulSet("etl", 2)), want: patches, writes: []string{reserve, "patch StatefulSet/etl template"}, followed: true},
		{name: "a CronJob", policy: patching, given: inCronJob(waitsForProxy(long), batchv1.ForbidConcurrent), want: patches, writes: []string{reserve, "patch CronJob/nightly template"}, followed: true},

		{name: "not without the opt-in", given: web, want: explained, says: "patchTemplate"},
		{name: "not a DaemonSet", policy: patching, given: waitsForProxy(long, always).Under(&appsv1.DaemonSet{ObjectMeta: ct.Meta("DaemonSet", "agent", time.Hour)}), want: explained},
		{name: "not when it may only be slow", policy: patching, want: explained,
			given: ct.Scene{etl(long, always, ct.Init("download"), ct.Native("cloud-sql-proxy"), ct.Running("download", long))}.Under(ct.Deployment("web")...)},
		{name: "not when the sidecar is injected", policy: patching, given: template(func(s *corev1.PodSpec) { s.InitContainers = s.InitContainers[:1] }), want: explained},
		{name: "not when the template has been mended", policy: patching, given: template(func(s *corev1.PodSpec) { slices.Reverse(s.InitContainers) }), want: explained},
		{name: "not when the Deployment has opted out", policy: patching, given: web.But(annotated("Deployment", wellknown.Ignore, "true")), want: patches + " held by opt-out"},
	})
}

func TestAPatchedTemplateHasOnlyTheSidecarMovedAndItsRunIsThenFailed(t *testing.T) {
	pod := etl(long, ct.Init("fetch"), ct.Init("wait-for-db"), ct.Init("migrate"), ct.Native("cloud-sql-proxy"), ct.Init("warm"), ct.Exited("fetch", 0, long), ct.Running("wait-for-db", long))
	given := inCronJob(ct.Scene{pod}, batchv1.ForbidConcurrent)
	w := newWorld(t, patching, given)
	for range 3 {
		w.sweep()
	}

	want := ct.First[*batchv1.CronJob](given).Spec.JobTemplate.Spec.Template.Spec
	was := want.InitContainers
	want.InitContainers = []corev1.Container{was[0], was[3], was[1], was[2], was[4]}
	assert.Equal(t, want, ct.Stored(w.Fake, ct.First[*batchv1.CronJob](given)).Spec.JobTemplate.Spec.Template.Spec)
	assert.Equal(t, []string{"patch CronJob/nightly template", "patch Job/etl/status FailureTarget"}, w.Actions())
}

func TestARunThatBlocksItsOwnCureIsFailed(t *testing.T) {
	edited := func(edit func(*corev1.PodSpec)) ct.Edit {
		return ct.Each(func(c *batchv1.CronJob) {
			edit(&c.Spec.JobTemplate.Spec.Template.Spec)
			c.Generation, c.ManagedFields = 2, []metav1.ManagedFieldsEntry{ct.Written("helm", "", ct.Ago(time.Minute))}
		})
	}
	newImage := edited(func(s *corev1.PodSpec) { s.Containers[0].Image = "mirror.example.com/shop/etl:9" })
	onPool := func(s *corev1.PodSpec) { s.NodeSelector = map[string]string{"pool": "batch"} }
	pulling := func(why string, concurrency batchv1.ConcurrencyPolicy) ct.Scene {
		return inCronJob(ct.FailingPull(etl(long), "main", image, why), concurrency)
	}
	down, unplaced := pulling(registryDown, batchv1.ForbidConcurrent), inCronJob(ct.Unschedulable(etl(long), ct.NoNodeMatches), batchv1.ForbidConcurrent)
	run(t, []row{
		{name: "the image has changed", given: down.But(newImage), want: "image-pull-failing: fail-job", writes: failsJob("etl"), says: "template has changed"},
		{name: "the node selector has", given: unplaced.But(edited(onPool)), want: "unschedulable: fail-job", writes: failsJob("etl")},

		{name: "nothing has", given: down, want: "image-pull-failing: explained"},
		{name: "another field has", given: down.But(edited(onPool)), want: "image-pull-failing: explained"},
		{name: "the run blocks nothing", given: pulling(registryDown, batchv1.AllowConcurrent).But(newImage), want: "image-pull-failing: explained"},
		{name: "a rate limit passes", given: pulling(rateLimited, batchv1.ForbidConcurrent).But(newImage), want: "image-pull-failing: explained"},
		{name: "a node is coming", given: unplaced.But(edited(onPool)).With(ct.Normal(etl(long), "TriggeredScaleUp", "pod triggered scale-up", time.Minute)), want: "unschedulable: explained"},
		{name: "Kueue or a webhook changed the Job, and nobody the CronJob", want: "unschedulable: explained",
			given: unplaced.But(ct.Each(func(j *batchv1.Job) { onPool(&j.Spec.Template.Spec) }), ct.Each(func(c *batchv1.CronJob) {
				c.Generation, c.ManagedFields = 3, []metav1.ManagedFieldsEntry{ct.Written("helm", "", ct.Ago(5*time.Hour))}
			}))},
	})
}
