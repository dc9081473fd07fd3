package input

import (
	"cmp"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// timeRange bounds when a description was printed. kubectl shows some moments both as a time and as an age,
// such as a pod's start, and their sum is the time of printing.
// Either end may be zero, for unknown.
type timeRange struct {
	earliest, latest time.Time
}

// after notes that something of this age happened at or after a time.
func (w *timeRange) after(at time.Time, a age) {
	if bound := at.Add(a.least); !at.IsZero() && bound.After(w.earliest) {
		w.earliest = bound
	}
}

// before notes that something of this age happened at or before a time.
func (w *timeRange) before(at time.Time, a age) {
	// Times are cut to seconds, and come from two clocks.
	const slack = 2 * time.Second
	if bound := at.Add(a.least + a.step + slack); !at.IsZero() && a.known() && (w.latest.IsZero() || bound.Before(w.latest)) {
		w.latest = bound
	}
}

// nearest returns now, unless the description is known to be from another time.
func (w timeRange) nearest(now time.Time) time.Time {
	if now.Before(w.earliest) || !w.latest.IsZero() && now.After(w.latest) {
		return w.earliest.UTC()
	}
	return now
}

// narrowByPod narrows the range by a pod's Events.
func (w *timeRange) narrowByPod(pod *corev1.Pod, events []*partialEvent) {
	if pod.Status.StartTime == nil {
		return
	}
	start := pod.Status.StartTime.Time
	var scheduled age
	hasKubeletEvent := false
	for _, seen := range events {
		switch {
		case seen.event.Reason == "Scheduled":
			scheduled = seen.last
		case seen.event.Source.Component == "kubelet" && seen.first.known():
			// The kubelet says nothing about a pod before it has started it.
			w.after(start, seen.first)
			w.narrowByStart(pod, seen)
			hasKubeletEvent = true
		}
	}
	w.before(start, scheduled)
	// A node that was down starts a pod long after it was scheduled, so this is the second choice.
	if !hasKubeletEvent {
		w.after(start, scheduled)
	}
}

// narrowByStart pairs a container's latest start with its Event, unless the kubelet left any out.
func (w *timeRange) narrowByStart(pod *corev1.Pod, seen *partialEvent) {
	if seen.event.Reason != "Started" {
		return
	}
	for _, status := range statusesOf(pod) {
		named := strings.HasSuffix(seen.event.Message, "container "+status.Name) || strings.HasSuffix(seen.event.InvolvedObject.FieldPath, "{"+status.Name+"}")
		if !named || seen.event.Count != status.RestartCount+1 {
			continue
		}
		if running := status.State.Running; running != nil {
			w.after(running.StartedAt.Time, seen.last)
		} else if ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); ended != nil {
			w.after(ended.StartedAt.Time, seen.last)
		}
	}
}

// narrowByJob narrows the range by a Job's Events.
func (w *timeRange) narrowByJob(job *batchv1.Job, events []*partialEvent) {
	resumed := false
	for _, seen := range events {
		// Resuming a Job resets its start time.
		resumed = resumed || seen.event.Reason == "Resumed" || seen.event.Reason == "Suspended"
	}
	for _, seen := range events {
		switch reason := seen.event.Reason; {
		case reason == "Completed" && job.Status.CompletionTime != nil:
			w.after(job.Status.CompletionTime.Time, seen.last)
		case (reason == "SuccessfulCreate" || reason == "FailedCreate") && job.Status.StartTime != nil && !resumed:
			w.after(job.Status.StartTime.Time, seen.first)
		}
	}
}

func (c *collection) observe(at time.Time) {
	if at.After(c.newest) {
		c.newest = at
	}
}

// now chooses the time that the input shows.
func (c *collection) now() time.Time {
	if !c.opts.Now.IsZero() {
		return c.opts.Now.UTC()
	}
	for _, s := range c.partials {
		if s.source == fromTable {
			if whole := c.document(identify(s.object)); whole != nil {
				s.printed.after(whole.GetCreationTimestamp().Time, s.created)
			}
		}
		c.observe(s.printed.earliest)
	}
	if c.newest.IsZero() {
		return c.opts.Clock.UTC().Truncate(time.Second)
	}
	return c.newest.UTC()
}
