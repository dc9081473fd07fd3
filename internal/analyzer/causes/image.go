package causes

import (
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

var imageInvalid = analyzer.CauseSpec{
	Name: messages.ImageInvalid, Grace: 2 * time.Minute, Action: policy.Remedy, Config: true,
	Symptom:  "InvalidImageName, ErrImageNeverPull",
	Evidence: "the container's status",
	Remedy:   "`fail-job`, `fail-pod`",
}

var imageUnavailable = analyzer.CauseSpec{
	Name: messages.ImageUnavailable, Grace: 5 * time.Minute, Action: policy.Remedy, Config: true,
	Symptom:  "ErrImagePull, ImagePullBackOff",
	Evidence: "the registry answered: there is no such image, or it is not allowed",
	Remedy:   "`fail-job`, `fail-pod`",
}

var imagePullFailing = analyzer.CauseSpec{
	Name: messages.ImagePullFailing, Grace: 15 * time.Minute, Action: policy.Explain,
	Symptom:  "ErrImagePull, ImagePullBackOff",
	Evidence: "any other failure to pull, such as a network error or a rate limit",
	Remedy:   "`fail-job`, `fail-pod`",
}

var pullReasons = []string{
	"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull",
	"ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed",
}

func pullFailure(cause finding.Cause) detectFunc {
	return func(s *facts.Subject) *analyzer.Diagnosis {
		for i := range s.Containers {
			c := &s.Containers[i]
			if !slices.Contains(pullReasons, c.Waiting()) {
				continue
			}
			failures, changed := pullFailures(s, c)
			h, since := containerSays(s, c, messages.Pull, failures)
			if h.Cause != cause {
				continue
			}
			_, last := facts.Span(failures)
			d := h.diagnosis(facts.Latest(since, changed))
			d.Container, d.LastAttempt = c.Name, &analyzer.LastAttempt{At: last}
			// The status keeps the last failure for as long as a pull that works takes.
			if _, tried := facts.Span(about(c, s.EventsWith("Pulling", "Pulled"))); tried.After(last) {
				d.LastAttempt.Recovering = "the kubelet is pulling the image again"
			}
			if otherImage(c, c.Status.State.Waiting.Message) {
				d.LastAttempt.Recovering = "the container's image has changed"
			}
			d.Field = analyzer.SpecField{Part: analyzer.ImageField, Name: c.Name}
			return d
		}
		return nil
	}
}

// pullFailures returns the Events in which the container's present image could not be had,
// and when there was last one about an image that it had before.
func pullFailures(s *facts.Subject, c *facts.Container) (failures []facts.Event, changed time.Time) {
	for _, event := range about(c, s.Events) {
		switch {
		case !pullEvent(event):
		case !otherImage(c, event.Message):
			failures = append(failures, event)
		case event.Container != "":
			changed = event.Last
		}
	}
	return failures, changed
}

// otherImage reports whether a message names an image, and not the container's.
func otherImage(c *facts.Container, message string) bool {
	_, named, ok := strings.Cut(message, `pulling image "`)
	if !ok {
		_, named, ok = strings.Cut(message, `Failed to pull image "`)
	}
	return ok && c.Image != "" && !strings.HasPrefix(named, c.Image+`"`) && !strings.HasPrefix(named, c.Image+`:latest"`)
}

func pullEvent(e facts.Event) bool {
	switch e.Reason {
	case "InspectFailed", "ErrImageNeverPull":
		return true
	case "BackOff":
		return strings.Contains(e.Message, "pulling image")
	case "Failed":
		return strings.Contains(e.Message, "Failed to pull image") ||
			slices.ContainsFunc(pullReasons, func(reason string) bool { return strings.Contains(e.Message, "Error: "+reason) })
	default:
		return false
	}
}

func about(c *facts.Container, events []facts.Event) []facts.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e facts.Event) bool { return !e.About(c.Name) })
}
