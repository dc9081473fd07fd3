package causes_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestImageInvalid(t *testing.T) {
	waiting := func(age time.Duration, reason, eventReason, message string) ct.Scene {
		pod := rt.ETL(age, ct.Waiting("main", reason, message))
		return rt.InJob(ct.Scene{pod, ct.Of("main", ct.Complaint(pod, eventReason, message)), ct.Of("main", ct.Complaint(pod, "Failed", "Error: "+reason))})
	}
	scene := func(age time.Duration) ct.Scene {
		return waiting(age, "InvalidImageName", "InspectFailed",
			`Failed to apply default image tag "localhost/ETL:$(TAG)": couldn't parse image name "localhost/ETL:$(TAG)": invalid reference format: repository name (ETL) must be lowercase`)
	}
	rt.AroundGrace(t, 2*time.Minute, scene, rt.Row{Want: "image-invalid: fail-job", Writes: rt.FailsJob("etl")})
	rt.Run(t, []rt.Row{
		{Name: "never pulled and not on the node", Want: "image-invalid: fail-pod", Writes: rt.FailsPodForARetry,
			Given: waiting(rt.Long, "ErrImageNeverPull", "ErrImageNeverPull", `Container image "localhost/absent:1" is not present with pull policy of Never`)},
		{Name: "the name was corrected and the container runs", Given: scene(rt.Long).But(rt.OnPods(ct.Running("main", 0)))},
	})
}

func TestImageUnavailable(t *testing.T) {
	const fails = "image-unavailable: fail-job"
	scene := func(age time.Duration) ct.Scene { return rt.InJob(ct.MissingImage(rt.ETL(age), "main", rt.Image)) }
	rt.AroundGrace(t, 5*time.Minute, scene, rt.Row{Want: fails, Writes: rt.FailsJob("etl"), Says: rt.Image})

	pod := rt.ETL(rt.Long)
	oldKubelet := rt.OnPods(ct.Waiting("main", "ImagePullBackOff", `Back-off pulling image "`+rt.Image+`"`))
	rt.Run(t, []rt.Row{
		{Name: "the registry does not allow it", Given: rt.InJob(ct.FailingPull(pod, "main", rt.Image, rt.Unauthorized)), Want: "image-unavailable: fail-pod", Writes: rt.FailsPodForARetry},
		{Name: "only the Event says why", Given: scene(rt.Long).But(oldKubelet), Want: fails, Writes: rt.FailsJob("etl")},
		{Name: "only the status says why", Want: fails, Writes: rt.FailsJob("etl"),
			Given: scene(rt.Long).Without(kube.Events).With(ct.Of("main", ct.Complaint(pod, "Failed", "Error: ErrImagePull")))},
		{Name: "of a native sidecar", Given: rt.InJob(ct.MissingImage(rt.ETL(rt.Long, ct.Native("proxy")), "proxy", rt.Image)), Want: fails, Writes: rt.FailsJob("etl")},
		{Name: "while a mesh's proxy runs", Given: rt.InJob(ct.MissingImage(rt.ETL(rt.Long, ct.Running("istio-proxy", rt.Long)), "main", rt.Image)), Want: fails, Writes: rt.FailsJob("etl")},

		{Name: "nothing says why", Want: "image-pull-failing: explained",
			Given: scene(rt.Long).But(oldKubelet).Without(kube.Events).With(ct.Of("main", ct.Complaint(pod, "Failed", "Error: ImagePullBackOff")))},
		{Name: "the kubelet has no Events", Given: scene(rt.Long).Without(kube.Events), Want: fails + " held by unconfirmed"},
		{Name: "the tag has been pushed, and a slow pull is under way", Want: fails + " held by unconfirmed",
			Given: scene(rt.Long).But(rt.SilentFor(2 * time.Minute)).With(ct.Of("main", ct.Normal(pod, "Pulling", `Pulling image "`+rt.Image+`"`, time.Minute)))},
		{Name: "the pod's image was corrected", Given: scene(rt.Long).But(rt.SilentFor(30*time.Minute), rt.OnPods(ct.Spec("main", func(c *corev1.Container) { c.Image = "reg.example.com/shop/etl:10" }))),
			Want: fails + " held by unconfirmed"},
		{Name: "the registry was down until a minute ago", Want: "image-unavailable: waiting",
			Given: rt.InJob(ct.FailingPull(pod, "main", rt.Image, rt.RegistryDown)).With(scene(rt.Long)[0], ct.Of("main", ct.Warning(pod, "Failed", ct.First[*corev1.Event](scene(rt.Long)).Message, time.Minute, 0)))},
		{Name: "the registry refused at first, and is now down", Want: "image-pull-failing: explained",
			Given: scene(rt.Long).But(rt.SilentFor(30 * time.Minute)).With(rt.InJob(ct.FailingPull(pod, "main", rt.Image, rt.RegistryDown))[0])},
		{Name: "of a sidecar, while the work runs", Given: rt.InJob(ct.MissingImage(rt.ETL(rt.Long, ct.Running("main", rt.Long)), "fluent-bit", rt.Image)), Want: "image-unavailable: explained"},
	})
}

func TestImagePullFailing(t *testing.T) {
	scene := func(age time.Duration) ct.Scene {
		return rt.InJob(ct.FailingPull(rt.ETL(age), "main", rt.Image, rt.RegistryDown))
	}
	rt.AroundGrace(t, 15*time.Minute, scene, rt.Row{Want: "image-pull-failing: explained", Says: "reg.example.com"})
	rt.Run(t, []rt.Row{
		{Name: "a rate limit", Given: rt.InJob(ct.FailingPull(rt.ETL(3*time.Hour), "main", rt.Image, rt.RateLimited)), Want: "image-pull-failing: explained"},
		{Name: "a policy may ask for the remedy", Policy: rt.Remedying("image-pull-failing"), Given: scene(rt.Long), Want: "image-pull-failing: fail-pod", Writes: rt.FailsPod},
	})
}
