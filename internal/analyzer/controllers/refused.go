package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
	"github.com/unstick/unstick/internal/text"
)

// refused finds the refusal of the workload's pods by the API server.
func (w *workload) refused() *analyzer.Diagnosis {
	for _, creator := range slices.Backward(w.creators) {
		message, since, ok := w.refusalOf(creator)
		if !ok {
			continue
		}
		meaning := messages.Read(messages.Admit, message, messages.Context{Namespace: w.Namespace()}, w.Policy.Messages)
		d := &analyzer.Diagnosis{
			Cause: &replicasRefused, Since: since, Message: message,
			Summary: w.shortfall() + ": " + meaning.Summary, Fix: meaning.Fix, Commands: meaning.Commands,
		}
		if meaning.Cause == messages.PodsRefused {
			d.LastAttempt = &analyzer.LastAttempt{At: creator.LastSeen("FailedCreate")}
		}
		return d
	}
	return nil
}

// refusalOf returns the refusal that still stands. An Event outlives its cause by an hour, so it
// counts only if no pod has been created since. A condition is the controller's current word.
func (w *workload) refusalOf(creator *facts.Subject) (message string, since time.Time, ok bool) {
	created := creator.LastSeen("SuccessfulCreate")
	for _, pod := range w.pods {
		if facts.OwnerUID(pod) == creator.Object.GetUID() {
			created = facts.Latest(created, pod.CreationTimestamp.Time)
		}
	}
	own, _ := facts.ReplicasOf(creator.Object)
	refusals := slices.DeleteFunc(creator.EventsWith("FailedCreate"), func(e facts.Event) bool {
		// Such a namespace has a finding of its own if it stays.
		return e.Last.Before(created) || strings.Contains(e.Message, "because it is being terminated")
	})
	since, _ = facts.Span(refusals)
	switch failure := own.Failure; {
	case failure.Reason == "FailedCreate" && failure.Message != "":
		return failure.Message, facts.Latest(cmp.Or(failure.Since, since), created), true
	case len(refusals) > 0 && own.LacksPods():
		return refusals[len(refusals)-1].Message, facts.Latest(since, created), true
	default:
		return "", time.Time{}, false
	}
}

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
