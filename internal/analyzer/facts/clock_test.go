package facts_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unstick/unstick/internal/kube"
	ct "github.com/unstick/unstick/internal/kube/kubetest"
	rt "github.com/unstick/unstick/internal/reconcile/reconciletest"
)

// skewed shifts every time that a kubelet wrote. The API server's own times stay, in managedFields too if it keeps them.
func skewed(by time.Duration, managed bool) ct.Edit {
	shift := func(stamps ...*metav1.Time) {
		for _, stamp := range stamps {
			stamp.Time = stamp.Add(by)
		}
	}
	return func(obj kube.Object) {
		var entry metav1.ManagedFieldsEntry
		switch obj := obj.(type) {
		case *corev1.Event:
			entry = ct.Written("kubelet", "", obj.LastTimestamp)
			shift(&obj.FirstTimestamp, &obj.LastTimestamp)
		case *corev1.Pod:
			written := obj.CreationTimestamp
			shift(obj.Status.StartTime)
			for i, condition := range obj.Status.Conditions {
				if condition.Type != corev1.PodScheduled {
					shift(&obj.Status.Conditions[i].LastTransitionTime)
				}
			}
			for _, status := range slices.Concat(obj.Status.InitContainerStatuses, obj.Status.ContainerStatuses) {
				if running := status.State.Running; running != nil {
					shift(&running.StartedAt)
				}
				if exit := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); exit != nil {
					written = exit.FinishedAt
					shift(&exit.StartedAt, &exit.FinishedAt)
				}
			}
			entry = ct.Written("kubelet", "status", written)
		}
		if managed && entry.Time != nil {
			obj.SetManagedFields([]metav1.ManagedFieldsEntry{entry})
		}
	}
}

func TestANodeClockThatIsTenMinutesWrongShortensNoGrace(t *testing.T) {
	for name, trouble := range map[string]struct {
		grace time.Duration
		scene func(age time.Duration) ct.Scene
	}{
		"a missing Secret": {5 * time.Minute, func(age time.Duration) ct.Scene { return rt.StuckJob("etl", age) }},
		"a missing image":  {5 * time.Minute, func(age time.Duration) ct.Scene { return rt.InJob(ct.MissingImage(rt.ETL(age), "main", rt.Image)) }},
		"a bad config": {5 * time.Minute, func(age time.Duration) ct.Scene {
			return rt.InJob(ct.BadConfig(rt.ETL(age), "main", `secret "api-token" not found`))
		}},
		"a crash loop":  {15 * time.Minute, rt.CrashingJob},
		"an init order": {10 * time.Minute, func(age time.Duration) ct.Scene { return rt.InJob(rt.WaitsForProxy(age)) }},
		"a sidecar":     {2 * time.Minute, func(age time.Duration) ct.Scene { return rt.InJob(rt.Outlived(0, age, "istio-proxy")) }},
		"an uploader":   {30 * time.Minute, func(age time.Duration) ct.Scene { return rt.InJob(rt.Outlived(0, age, "fluent-bit")) }},
		"a failure":     {15 * time.Minute, func(age time.Duration) ct.Scene { return rt.InJob(rt.Outlived(1, age, "loader", rt.NamesMain)) }},
		"a pile": {15 * time.Minute, func(age time.Duration) ct.Scene {
			return rt.FailedPods("etl", 4, age-3*time.Second, ct.Job("etl", 5*time.Hour))
		}},
	} {
		for _, skew := range []time.Duration{-10 * time.Minute, 10 * time.Minute} {
			for _, managed := range []bool{true, false} {
				t.Run(fmt.Sprintf("%s, clock %s, managedFields %t", name, skew, managed), func(t *testing.T) {
					early := rt.NewEnv(t, "", trouble.scene(trouble.grace-time.Second).But(skewed(skew, managed)))
					early.Sweep()
					assert.Empty(t, early.Changes())

					late := rt.NewEnv(t, "", trouble.scene(trouble.grace+10*time.Minute).But(skewed(skew, managed)))
					late.Sweep()
					assert.NotEmpty(t, late.Actions(), "nor does it lengthen one by more than its error")
				})
			}
		}
	}
}

func TestAnOnsetStaysPutWhenEventsArriveLate(t *testing.T) {
	const firstDelay = 2 * time.Second
	for _, delay := range []time.Duration{0, 4 * time.Second, 20 * time.Second} {
		given := rt.StuckJob("etl", rt.Long).But(ct.Each(func(e *corev1.Event) {
			e.CreationTimestamp.Time = e.FirstTimestamp.Add(firstDelay)
			e.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("kubelet", "", e.LastTimestamp)}
			e.LastTimestamp.Time = e.LastTimestamp.Add(-delay)
		}))
		assert.Equal(t, ct.Start.Add(firstDelay-rt.Long), rt.NewEnv(t, "", given).Sweep().Findings[0].Since, "the latest repeat took %s", delay)
	}
}

func TestAClockThatWentWrongAfterThePodStartedShortensNoGrace(t *testing.T) {
	written := func(ago time.Duration) ct.Edit {
		return ct.Each(func(p *corev1.Pod) {
			p.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("kubelet", "status", ct.Ago(ago))}
		})
	}
	stamped := rt.InJob(rt.Outlived(0, 11*time.Minute, "istio-proxy"))
	rt.Run(t, []rt.Row{
		{Name: "the server heard of the exit a minute ago", Given: stamped.But(written(time.Minute)), Want: "sidecar-outlives: waiting"},
		{Name: "it heard at once", Given: stamped.But(written(11 * time.Minute)), Want: "sidecar-outlives: complete-job", Writes: rt.EndsJob(batchv1.JobSuccessCriteriaMet)},
	})
}
