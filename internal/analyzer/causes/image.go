package causes

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

var imageInvalid = Cause{
	Name: messages.ImageInvalid, Grace: 2 * time.Minute, Action: policy.Remedy, Config: true,
	Symptom:  "InvalidImageName, ErrImageNeverPull",
	Evidence: "the container's status",
	Remedy:   "`fail-job`, `fail-pod`",
	Pod:      pullFailure(messages.ImageInvalid),
}

var imageUnavailable = Cause{
	Name: messages.ImageUnavailable, Grace: 5 * time.Minute, Action: policy.Remedy, Config: true,
	Symptom:  "ErrImagePull, ImagePullBackOff",
	Evidence: "the registry answered: there is no such image, or it is not allowed",
	Remedy:   "`fail-job`, `fail-pod`",
	Pod:      pullFailure(messages.ImageUnavailable),
}

var imagePullFailing = Cause{
	Name: messages.ImagePullFailing, Grace: 15 * time.Minute, Action: policy.Explain,
	Symptom:  "ErrImagePull, ImagePullBackOff",
	Evidence: "any other failure to pull, such as a network error or a rate limit",
	Remedy:   "`fail-job`, `fail-pod`",
	Pod:      pullFailure(messages.ImagePullFailing),
}

var pullReasons = []string{
	"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull",
	"ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed",
}

func pullFailure(cause finding.Cause) Detector {
	return func(s *facts.Subject) *Diagnosis {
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
			d.Container, d.Complaint = c.Name, &Complaint{Last: last}
			// The status keeps the last failure for as long as a pull that works takes.
			if _, tried := facts.Span(about(c, s.With("Pulling", "Pulled"))); tried.After(last) {
				d.Complaint.Lull = "the kubelet is pulling the image again"
			}
			if otherImage(c, c.Status.State.Waiting.Message) {
				d.Complaint.Lull = "the container's image has changed"
			}
			d.Field = imageField(c.Name)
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

func imageField(name string) func(*corev1.PodSpec) corev1.PodSpec {
	return func(spec *corev1.PodSpec) corev1.PodSpec {
		field := corev1.PodSpec{ImagePullSecrets: spec.ImagePullSecrets}
		for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
			if c.Name == name {
				field.Containers = []corev1.Container{{Image: c.Image}}
			}
		}
		return field
	}
}
