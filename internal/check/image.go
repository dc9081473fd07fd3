package check

import (
	_ "crypto/sha256" // A digest is valid only if its hash is linked in.
	_ "crypto/sha512"
	"fmt"
	"slices"
	"strings"

	imageref "github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
)

const (
	// imageTriggers lists the containers whose image OpenShift sets.
	imageTriggers = "image.openshift.io/triggers"
	// koPrefix starts an import path that ko replaces as it applies the manifest.
	koPrefix = "ko://"
)

// predictImage finds an invalid image name. admitted means that the container is as the cluster's webhooks left it.
func predictImage(w *workload, c *facts.Container, admitted bool) *analyzer.Prediction {
	var p *analyzer.Prediction
	switch {
	case w.hasImageTrigger(c.Name):
	case strings.TrimSpace(c.Image) == "":
		p = &analyzer.Prediction{
			Cause:   messages.ImageInvalid,
			Summary: fmt.Sprintf("container %q has no image", c.Name),
			Fix:     "set one, unless a webhook or a trigger fills it in",
		}
	case c.Image == causes.InjectedImage && admitted:
		p = &analyzer.Prediction{
			Cause:   messages.ImageUnavailable,
			Summary: fmt.Sprintf("no webhook replaces the image %q of container %q", causes.InjectedImage, c.Name),
			Fix:     "turn on the mesh's injection for the pod or its namespace",
		}
	default:
		p = invalidImage(c.Image, c.Name)
	}
	if p != nil {
		p.Container, p.Field = c.Name, []string{"image"}
	}
	return p
}

// invalidImage parses a name with the kubelet's own library.
func invalidImage(image, container string) *analyzer.Prediction {
	_, err := imageref.ParseNormalizedNamed(image)
	if err == nil {
		return nil
	}
	// The name is passed beside the message, so that nothing in it can be taken for Kubernetes' words.
	meaning := messages.Read(messages.Pull, "InvalidImageName", messages.Context{Container: container, Image: image}, nil)
	p := &analyzer.Prediction{Cause: meaning.Cause, Summary: meaning.Summary + ": " + err.Error(), Fix: meaning.Fix, Certain: true}
	switch {
	case strings.HasPrefix(image, koPrefix):
		p.Doubt("ko will replace it")
		p.Fix = "check the output of ko resolve"
	case strings.ContainsAny(image, "${<"):
		p.Fix += "; a variable in it has not been filled in"
	case strings.HasSuffix(image, ":"):
		p.Fix += "; its tag is empty"
	}
	return p
}

func (c *checker) checkImageVolumes(w *workload) {
	for i, volume := range w.template.Spec.Volumes {
		if volume.Image == nil || strings.TrimSpace(volume.Image.Reference) == "" || !w.mounts(volume.Name) {
			continue
		}
		if p := invalidImage(volume.Image.Reference, ""); p != nil {
			p.Fix = fmt.Sprintf("correct the reference of volume %q", volume.Name)
			c.add(w.object, w.spec.Child("volumes").Index(i).Child("image", "reference"), p)
		}
	}
}

func (w *workload) hasImageTrigger(container string) bool {
	triggers := w.GetAnnotations()[imageTriggers]
	byIndex := triggers != "" && !strings.Contains(triggers, "@.name")
	return byIndex || strings.Contains(triggers, `"`+container+`\"`) || strings.Contains(triggers, `'`+container+`'`)
}

// awaitsImage reports whether an image may be set after the check, and before a pod is made.
func (w *workload) awaitsImage() bool {
	return slices.ContainsFunc(containersOf(&w.template.Spec), func(c corev1.Container) bool {
		return w.hasImageTrigger(c.Name) || strings.TrimSpace(c.Image) == "" || strings.HasPrefix(c.Image, koPrefix)
	})
}
