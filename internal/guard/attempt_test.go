package guard_test

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

func TestAContainerThatIsAlwaysPulledMayShowOnlyItsPulls(t *testing.T) {
	const fails = "container-config: fail-job"
	pulling := func(count int32, ago time.Duration) ct.Scene {
		event := ct.Of("main", ct.Normal(rt.ETL(rt.Long), "Pulling", `Pulling image "`+rt.Image+`"`, ago))
		event.Count = count
		return rt.InJob(ct.BadConfig(rt.ETL(rt.Long), "main", `secret "a" not found`)).But(rt.SilentFor(rt.Long - 2*time.Minute)).With(event)
	}
	rt.Run(t, []rt.Row{
		{Name: "each pull follows a failure", Given: pulling(150, 2*time.Minute), Want: fails, Writes: rt.FailsJob("etl")},
		{Name: "the outcome of this one is yet to show", Given: pulling(150, 5*time.Second), Want: fails + " held by unconfirmed"},
		{Name: "a first pull follows none", Given: pulling(1, 2*time.Minute), Want: fails + " held by unconfirmed"},
	})
}

func TestARealAttemptMustFailAfterTheGrace(t *testing.T) {
	const fails, held = "image-unavailable: fail-job", "image-unavailable: fail-job held by unconfirmed"
	// pulling is a pod whose last real attempt to reach the Events was the fifth, after three minutes. Back-off notices go on.
	pulling := func(age time.Duration, reason string, statusWritten time.Duration, changes ...ct.PodChange) ct.Scene {
		return rt.InJob(ct.MissingImage(rt.ETL(age), "main", rt.Image)).But(rt.OnPods(changes...),
			ct.Each(func(e *corev1.Event) {
				if strings.HasPrefix(e.Message, "Failed to pull") {
					e.LastTimestamp, e.Count = ct.Ago(age-3*time.Minute), 5
				}
				if e.Reason == "Pulling" {
					e.CreationTimestamp, e.FirstTimestamp, e.LastTimestamp = ct.Ago(age), ct.Ago(age), ct.Ago(age-3*time.Minute)
				}
			}),
			ct.Each(func(p *corev1.Pod) {
				p.Status.ContainerStatuses[0].State.Waiting.Reason = reason
				p.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("kubelet", "status", ct.Ago(statusWritten))}
			}))
	}
	late := ct.Each(func(e *corev1.Event) {
		e.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("kubelet", "", ct.Ago(0))}
	})
	rt.Run(t, []rt.Row{
		{Name: "only back-off notices came after it", Given: pulling(325*time.Second, "ImagePullBackOff", 2*time.Minute), Want: held, Says: "since the grace ended"},
		{Name: "the status has turned to ErrImagePull", Given: pulling(6*time.Minute, "ErrImagePull", time.Second), Want: fails, Writes: rt.FailsJob("etl")},
		{Name: "and back", Given: pulling(10*time.Minute, "ImagePullBackOff", 4*time.Minute), Want: fails, Writes: rt.FailsJob("etl")},
		{Name: "the next pull may be under way", Given: pulling(11*time.Minute, "ImagePullBackOff", 5*time.Minute), Want: held, Says: "under way"},
		{Name: "another container changed the status", Given: pulling(7*time.Minute, "ImagePullBackOff", time.Second, ct.Running("istio-proxy", 2*time.Second)), Want: held},

		{Name: "the next mount may have worked", Given: rt.InJob(rt.NoSecret()).But(rt.SilentFor(123 * time.Second)), Want: "volume-source-missing: fail-job held by unconfirmed"},
		{Name: "an old failure has only now been reported", Given: rt.InJob(rt.NoSecret()).But(rt.SilentFor(3*time.Minute), late), Want: "volume-source-missing: fail-job held by unconfirmed"},
		{Name: "the container has just been created", Want: "container-config: fail-job held by unconfirmed",
			Given: rt.InJob(ct.BadConfig(rt.ETL(rt.Long), "main", `secret "a" not found`)).But(rt.SilentFor(12 * time.Second)).
				With(ct.Of("main", ct.Normal(rt.ETL(rt.Long), "Created", "Created container: main", 0)))},
	})
}
