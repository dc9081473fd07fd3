package causes

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

var imageInvalid = analyzer.CauseSpec{
	Name: messages.ImageInvalid, Grace: 2 * time.Minute, Action: policy.Remedy, Config: true,
	Remedies: failJobOrPod,
}

var imageUnavailable = analyzer.CauseSpec{
	Name: messages.ImageUnavailable, Grace: 5 * time.Minute, Action: policy.Remedy, Config: true,
	Remedies: failJobOrPod,
}

var imagePullFailing = analyzer.CauseSpec{
	Name: messages.ImagePullFailing, Grace: 15 * time.Minute, Action: policy.Explain,
	Remedies: failJobOrPod,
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
			field := analyzer.SpecField{Part: analyzer.ImageField, Name: c.Name}
			if volume := failingImageVolume(s, c); volume != nil {
				// The kubelet reports a volume's pull as that of the container which mounts it.
				c, field = new(*c), analyzer.SpecField{Part: analyzer.VolumeField, Name: volume.Name}
				c.Image = volume.Image.Reference
			}
			failures, changed := pullFailures(s, c)
			event, since := waitingCause(s, c, messages.Pull, failures)
			if event.Cause != cause {
				continue
			}
			d := event.diagnosis(facts.Latest(since, changed))
			d.Container, d.Field, d.LastAttempt = c.Name, field, lastPull(s, c, failures)
			if event.NotFound {
				d.NotFound = d.LastAttempt
			}
			if cause != messages.ImageInvalid {
				d.Image = c.Image
			}
			return d
		}
		return nil
	}
}

func failingImageVolume(s *facts.Subject, c *facts.Container) *corev1.Volume {
	for i, volume := range s.Pod.Spec.Volumes {
		if image := volume.Image; image != nil && image.Reference != "" && image.Reference != c.Image {
			message := c.Status.State.Waiting.Message
			if strings.Contains(message, image.Reference) && !strings.Contains(message, c.Image+`"`) {
				return &s.Pod.Spec.Volumes[i]
			}
		}
	}
	return nil
}

// pullFailures returns the Events in which the container's present image could not be had,
// and when there was last one about an image that it had before.
func pullFailures(s *facts.Subject, c *facts.Container) (failures []facts.Event, changed time.Time) {
	for _, event := range eventsAbout(c, s.Events) {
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
