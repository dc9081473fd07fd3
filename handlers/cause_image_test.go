package handlers_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
)

const (
	registryDown = `failed to do request: Head "https://reg.example.com/v2/shop/etl/manifests/9": dial tcp 192.0.2.10:443: connect: connection refused`
	rateLimited  = `unexpected status from HEAD request to https://reg.example.com/v2/shop/etl/manifests/9: 429 Too Many Requests`
	unauthorised = `failed to authorize: failed to fetch anonymous token: unexpected status from GET request to https://reg.example.com/token: 401 Unauthorized`
)

func TestImageInvalid(t *testing.T) {
	waiting := func(age time.Duration, reason, eventReason, message string) ct.Scene {
		pod := etl(age, ct.Waiting("main", reason, message))
		return inJob(ct.Scene{pod, ct.Of("main", ct.Complaint(pod, eventReason, message)), ct.Of("main", ct.Complaint(pod, "Failed", "Error: "+reason))})
	}
	scene := func(age time.Duration) ct.Scene {
		return waiting(age, "InvalidImageName", "InspectFailed",
			`Failed to apply default image tag "localhost/ETL:$(TAG)": couldn't parse image name "localhost/ETL:$(TAG)": invalid reference format: repository name (ETL) must be lowercase`)
	}
	aroundGrace(t, 2*time.Minute, scene, row{want: "image-invalid: fail-job", writes: failsJob("etl")})
	run(t, []row{
		{name: "never pulled and not on the node", want: "image-invalid: fail-job", writes: failsJob("etl"),
			given: waiting(long, "ErrImageNeverPull", "ErrImageNeverPull", `Container image "localhost/absent:1" is not present with pull policy of Never`)},
		{name: "the name was corrected and the container runs", given: scene(long).But(onPods(ct.Running("main", 0)))},
	})
}

func TestImageUnavailable(t *testing.T) {
	const fails = "image-unavailable: fail-job"
	scene := func(age time.Duration) ct.Scene { return inJob(ct.MissingImage(etl(age), "main", image)) }
	aroundGrace(t, 5*time.Minute, scene, row{want: fails, writes: failsJob("etl"), says: image})

	pod := etl(long)
	oldKubelet := onPods(ct.Waiting("main", "ImagePullBackOff", `Back-off pulling image "`+image+`"`))
	run(t, []row{
		{name: "the registry does not allow it", given: inJob(ct.FailingPull(pod, "main", image, unauthorised)), want: fails, writes: failsJob("etl")},
		{name: "only the Event says why", given: scene(long).But(oldKubelet), want: fails, writes: failsJob("etl")},
		{name: "only the status says why", want: fails, writes: failsJob("etl"),
			given: scene(long).Without(kube.Events).With(ct.Of("main", ct.Complaint(pod, "Failed", "Error: ImagePullBackOff")))},
		{name: "of a native sidecar", given: inJob(ct.MissingImage(etl(long, ct.Native("proxy")), "proxy", image)), want: fails, writes: failsJob("etl")},
		{name: "while a mesh's proxy runs", given: inJob(ct.MissingImage(etl(long, ct.Running("istio-proxy", long)), "main", image)), want: fails, writes: failsJob("etl")},

		{name: "nothing says why", want: "image-pull-failing: explained",
			given: scene(long).But(oldKubelet).Without(kube.Events).With(ct.Of("main", ct.Complaint(pod, "Failed", "Error: ImagePullBackOff")))},
		{name: "the kubelet has no Events", given: scene(long).Without(kube.Events), want: fails + " held by unconfirmed"},
		{name: "the tag has been pushed, and a slow pull is under way", want: fails + " held by unconfirmed",
			given: scene(long).But(silentFor(2 * time.Minute)).With(ct.Of("main", ct.Normal(pod, "Pulling", `Pulling image "`+image+`"`, time.Minute)))},
		{name: "the pod's image was corrected", given: scene(long).But(onPods(ct.Spec("main", func(c *corev1.Container) { c.Image = "reg.example.com/shop/etl:10" }))),
			want: fails + " held by unconfirmed"},
		{name: "the registry was down until a minute ago", want: "image-unavailable: waiting",
			given: inJob(ct.FailingPull(pod, "main", image, registryDown)).With(scene(long)[0], ct.Of("main", ct.Warning(pod, "Failed", ct.First[*corev1.Event](scene(long)).Message, time.Minute, 0)))},
		{name: "the registry refused at first, and is now down", want: "image-pull-failing: explained",
			given: scene(long).With(inJob(ct.FailingPull(pod, "main", image, registryDown))[0])},
		{name: "of a sidecar, while the work runs", given: inJob(ct.MissingImage(etl(long, ct.Running("main", long)), "fluent-bit", image)), want: "image-unavailable: explained"},
	})
}

func TestImagePullFailing(t *testing.T) {
	scene := func(age time.Duration) ct.Scene { return inJob(ct.FailingPull(etl(age), "main", image, registryDown)) }
	aroundGrace(t, 15*time.Minute, scene, row{want: "image-pull-failing: explained", says: "reg.example.com"})
	run(t, []row{
		{name: "a rate limit", given: inJob(ct.FailingPull(etl(3*time.Hour), "main", image, rateLimited)), want: "image-pull-failing: explained"},
		{name: "a policy may ask for the remedy", policy: remedying("image-pull-failing"), given: scene(long), want: "image-pull-failing: fail-job", writes: failsJob("etl")},
	})
}
