package act

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// Announce tells of a stuck finding, unless that has been done. The Event's name comes from
// what it says, so the API server is the memory that replicas share.
func (p *Pass) Announce(ctx context.Context, c *judge.Case) {
	f := &c.Finding
	if p.silent(ctx) || c.Told || f.State != finding.Stuck || c.Planned() || f.Remedy.Guard == finding.GuardOptOut || c.Subject.Announced(eventName(f.ID())) {
		return
	}
	// A write to a Job has left its trace on one of its pods, and that stands for all.
	if c.Plan.Done && c.Plan.Target != f.Object() && len(c.Subject.Crew) > 1 {
		return
	}
	if c.Told = true; p.leaveEvents(ctx, c) {
		p.Listener.Found(ctx, f)
	}
}

// AnnounceIncident tells of an outage once, and puts it on record. The survey holds the earlier announcements.
func (p *Pass) AnnounceIncident(ctx context.Context, survey kube.Reader, incident *finding.Incident) {
	if p.silent(ctx) {
		return
	}
	p.remember(ctx, incident)
	id, told := nextOutage(ctx, survey, incident)
	if told {
		return
	}
	about := corev1.ObjectReference{APIVersion: "v1", Kind: kube.Namespaces.Name, Namespace: incident.Namespace, Name: incident.Namespace}
	message := fmt.Sprintf("%d workloads fail on %s: %s", len(incident.Workloads), incident.Shared, strings.Join(incident.Workloads, ", "))
	if p.createEvent(ctx, id, about, "Incident", message) {
		p.Listener.Incident(ctx, incident)
	}
}

// nextOutage numbers the outages of one thing, so that replicas agree on an Event's name. The onset
// would not do: it moves as workloads come and go. An outage has been told if one of its workloads
// was already failing at an earlier announcement.
func nextOutage(ctx context.Context, survey kube.Reader, incident *finding.Incident) (id string, told bool) {
	series, last := finding.Digest(incident.Shared)+".", 0
	prefix := eventName(series)
	// Without the list, the first name still stops most repeats.
	earlier, _ := survey.List(ctx, kube.Events, kube.Query{
		Namespace: incident.Namespace,
		Keep:      func(event kube.Object) bool { return strings.HasPrefix(event.GetName(), prefix) },
	})
	for _, event := range earlier {
		number, _ := strconv.Atoi(strings.TrimPrefix(event.GetName(), prefix))
		last, told = max(last, number), told || !incident.Since.After(event.GetCreationTimestamp().Time)
	}
	return series + strconv.Itoa(last+1), told
}

func (p *Pass) silent(ctx context.Context) bool {
	return p.DryRun || p.mode.Mode == policy.Off || ctx.Err() != nil
}

// leaveEvents writes an Event on the top-level owner and one on the object, and reports whether
// this is news. The object's goes last, as it is the one that a later look checks for.
func (p *Pass) leaveEvents(ctx context.Context, c *judge.Case) bool {
	f, id := &c.Finding, c.Finding.ID()
	reason, message := eventWords(f)
	apiVersion, kind := kube.KindOf(c.Subject.Object).GVK().ToAPIVersionAndKind()
	object := corev1.ObjectReference{APIVersion: apiVersion, Kind: kind, Namespace: f.Namespace, Name: f.Name, UID: f.UID}
	if top := c.Subject.Top(); top.UID != f.UID {
		apiVersion, _ := top.Type.GVK().ToAPIVersionAndKind()
		owner := corev1.ObjectReference{APIVersion: apiVersion, Kind: top.Kind, Namespace: f.Namespace, Name: top.Name, UID: top.UID}
		p.createEvent(ctx, finding.Digest(id, string(top.UID)), owner, reason, f.Object().String()+": "+message)
	}
	return p.createEvent(ctx, id, object, reason, message)
}

// createEvent reports false only if the Event is already there. If it cannot be written,
// telling the other listeners twice is better than not at all.
func (p *Pass) createEvent(ctx context.Context, id string, about corev1.ObjectReference, reason, message string) bool {
	now := metav1.NewTime(p.client.Now())
	err := p.client.Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: about.Namespace, Name: eventName(id)},
		InvolvedObject: about,
		Type:           corev1.EventTypeWarning, Reason: reason, Message: text.Cut(text.Line(message), longestStatement),
		Source: corev1.EventSource{Component: kube.Component}, ReportingController: kube.Component,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		logging.FromContext(ctx).Warnw("Could not write an Event", "namespace", about.Namespace, "error", text.Line(err.Error()))
	}
	return !apierrors.IsAlreadyExists(err)
}

func eventName(id string) string { return kube.Component + "." + id }

func eventWords(f *finding.Finding) (reason, message string) {
	remedy := &f.Remedy
	reason, outcome := "Stuck", ""
	switch remedy.Status {
	case finding.Held:
		reason, outcome = "RemedyHeld", fmt.Sprintf(" %s is held: %s.", remedy.Action, remedy.Reason)
	case finding.Failed:
		reason, outcome = "RemedyFailed", fmt.Sprintf(" %s failed: %s.", remedy.Action, remedy.Reason)
	case finding.Applied:
		reason, outcome = "RemedyApplied", fmt.Sprintf(" Applied %s to %s.", remedy.Action, remedy.Target)
		for _, exit := range f.Exits[:min(len(f.Exits), 3)] {
			outcome += fmt.Sprintf(" Container %q ended with exit code %d (%s).", exit.Container, exit.Code, exit.Reason)
		}
	}
	return reason, fmt.Sprintf("%s: %s.%s Fix: %s", f.Cause, text.Cut(f.Summary, longestStatement/2), outcome, f.Fix)
}
