package causes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
)

// The kubelet's pause after a failed pull or a crash doubles from the first to the longest.
const firstBackOff, longestBackOff = 10 * time.Second, 5 * time.Minute

// Its pause after a failed mount doubles too.
const firstMountBackOff, longestMountBackOff = 500 * time.Millisecond, 122 * time.Second

// syncPeriod is a little over the time between two of its syncs of a pod that has an error.
// Each sync writes the result of the previous one to the status.
const syncPeriod = 18 * time.Second

// lastPull returns the kubelet's last real attempt to get an image. A back-off notice is none, and after
// a few minutes such notices use up all the Events that the kubelet allows a pod. A pull that works shows
// nowhere until it ends, so only the back-off after a known failure is free of attempts.
func lastPull(s *facts.Subject, c *facts.Container, failures []facts.Event) *analyzer.LastAttempt {
	attempts := slices.DeleteFunc(slices.Clone(failures), func(e facts.Event) bool {
		return e.Reason == "BackOff" || strings.Contains(e.Message, "Error: ImagePullBackOff")
	})
	first, _ := facts.Span(failures)
	_, failed := facts.Span(attempts)
	attempt, latest := &analyzer.LastAttempt{At: facts.LastHappened(attempts)}, failed
	// An invalid name or a pull policy of Never is tried at each sync, with no pull.
	if reason := c.Waiting(); reason != "InvalidImageName" && reason != "ErrImageNeverPull" {
		count := countPulls(attempts)
		if earliest, atMost := pullFailedByStatus(s, c); earliest.After(failed.Add(syncPeriod)) {
			attempt.At, latest = earliest, atMost
			count++
		}
		// Events may have been dropped or have expired, and the pause is always over a quarter of the time so far.
		soFar := attempt.At.Sub(cmp.Or(first, attempt.At))
		if first.IsZero() && !attempt.At.IsZero() {
			soFar = attempt.At.Sub(s.ReachedAt(c))
		}
		attempt.Next = attempt.At.Add(max(facts.BackOffAfter(count, firstBackOff, longestBackOff), min(soFar/4, longestBackOff)))
	}
	if _, began := facts.Span(eventsAbout(c, s.EventsWith("Pulling", "Pulled"))); began.After(latest) {
		attempt.Recovering = "the kubelet is pulling the image again"
	}
	if otherImage(c, c.Status.State.Waiting.Message) {
		attempt.Recovering = "the container's image has changed"
	}
	return attempt
}

// countPulls counts attempts by the one of their two Events that got through more often.
func countPulls(attempts []facts.Event) int {
	var detailed, generic int
	for _, event := range attempts {
		if strings.Contains(event.Message, "Failed to pull image") {
			detailed += event.Count
		} else {
			generic += event.Count
		}
	}
	return max(detailed, generic)
}

// pullFailedByStatus returns between which times a pull last failed, or zeros if the status does not tell.
// The reason turns to ErrImagePull one sync after each failure, and back to ImagePullBackOff at the next.
func pullFailedByStatus(s *facts.Subject, c *facts.Container) (earliest, latest time.Time) {
	written, backingOff := s.StatusWrittenAt(), c.Waiting() == "ImagePullBackOff"
	if written.IsZero() && !backingOff {
		written = s.Now
	}
	// Whatever else changed in the pod may be why the status was written.
	crashing := s.Find(func(other *facts.Container) bool { return other.Waiting() == "CrashLoopBackOff" }) != nil
	switch {
	case written.IsZero(), written.Sub(s.StatusChangedAt()) < 2*syncPeriod, backingOff && crashing:
		return time.Time{}, time.Time{}
	case backingOff:
		return written.Add(-2 * syncPeriod), written.Add(-syncPeriod / 2)
	default:
		return written.Add(-syncPeriod), written
	}
}

// lastMount returns the attempt in a FailedMount Event. Silence past the next one means that
// it worked, or that its Event was dropped.
func lastMount(failure *facts.Event) *analyzer.LastAttempt {
	pause := longestMountBackOff
	if failure.Count > 1 {
		// Each pause is as long as all the earlier ones together.
		soFar := min(failure.Last.Sub(failure.First), longestMountBackOff)
		pause = max(facts.BackOffAfter(failure.Count, firstMountBackOff, longestMountBackOff), soFar)
	}
	return &analyzer.LastAttempt{At: failure.Happened, Next: failure.Happened.Add(pause)}
}

// lastCreate returns the last attempt to create a container. One is made at each sync, and the status shows
// at once if it works, so an Event only has to prove that the kubelet is still at it.
func lastCreate(s *facts.Subject, c *facts.Container, failures []facts.Event) *analyzer.LastAttempt {
	const outcomeWithin = 5 * time.Second
	_, failed := facts.Span(failures)
	_, pulled := facts.Span(eventsAbout(c, s.EventsWith("Pulled")))
	_, progressed := facts.Span(eventsAbout(c, s.EventsWith("Created", "Started")))
	_, pulling := facts.Span(eventsAbout(c, s.EventsWith("Pulling")))
	// Pulled comes before each attempt, and on older kubelets it crowds the error out.
	attempt := &analyzer.LastAttempt{At: facts.LastHappened(slices.Concat(failures, eventsAbout(c, s.EventsWith("Pulled"))))}
	// With imagePullPolicy Always it is Pulling that crowds out both. A repeat of it follows a failure by one sync.
	for _, event := range eventsAbout(c, s.EventsWith("Pulling")) {
		if event.Count > 1 {
			attempt.At = facts.Latest(attempt.At, event.Happened.Add(-syncPeriod))
		}
	}
	reported := facts.Latest(failed, pulled)
	switch {
	case s.Now.Sub(reported) < time.Minute && reported.Sub(attempt.At) > syncPeriod:
		attempt.Recovering = "the kubelet's reports arrive late, so the status may be out of date"
	case progressed.After(failed) && !progressed.Before(pulled):
		attempt.Recovering = "the kubelet has created the container"
	case pulled.After(failed) && s.Now.Sub(pulled) < outcomeWithin, pulling.After(reported) && s.Now.Sub(pulling) < syncPeriod:
		attempt.Recovering = "the kubelet is trying again"
	}
	return attempt
}

// lastRun returns a crashing container's last run.
func lastRun(s *facts.Subject, c *facts.Container) *analyzer.LastAttempt {
	attempt := &analyzer.LastAttempt{}
	if exit := c.LastExit(); exit != nil && !exit.FinishedAt.IsZero() {
		attempt.At = s.NodeTime(exit.FinishedAt)
		attempt.Next = attempt.At.Add(nextBackOff(c))
	}
	if c.Running() {
		attempt.Recovering = named(c) + " is running now"
	}
	return attempt
}

// nextBackOff returns the pause that follows a container's last run, erring short.
func nextBackOff(c *facts.Container) time.Duration {
	if waiting := c.Status.State.Waiting; waiting != nil {
		var named string
		if _, err := fmt.Sscanf(waiting.Message, "back-off %s", &named); err == nil {
			if pause, err := time.ParseDuration(named); err == nil {
				return pause
			}
		}
		return longestBackOff
	}
	return min(max(backOff(c)-syncPeriod, firstBackOff), longestBackOff)
}
