//go:build e2e

package faults

import (
	"fmt"
	"io"
	"net/http"
	"reflect"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/test/lab"
	"github.com/unstick/unstick/test/proxy"
)

const (
	wrongBy = 10 * time.Minute
	// clockGrace is long enough for several sweeps and for a repeat of the kubelet's complaint.
	clockGrace = 15 * time.Second
)

// skew says whose clock is wrong.
type skew struct {
	by time.Duration
	// ofCluster moves every time that unstick is told, the Date header too. To unstick, that is
	// its own clock being wrong the other way. Otherwise only what the kubelet wrote moves.
	ofCluster bool
	// jumps spares what the kubelet wrote before the pods had started.
	jumps bool
}

func TestAWrongClockDoesNotShortenAGrace(t *testing.T) {
	t.Parallel()
	for name, skew := range map[string]skew{
		"the node is behind":  {by: -wrongBy},
		"the node is ahead":   {by: wrongBy},
		"the node jumps back": {by: -wrongBy, jumps: true},
		"the node jumps on":   {by: wrongBy, jumps: true},
		"unstick is ahead":    {by: -wrongBy, ofCluster: true},
		"unstick is behind":   {by: wrongBy, ofCluster: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t)
			s.policy.Set(lab.SideBySide + fmt.Sprintf("causes: {image-invalid: {grace: %[1]s}, container-failed: {grace: %[1]s}}", clockGrace))
			f := s.start()
			// One grace counts from an Event, and one from a container's end. That comes late,
			// or else the pod's creation, which the API server stamps, would be a safe bound.
			s.add(podWithBadImage("image"))
			s.add(failingPod("exit", "container-failed", `containers: [{name: work, image: "localhost/busybox:1"},
				{name: other, image: "localhost/busybox:1", command: [sh, -c, "sleep 8; exit 1"]}]`, "PATCH pods/exit"))
			s.kubectl("annotate", "pod", "exit", "kubectl.kubernetes.io/default-container=other")
			var from time.Time
			if skew.jumps {
				s.Eventually(patience, "the pod to start", func() bool { return s.runs("exit") })
				from = s.pod("exit").Status.ContainerStatuses[1].State.Running.StartedAt.Add(2 * time.Second)
			}
			var moved atomic.Int64
			s.proxy.Intercept(skew.interceptor(from, &moved))

			var exited time.Time
			s.sweepUntil(f, "a container to end", func() bool {
				for _, status := range s.pod("exit").Status.ContainerStatuses {
					if status.Name == "other" && status.State.Terminated != nil {
						exited = status.State.Terminated.FinishedAt.Time
					}
				}
				return !exited.IsZero()
			})
			// A node that is ahead lengthens the grace, so that fault has to end first.
			s.sweepUntil(f, "the grace to pass", func() bool { return time.Since(exited) > clockGrace })
			if skew.ofCluster || skew.by < 0 {
				s.sweepUntil(f, "the remedies, with the clock still wrong", func() bool {
					// After a jump back each repeat of an Event looks as if it were sent late, and so proves no new attempt.
					image := skew.jumps || s.answered(is("PATCH pods/image"), http.StatusOK)
					return image && s.answered(is("PATCH pods/exit"), http.StatusOK)
				})
			}
			require.Positive(t, moved.Load(), "no time was moved")
			s.finish(f)

			for name, onset := range map[string]time.Time{"exit": exited, "image": s.firstWarning("image")} {
				first := s.seen(func(r *proxy.Request) bool { return isAction(r) && isAbout(describe(r), name) })[0]
				t.Logf("%s: acted %s after the onset", name, first.Arrived.Sub(onset).Round(time.Second/10))
				assert.GreaterOrEqual(t, first.Arrived.Sub(onset), clockGrace, name)
			}
		})
	}
}

// firstWarning returns when the kubelet, by its true clock, first complained of a pod's image.
func (s *stage) firstWarning(pod string) time.Time {
	for _, event := range lab.List[*corev1.Event](s.Cluster, kube.Events, s.namespace, pod+".") {
		if event.Reason == "InspectFailed" {
			return event.FirstTimestamp.Time
		}
	}
	require.Fail(s.t, "the kubelet has not complained")
	return time.Time{}
}

// interceptor rewrites the times after a moment in every answer, and counts them.
func (k skew) interceptor(from time.Time, moved *atomic.Int64) proxy.Interceptor {
	move := func(t *time.Time) {
		if t.After(from) {
			*t = t.Add(k.by)
			moved.Add(1)
		}
	}
	return func(r *proxy.Request, forward proxy.Forward) (*http.Response, error) {
		r.HTTP.Header.Del("Accept-Encoding")
		response, err := forward()
		if err != nil {
			return nil, err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err != nil {
			return nil, err
		}
		if obj, kind, err := codec.Decode(body, nil, nil); err == nil {
			if k.ofCluster {
				eachTime(reflect.ValueOf(obj), move)
			} else {
				eachKubeletTime(obj, move)
			}
			obj.GetObjectKind().SetGroupVersionKind(*kind)
			if body, err = runtime.Encode(codec, obj); err != nil {
				return nil, err
			}
		}
		rewritten := answer(response.StatusCode, response.Header.Get("Content-Type"), body)
		if k.ofCluster {
			rewritten.Header.Set("Date", time.Now().Add(k.by).UTC().Format(http.TimeFormat))
		}
		return rewritten, nil
	}
}

// eachKubeletTime leaves out what the API server, the scheduler and unstick stamp.
func eachKubeletTime(obj runtime.Object, visit func(*time.Time)) {
	switch obj := obj.(type) {
	case *corev1.PodList:
		for i := range obj.Items {
			eachKubeletTime(&obj.Items[i], visit)
		}
	case *corev1.EventList:
		for i := range obj.Items {
			eachKubeletTime(&obj.Items[i], visit)
		}
	case *corev1.Event:
		if obj.Source.Component == "kubelet" {
			visit(&obj.FirstTimestamp.Time)
			visit(&obj.LastTimestamp.Time)
		}
	case *corev1.Pod:
		status := &obj.Status
		eachTime(reflect.ValueOf(status.StartTime), visit)
		eachTime(reflect.ValueOf(status.InitContainerStatuses), visit)
		eachTime(reflect.ValueOf(status.ContainerStatuses), visit)
		for i, condition := range status.Conditions {
			if condition.Type != corev1.PodScheduled && condition.Type != "ConfigIssue" {
				visit(&status.Conditions[i].LastTransitionTime.Time)
			}
		}
	}
}

func eachTime(v reflect.Value, visit func(*time.Time)) {
	switch v.Kind() {
	case reflect.Pointer:
		eachTime(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			eachTime(v.Index(i), visit)
		}
	case reflect.Struct:
		if t, ok := v.Addr().Interface().(*time.Time); ok {
			visit(t)
			return
		}
		for field, value := range v.Fields() {
			if field.IsExported() {
				eachTime(value, visit)
			}
		}
	}
}
