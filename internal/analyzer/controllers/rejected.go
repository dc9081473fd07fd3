package controllers

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/text"
)

// rejected finds pods that fail as fast as they come, so that none lasts long enough to have a finding.
func (w *workload) rejected() *analyzer.Diagnosis {
	const recently = 20 * time.Minute
	var (
		last  *corev1.Pod
		ended []time.Time
	)
	for _, pod := range w.pods {
		if pod.Status.Phase != corev1.PodFailed || pod.Status.Message == "" || w.Now.Sub(facts.EndedAt(pod)) > time.Hour {
			continue
		}
		ended = append(ended, facts.EndedAt(pod))
		if last == nil || facts.EndedAt(pod).After(facts.EndedAt(last)) {
			last = pod
		}
	}
	// One eviction is part of ordinary life, and so are many at one moment.
	if len(ended) > 1 && w.Now.Sub(facts.EndedAt(last)) < recently {
		first := slices.MinFunc(ended, time.Time.Compare)
		if last.CreationTimestamp.Time.Before(first) || w.Available >= w.Wanted {
			return nil
		}
		meaning := messages.ReadRejection(last)
		return &analyzer.Diagnosis{
			Cause: &replicasRefused, Since: facts.Latest(first, w.DownSince), Message: last.Status.Message,
			Summary: fmt.Sprintf("%s, and its pods keep failing: %s", w.Shortfall(), meaning.Summary),
			Fix:     meaning.Fix, Commands: meaning.Commands,
		}
	}
	// These controllers delete a failed pod at once, and only an Event is left of it.
	replaced := w.EventsWith("RecreatingFailedPod", "FailedDaemonPod")
	first, latest := facts.Span(replaced)
	if latest.Sub(first) < time.Minute || w.Now.Sub(latest) > recently || w.Available >= w.Wanted {
		return nil
	}
	message := replaced[len(replaced)-1].Message
	return &analyzer.Diagnosis{
		Cause: &replicasRefused, Since: first, Message: message,
		Summary:  fmt.Sprintf("%s, and its pods keep failing: %s", w.Shortfall(), message),
		Fix:      "see in the Events of its pods why the kubelet rejects or evicts them",
		Commands: []string{text.Kubectl(w.Namespace(), "get events --field-selector type=Warning,involvedObject.kind=Pod")},
	}
}
