package handlers_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

func TestVolumeSourceMissing(t *testing.T) {
	const fails = "volume-source-missing: fail-job"
	scene := func(age time.Duration) ct.Scene { return inJob(ct.MissingSecret(etl(age), "db-login")) }
	aroundGrace(t, 5*time.Minute, scene, row{want: fails, writes: failsJob("etl"), says: `Secret "db-login"`})

	stuck, pod := scene(20*time.Minute), etl(20*time.Minute)
	secret := ct.First[*corev1.Pod](stuck).Spec.Volumes[0].VolumeSource
	named := corev1.LocalObjectReference{Name: "app-conf"}
	projected := corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{{Secret: &corev1.SecretProjection{LocalObjectReference: named}}}}}
	run(t, []row{
		{name: "a ConfigMap", given: inJob(ct.FailingMount(pod, corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: named}}, `configmap "app-conf" not found`)),
			want: fails, writes: failsJob("etl"), says: `ConfigMap "app-conf"`},
		{name: "a key", given: inJob(ct.FailingMount(pod, secret, "references non-existent secret key: token")),
			want: fails, writes: failsJob("etl"), says: `Secret "db-login"`},
		{name: "a source of a projected volume", given: inJob(ct.FailingMount(pod, projected, `secret "app-conf" not found`)),
			want: fails, writes: failsJob("etl"), says: `Secret "app-conf"`},
		{name: "a later timeout that names no cause does not hide it",
			given: stuck.But(silentFor(time.Minute)).With(ct.Warning(pod, "FailedMount", "Unable to attach or mount volumes: unmounted volumes=[creds], unattached volumes=[creds]: timed out waiting for the condition", 18*time.Minute, 0)),
			want:  fails, writes: failsJob("etl")},
		{name: "a complaint ten minutes old still counts", given: stuck.But(silentFor(10 * time.Minute)), want: fails, writes: failsJob("etl")},

		{name: "an older complaint does not", given: stuck.But(silentFor(10*time.Minute + time.Second)), want: fails + " held by unconfirmed"},
		{name: "the complaint was not repeated after the grace", given: scene(6 * time.Minute).But(silentFor(time.Minute + time.Second)), want: fails + " held by unconfirmed"},
		{name: "the pod has since started", given: stuck.But(onPods(ct.Running("main", 0)))},
		{name: "an init container has since started", given: stuck.But(onPods(ct.Init("fetch"), ct.Running("fetch", 0)))},
		{name: "the kubelet has gone on to pull the image", given: stuck.With(ct.Normal(pod, "Pulling", `Pulling image "`+image+`"`, 0))},
		{name: "the sandbox is up", given: stuck.But(ct.Each(func(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionTrue })), want: "not-starting: waiting"},
		{name: "the Event is about an earlier pod of the same name", given: stuck.But(ct.Each(func(e *corev1.Event) { e.InvolvedObject.UID = "earlier" })), want: "not-starting: waiting"},
		{name: "the Secret is optional", given: stuck.But(ct.Each(func(p *corev1.Pod) { p.Spec.Volumes[0].Secret.Optional = new(true) })), want: "not-starting: waiting"},
		{name: "the pod does not use that Secret", given: inJob(ct.FailingMount(pod, secret, `secret "other" not found`)), want: "not-starting: waiting"},
		{name: "the kubelet's cache says nothing of the Secret", given: inJob(ct.FailingMount(pod, secret, "failed to sync secret cache: timed out waiting for the condition")), want: "volume-failing: explained"},
		{name: "the Secret came, and another volume is slow",
			given: stuck.But(silentFor(5 * time.Minute)).With(ct.Warning(pod, "FailedAttachVolume", multiAttach, 4*time.Minute, 0)), want: "volume-failing: waiting"},
		{name: "the grace counts from when the failure became this one",
			given: inJob(ct.FailingMount(pod, secret, "failed to sync secret cache: timed out waiting for the condition")).But(silentFor(3 * time.Minute)).
				With(ct.Warning(pod, "FailedMount", ct.First[*corev1.Event](stuck).Message, time.Minute, 0)),
			want: "volume-source-missing: waiting"},
	})
}

func TestVolumeRefused(t *testing.T) {
	hostPath := corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/srv/data", Type: new(corev1.HostPathDirectory)}}
	scene := func(age time.Duration) ct.Scene {
		return inJob(ct.FailingMount(etl(age), hostPath, "hostPath type check failed: /srv/data is not a directory"))
	}
	aroundGrace(t, 5*time.Minute, scene, row{want: "volume-refused: fail-job", writes: failsJob("etl"), says: "/srv/data"})
	run(t, []row{
		{name: "the kubelet has stopped complaining", given: scene(long).But(silentFor(11 * time.Minute)), want: "volume-refused: fail-job held by unconfirmed"},
		{name: "a message that is not known", given: inJob(ct.FailingMount(etl(long), hostPath, "the moon is in the wrong phase")), want: "volume-failing: explained"},
	})
}

const multiAttach = `Multi-Attach error for volume "pvc-1a2b" Volume is already exclusively attached to one node and can't be attached to another`

func TestVolumeFailing(t *testing.T) {
	scene := func(age time.Duration) ct.Scene {
		return inJob(ct.Scene{etl(age), ct.Complaint(etl(age), "FailedAttachVolume", multiAttach)})
	}
	aroundGrace(t, 15*time.Minute, scene, row{want: "volume-failing: explained"})
	run(t, []row{
		{name: "a policy may ask for the remedy", policy: remedying("volume-failing"), given: scene(long), want: "volume-failing: fail-job", writes: failsJob("etl")},
		{name: "the volume has since been attached", policy: remedying("volume-failing"),
			given: scene(long).But(silentFor(time.Minute)).With(ct.Normal(etl(long), "SuccessfulAttachVolume", `AttachVolume.Attach succeeded for volume "pvc-1a2b"`, 0))},
	})
}
