package controllers

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/messages"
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
// counts only if no pod has been created since. A condition is always current.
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
