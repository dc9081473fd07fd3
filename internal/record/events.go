package record

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/text"
)

const longestMessage = 1000

// createEvents writes an Event on the top-level owner and one on the object, and reports whether
// they are new. The object's goes last, as it is the one that a later reconcile checks for.
func (r *Recorder) createEvents(ctx context.Context, v *analyzer.Verdict) bool {
	f, id := &v.Finding, v.Finding.ID()
	reason, message := eventText(f)
	if v.ApprovedBy != "" {
		message = "Approved by " + v.ApprovedBy + ". " + message
	}
	if top := v.Subject.Top(); top.UID != f.UID {
		owner := reference(top.Type, f.Namespace, top.Name, top.UID)
		r.createEvent(ctx, finding.Digest(id, string(top.UID)), owner, reason, f.Object().String()+": "+message)
	}
	return r.createEvent(ctx, id, reference(kube.KindOf(v.Subject.Object), v.Subject.Namespace(), f.Name, f.UID), reason, message)
}

func reference(kind kube.Kind, namespace, name string, uid types.UID) corev1.ObjectReference {
	apiVersion, _ := kind.GVK().ToAPIVersionAndKind()
	return corev1.ObjectReference{APIVersion: apiVersion, Kind: kind.Name, Namespace: namespace, Name: name, UID: uid}
}

// createEvent reports false only if the Event is already there. If it cannot be written,
// telling the listeners twice is better than not at all.
func (r *Recorder) createEvent(ctx context.Context, id string, about corev1.ObjectReference, reason, message string) bool {
	now := metav1.NewTime(r.reader.Now())
	err := r.writer.CreateEvent(ctx, &corev1.Event{
		// Kubernetes keeps the Events of an object without a namespace in the default one.
		ObjectMeta:     metav1.ObjectMeta{Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault), Name: eventName(id)},
		InvolvedObject: about,
		Type:           corev1.EventTypeWarning, Reason: reason, Message: text.Cut(text.Line(message), longestMessage),
		Source: corev1.EventSource{Component: kube.Component}, ReportingController: kube.Component,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		logging.FromContext(ctx).Warnw("Could not write an Event", "namespace", about.Namespace, "error", text.Line(err.Error()))
	}
	return !apierrors.IsAlreadyExists(err)
}

func eventName(id string) string { return kube.Component + "." + id }

func eventText(f *finding.Finding) (reason, message string) {
	remedy := &f.Remedy
	reason, outcome := "Stuck", ""
	switch remedy.Status {
	case finding.Held:
		reason, outcome = "RemedyHeld", fmt.Sprintf(" %s is held: %s. Rule: %s. To release it, %s.",
			remedy.Action, remedy.Reason, remedy.Rule, remedy.Release)
	case finding.Failed:
		reason, outcome = "RemedyFailed", fmt.Sprintf(" %s failed: %s.", remedy.Action, remedy.Reason)
	case finding.Applied:
		reason, outcome = "RemedyApplied", fmt.Sprintf(" Applied %s to %s.", remedy.Action, remedy.Target)
		for _, exit := range f.Exits[:min(len(f.Exits), 3)] {
			outcome += fmt.Sprintf(" Container %q ended with exit code %d (%s).", exit.Container, exit.Code, exit.Reason)
		}
	}
	summary := text.Cut(f.Summary, longestMessage/2)
	return reason, fmt.Sprintf("%s: %s.%s Fix: %s. Manual: %s", f.Cause, summary, outcome, f.Fix, finding.Manual(f.Cause))
}
