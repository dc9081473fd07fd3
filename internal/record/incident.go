package record

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// Announcements returns the Events in which a namespace's earlier incidents were announced.
// Without them, an Event's name still stops most repeats.
func Announcements(ctx context.Context, r kube.Reader, namespace string) []kube.Object {
	events, _ := r.List(ctx, kube.Events, kube.Query{Namespace: namespace, Keep: func(obj kube.Object) bool {
		event, ok := obj.(*corev1.Event)
		return ok && event.Reason == "Incident"
	}})
	return events
}

// Incident announces an outage, unless one of the earlier announcements stands for it.
func (r *Recorder) Incident(ctx context.Context, earlier []kube.Object, incident *finding.Incident) {
	id, announced := nextOutage(earlier, incident)
	if announced {
		return
	}
	about := reference(kube.Namespaces, incident.Namespace, incident.Namespace, "")
	message := fmt.Sprintf("%d workloads fail on %s: %s", len(incident.Workloads), incident.Shared, strings.Join(incident.Workloads, ", "))
	if r.createEvent(ctx, id, about, "Incident", message) {
		r.listener.Incident(ctx, incident)
	}
}

// nextOutage numbers the outages of one thing, so that replicas agree on an Event's name. The onset
// would not do: it moves as workloads come and go. An outage has been announced if one of its workloads
// was already failing at an earlier announcement.
func nextOutage(earlier []kube.Object, incident *finding.Incident) (id string, announced bool) {
	series, last := finding.Digest(incident.Shared)+".", 0
	for _, event := range earlier {
		suffix, same := strings.CutPrefix(event.GetName(), eventName(series))
		if !same {
			continue
		}
		number, _ := strconv.Atoi(suffix)
		last = max(last, number)
		announced = announced || !incident.Since.After(event.GetCreationTimestamp().Time)
	}
	return series + strconv.Itoa(last+1), announced
}
