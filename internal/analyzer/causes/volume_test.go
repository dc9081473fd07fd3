package causes_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestVolumeSourceMissing(t *testing.T) {
	const fails = "volume-source-missing: fail-job"
	scene := func(age time.Duration) ct.Scene { return rt.InJob(ct.MissingSecret(rt.ETL(age), "db-login")) }
	rt.AroundGrace(t, 5*time.Minute, scene, rt.Row{Want: fails, Writes: rt.FailsJob("etl"), Says: `Secret "db-login"`})

	stuck, pod := scene(20*time.Minute), rt.ETL(20*time.Minute)
	secret := ct.First[*corev1.Pod](stuck).Spec.Volumes[0].VolumeSource
	named := corev1.LocalObjectReference{Name: "app-conf"}
	projected := corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{LocalObjectReference: named}}}}}
	rt.Run(t, []rt.Row{
		{Name: "a ConfigMap", Given: rt.InJob(ct.FailingMount(pod, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: named}}, `configmap "app-conf" not found`)),
			Want: fails, Writes: rt.FailsJob("etl"), Says: `ConfigMap "app-conf"`},
		{Name: "a key", Given: rt.InJob(ct.FailingMount(pod, secret, "references non-existent secret key: token")),
			Want: fails, Writes: rt.FailsJob("etl"), Says: `Secret "db-login"`},
		{Name: "a source of a projected volume", Given: rt.InJob(ct.FailingMount(pod, projected, `secret "app-conf" not found`)),
			Want: fails, Writes: rt.FailsJob("etl"), Says: `Secret "app-conf"`},
		{Name: "a later timeout that names no cause does not hide it",
			Given: stuck.But(rt.SilentFor(time.Minute)).With(ct.Warning(pod, "FailedMount", "Unable to attach or mount volumes: unmounted volumes=[creds], unattached volumes=[creds]: timed out waiting for the condition", 18*time.Minute, 0)),
			Want:  fails, Writes: rt.FailsJob("etl")},
		{Name: "a failure counts until the next attempt", Given: stuck.But(rt.SilentFor(2 * time.Minute)), Want: fails, Writes: rt.FailsJob("etl")},

		{Name: "an older complaint does not", Given: stuck.But(rt.SilentFor(10*time.Minute + time.Second)), Want: fails + " held by unconfirmed"},
		{Name: "the complaint was not repeated after the grace", Given: scene(6 * time.Minute).But(rt.SilentFor(time.Minute + time.Second)), Want: fails + " held by unconfirmed"},
		{Name: "the pod has since started", Given: stuck.But(rt.OnPods(ct.Running("main", 0)))},
		{Name: "an init container has since started", Given: stuck.But(rt.OnPods(ct.Init("fetch"), ct.Running("fetch", 0)))},
		{Name: "the kubelet has gone on to pull the image", Given: stuck.With(ct.Normal(pod, "Pulling", `Pulling image "`+rt.Image+`"`, 0))},
		{Name: "the sandbox is up", Given: stuck.But(ct.Each(func(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionTrue })), Want: "not-starting: waiting"},
		{Name: "the Event is about an earlier pod of the same name", Given: stuck.But(ct.Each(func(e *corev1.Event) { e.InvolvedObject.UID = "earlier" })), Want: "not-starting: waiting"},
		{Name: "the Secret is optional", Given: stuck.But(ct.Each(func(p *corev1.Pod) { p.Spec.Volumes[0].Secret.Optional = new(true) })), Want: "not-starting: waiting"},
		{Name: "the pod does not use that Secret", Given: rt.InJob(ct.FailingMount(pod, secret, `secret "other" not found`)), Want: "not-starting: waiting"},
		{Name: "the kubelet's cache says nothing of the Secret", Given: rt.InJob(ct.FailingMount(pod, secret, "failed to sync secret cache: timed out waiting for the condition")), Want: "volume-failing: explained"},
		{Name: "the Secret came, and another volume is slow",
			Given: stuck.But(rt.SilentFor(5 * time.Minute)).With(ct.Warning(pod, "FailedAttachVolume", multiAttach, 4*time.Minute, 0)), Want: "volume-failing: waiting"},
		{Name: "the grace counts from when the failure became this one",
			Given: rt.InJob(ct.FailingMount(pod, secret, "failed to sync secret cache: timed out waiting for the condition")).But(rt.SilentFor(3 * time.Minute)).
				With(ct.Warning(pod, "FailedMount", ct.First[*corev1.Event](stuck).Message, time.Minute, 0)),
			Want: "volume-source-missing: waiting"},
	})
}

func TestVolumeRefused(t *testing.T) {
	hostPath := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/srv/data", Type: new(corev1.HostPathDirectory)}}
	scene := func(age time.Duration) ct.Scene {
		return rt.InJob(ct.FailingMount(rt.ETL(age), hostPath, "hostPath type check failed: /srv/data is not a directory"))
	}
	rt.AroundGrace(t, 5*time.Minute, scene, rt.Row{Want: "volume-refused: fail-pod", Writes: rt.FailsPodForARetry, Says: "/srv/data"})
	rt.Run(t, []rt.Row{
		{Name: "the kubelet has stopped complaining", Given: scene(rt.Long).But(rt.SilentFor(11 * time.Minute)), Want: "volume-refused: fail-pod held by unconfirmed"},
		{Name: "a message that is not known", Given: rt.InJob(ct.FailingMount(rt.ETL(rt.Long), hostPath, "the moon is in the wrong phase")), Want: "volume-failing: explained"},
	})
}

const multiAttach = `Multi-Attach error for volume "pvc-1a2b" Volume is already exclusively attached to one node and can't be attached to another`

func TestVolumeFailing(t *testing.T) {
	scene := func(age time.Duration) ct.Scene {
		return rt.InJob(ct.Scene{rt.ETL(age), ct.Complaint(rt.ETL(age), "FailedAttachVolume", multiAttach)})
	}
	rt.AroundGrace(t, 15*time.Minute, scene, rt.Row{Want: "volume-failing: explained"})
	rt.Run(t, []rt.Row{
		{Name: "a policy may ask for the remedy", Policy: rt.Remedying("volume-failing"), Given: scene(rt.Long), Want: "volume-failing: fail-pod", Writes: rt.FailsPod},
		{Name: "the volume has since been attached", Policy: rt.Remedying("volume-failing"),
			Given: scene(rt.Long).But(rt.SilentFor(time.Minute)).With(ct.Normal(rt.ETL(rt.Long), "SuccessfulAttachVolume", `AttachVolume.Attach succeeded for volume "pvc-1a2b"`, 0))},
	})
}
