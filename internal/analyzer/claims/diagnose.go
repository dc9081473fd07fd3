package claims

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/text"
)

// waitingReasons are those of the Events of a claim that is bound only once a pod is scheduled.
var waitingReasons = []string{"WaitForFirstConsumer", "WaitForPodScheduled"}

func diagnose(s *facts.Subject, claim *corev1.PersistentVolumeClaim, class class) *analyzer.Diagnosis {
	failure := latestFailure(s)
	waits := s.EventsWith(waitingReasons...)
	_, waited := facts.Span(waits)
	superseded := failure != nil && !failure.Last.Before(waited)
	scheduled := claim.Annotations[selectedNode] != ""
	if len(waits) > 0 && !superseded && !class.absent && !scheduled {
		return nil
	}

	d := &analyzer.Diagnosis{
		Cause: &claimUnbound, Since: facts.Latest(claim.CreationTimestamp.Time, waited),
		Commands: []string{text.Kubectl(claim.Namespace, "describe pvc %s", claim.Name)},
	}
	if scheduled && failure != nil {
		// Until its consumer came, it was right to wait.
		d.Since = facts.Latest(d.Since, failure.First)
	} else if scheduled {
		d.Since = facts.Latest(d.Since, facts.ChangedAt(claim, ""))
	}
	var meaning messages.Meaning
	if failure != nil {
		d.Message, d.ReportNow = failure.Message, failure.Warning
		meaning = messages.Read(messages.Provision, failure.Message, messages.Context{Namespace: claim.Namespace}, nil)
	}
	if meaning.NotFound && class.object == nil && claim.Spec.VolumeName == "" {
		d.NotFound = &analyzer.LastAttempt{At: failure.Last}
	}
	switch {
	case claim.Status.Phase == corev1.ClaimLost:
		d.Summary = fmt.Sprintf("the claim has lost PersistentVolume %q", claim.Spec.VolumeName)
		d.Fix = "restore the PersistentVolume, or create the claim afresh"
	case class.absent && claim.Spec.VolumeName == "":
		missing := MissingClass(class.name)
		d.Summary, d.Fix = missing.Summary, missing.Fix
		d.Commands, d.ReportNow = []string{"kubectl get storageclasses"}, true
	case failure != nil:
		d.Summary, d.Fix, d.Commands = meaning.Summary, meaning.Fix, slices.Concat(meaning.Commands, d.Commands)
		if class.name != "" && !strings.Contains(d.Summary, "StorageClass") {
			d.Summary += fmt.Sprintf(" (StorageClass %q)", class.name)
		}
	case claim.Spec.VolumeName != "":
		d.Summary = fmt.Sprintf("the claim is not bound to PersistentVolume %q, which it names", claim.Spec.VolumeName)
		d.Fix = "check that the volume exists, is Available, and has the claim's class, size and access modes"
	case class.object != nil:
		d.Summary = fmt.Sprintf("provisioner %q of StorageClass %q has made no volume for the claim",
			class.object.Provisioner, class.name)
		d.Fix = "check that this provisioner is running, and read its log"
	case class.name != "":
		d.Summary = fmt.Sprintf("the claim is not bound to a volume of StorageClass %q, and no Event says why", class.name)
		d.Fix = "see the claim's Events: it is right to wait if its class is WaitForFirstConsumer and no pod uses it"
	default:
		d.Summary = "the claim is not bound, and names no StorageClass"
		d.Fix = "set storageClassName, mark a StorageClass as the default, or create a PersistentVolume"
	}
	return d
}

// latestFailure prefers a warning: the notice that a provisioner has been asked is repeated more often than its answer.
func latestFailure(s *facts.Subject) *facts.Event {
	if warning := s.LatestWarning(); warning != nil {
		return warning
	}
	return s.LatestEvent("FailedBinding", "ExternalProvisioning")
}

// MissingClass tells what comes of a claim whose StorageClass does not exist.
func MissingClass(name string) messages.Meaning {
	return messages.Meaning{
		Cause:   claimUnbound.Name,
		Summary: fmt.Sprintf("the claim needs StorageClass %q, which does not exist", name),
		Fix:     fmt.Sprintf("create StorageClass %q, or create the claim again with another storageClassName", name),
	}
}
