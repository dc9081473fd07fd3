package owners_test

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
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
	"github.com/unstick/unstick/internal/wellknown"
)

const patching = "causes: {init-order: {patchTemplate: true}}"

func TestPatchTemplate(t *testing.T) {
	const patches, explained = "init-order: patch-template", "init-order: explained"
	web := rt.WaitsForProxy(rt.Long, rt.Always).Under(ct.Deployment("web")...)
	template := func(edit func(*corev1.PodSpec)) ct.Scene {
		return web.But(ct.Each(func(d *appsv1.Deployment) { edit(&d.Spec.Template.Spec) }))
	}
	twin := ct.Scene{ct.Pod("etl-2", rt.Long, rt.Always, ct.Init("wait-for-db"), ct.Native("cloud-sql-proxy"), ct.Running("wait-for-db", rt.Long))}.Under(ct.Deployment("web")...)
	rt.Run(t, []rt.Row{
		{Name: "a Deployment", Policy: patching, Given: web, Want: patches, Writes: []string{rt.Reserve, "patch Deployment/web template"}, Followed: true},
		{Name: "once for all of its pods", Policy: patching, Given: web.With(twin...), Want: rt.Times(2, patches), Writes: []string{rt.Reserve, "patch Deployment/web template"}, Followed: true},
		{Name: "a StatefulSet", Policy: patching, Given: rt.WaitsForProxy(rt.Long, rt.Always).Under(ct.StatefulSet("etl", 2)), Want: patches, Writes: []string{rt.Reserve, "patch StatefulSet/etl template"}, Followed: true},
		{Name: "a CronJob", Policy: patching, Given: rt.InCronJob(rt.WaitsForProxy(rt.Long), batchv1.ForbidConcurrent), Want: patches, Writes: []string{rt.Reserve, "patch CronJob/nightly template"}, Followed: true},

		{Name: "not without the opt-in", Given: web, Want: explained, Says: "patchTemplate"},
		{Name: "not a DaemonSet", Policy: patching, Given: rt.WaitsForProxy(rt.Long, rt.Always).Under(&appsv1.DaemonSet{ObjectMeta: ct.Meta("DaemonSet", "agent", time.Hour)}), Want: explained},
		{Name: "not when it may only be slow", Policy: patching, Want: explained,
			Given: ct.Scene{rt.ETL(rt.Long, rt.Always, ct.Init("download"), ct.Native("cloud-sql-proxy"), ct.Running("download", rt.Long))}.Under(ct.Deployment("web")...)},
		{Name: "not when the sidecar is injected", Policy: patching, Given: template(func(s *corev1.PodSpec) { s.InitContainers = s.InitContainers[:1] }), Want: explained},
		{Name: "not when the template has been mended", Policy: patching, Given: template(func(s *corev1.PodSpec) { slices.Reverse(s.InitContainers) }), Want: explained},
		{Name: "not when the Deployment has opted out", Policy: patching, Given: web.But(rt.Annotated("Deployment", wellknown.Ignore, "true")), Want: patches + " held by opt-out"},
	})
}

func TestAPatchedTemplateHasOnlyTheSidecarMovedAndItsRunIsThenFailed(t *testing.T) {
	pod := rt.ETL(rt.Long, ct.Init("fetch"), ct.Init("wait-for-db"), ct.Init("migrate"), ct.Native("cloud-sql-proxy"), ct.Init("warm"), ct.Exited("fetch", 0, rt.Long), ct.Running("wait-for-db", rt.Long))
	given := rt.InCronJob(ct.Scene{pod}, batchv1.ForbidConcurrent)
	env := rt.NewEnv(t, patching, given)
	for range 3 {
		env.Sweep()
	}

	want := ct.First[*batchv1.CronJob](given).Spec.JobTemplate.Spec.Template.Spec
	was := want.InitContainers
	want.InitContainers = []corev1.Container{was[0], was[3], was[1], was[2], was[4]}
	assert.Equal(t, want, ct.Stored(env.Fake, ct.First[*batchv1.CronJob](given)).Spec.JobTemplate.Spec.Template.Spec)
	assert.Equal(t, []string{"patch CronJob/nightly template", "patch CronJob/nightly/status evidence", "patch Job/etl/status FailureTarget"}, env.Actions())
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
		return rt.InCronJob(ct.FailingPull(rt.ETL(rt.Long), "main", rt.Image, why), concurrency)
	}
	down, unplaced := pulling(rt.RegistryDown, batchv1.ForbidConcurrent), rt.InCronJob(ct.Unschedulable(rt.ETL(rt.Long), ct.NoNodeMatches), batchv1.ForbidConcurrent)
	rt.Run(t, []rt.Row{
		{Name: "the image has changed", Given: down.But(newImage), Want: "image-pull-failing: fail-job", Writes: rt.FailsRun, Says: "template has changed"},
		{Name: "the node selector has", Given: unplaced.But(edited(onPool)), Want: "unschedulable: fail-job", Writes: rt.FailsRun},

		{Name: "the policy says to explain", Policy: "causes: {unschedulable: {action: explain}}", Given: unplaced.But(edited(onPool)), Want: "unschedulable: explained"},
		{Name: "Kueue changed the Job, and someone has touched the CronJob", Want: "unschedulable: explained",
			Given: unplaced.But(ct.Each(func(j *batchv1.Job) { onPool(&j.Spec.Template.Spec) }), edited(func(*corev1.PodSpec) {}))},
		{Name: "nothing has", Given: down, Want: "image-pull-failing: explained"},
		{Name: "another field has", Given: down.But(edited(onPool)), Want: "image-pull-failing: explained"},
		{Name: "the run blocks nothing", Given: pulling(rt.RegistryDown, batchv1.AllowConcurrent).But(newImage), Want: "image-pull-failing: explained"},
		{Name: "a rate limit passes", Given: pulling(rt.RateLimited, batchv1.ForbidConcurrent).But(newImage), Want: "image-pull-failing: explained"},
		{Name: "a node is coming", Given: unplaced.But(edited(onPool)).With(ct.Normal(rt.ETL(rt.Long), "TriggeredScaleUp", "pod triggered scale-up", time.Minute)), Want: "unschedulable: explained"},
		{Name: "Kueue or a webhook changed the Job, and nobody the CronJob", Want: "unschedulable: explained",
			Given: unplaced.But(ct.Each(func(j *batchv1.Job) { onPool(&j.Spec.Template.Spec) }), ct.Each(func(c *batchv1.CronJob) {
				c.Generation, c.ManagedFields = 3, []metav1.ManagedFieldsEntry{ct.Written("helm", "", ct.Ago(5*time.Hour))}
			}))},
	})
}
