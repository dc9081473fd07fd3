package record

import (
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
)

// BrokenPolicy writes one Event for each way in which the policy is broken, whichever replicas meet it.
func (r *Recorder) BrokenPolicy(ctx context.Context, configMap corev1.ObjectReference, mistake error) {
	const reason = "PolicyBroken"
	message := "Nothing is acted on until the policy is mended: " + strings.ReplaceAll(mistake.Error(), "\n", "; ")
	r.createEvent(ctx, finding.Digest(reason, message), configMap, reason, message)
}
