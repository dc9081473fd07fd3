package handlers_test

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
		"a missing Secret": {5 * time.Minute, func(age time.Duration) ct.Scene { return stuckJob("etl", age) }},
		"a missing image":  {5 * time.Minute, func(age time.Duration) ct.Scene { return inJob(ct.MissingImage(etl(age), "main", image)) }},
		"a bad config": {5 * time.Minute, func(age time.Duration) ct.Scene {
			return inJob(ct.BadConfig(etl(age), "main", `secret "api-token" not found`))
		}},
		"a crash loop":  {15 * time.Minute, crashingJob},
		"an init order": {10 * time.Minute, func(age time.Duration) ct.Scene { return inJob(waitsForProxy(age)) }},
		"a sidecar":     {2 * time.Minute, func(age time.Duration) ct.Scene { return inJob(outlived(0, age, "istio-proxy")) }},
		"an uploader":   {30 * time.Minute, func(age time.Duration) ct.Scene { return inJob(outlived(0, age, "fluent-bit")) }},
		"a failure":     {15 * time.Minute, func(age time.Duration) ct.Scene { return inJob(outlived(1, age, "loader")) }},
		"a pile": {15 * time.Minute, func(age time.Duration) ct.Scene {
			return failures("etl", 4, age-3*time.Second, ct.Job("etl", 5*time.Hour))
		}},
	} {
		for _, skew := range []time.Duration{-10 * time.Minute, 10 * time.Minute} {
			for _, managed := range []bool{true, false} {
				t.Run(fmt.Sprintf("%s, clock %s, managedFields %t", name, skew, managed), func(t *testing.T) {
					early := newWorld(t, "", trouble.scene(trouble.grace-time.Second).But(skewed(skew, managed)))
					early.sweep()
					assert.Empty(t, early.changes())

					late := newWorld(t, "", trouble.scene(trouble.grace+10*time.Minute).But(skewed(skew, managed)))
					late.sweep()
					assert.NotEmpty(t, late.Actions(), "nor does it lengthen one by more than its error")
				})
			}
		}
	}
}

func TestAnOnsetStaysPutWhenEventsArriveLate(t *testing.T) {
	const firstDelay = 2 * time.Second
	for _, delay := range []time.Duration{0, 4 * time.Second, 20 * time.Second} {
		given := stuckJob("etl", long).But(ct.Each(func(e *corev1.Event) {
			e.CreationTimestamp.Time = e.FirstTimestamp.Add(firstDelay)
			e.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("kubelet", "", e.LastTimestamp)}
			e.LastTimestamp.Time = e.LastTimestamp.Add(-delay)
		}))
		assert.Equal(t, ct.Start.Add(firstDelay-long), newWorld(t, "", given).sweep().Findings[0].Since, "the latest repeat took %s", delay)
	}
}

func TestAClockThatWentWrongAfterThePodStartedShortensNoGrace(t *testing.T) {
	written := func(ago time.Duration) ct.Edit {
		return ct.Each(func(p *corev1.Pod) {
			p.ManagedFields = []metav1.ManagedFieldsEntry{ct.Written("kubelet", "status", ct.Ago(ago))}
		})
	}
	stamped := inJob(outlived(0, 11*time.Minute, "istio-proxy"))
	run(t, []row{
		{name: "the server heard of the exit a minute ago", given: stamped.But(written(time.Minute)), want: "sidecar-outlives: waiting"},
		{name: "it heard at once", given: stamped.But(written(11 * time.Minute)), want: "sidecar-outlives: complete-job", writes: endsJob(batchv1.JobSuccessCriteriaMet)},
	})
}
