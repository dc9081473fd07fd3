package record

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
)

// Incident announces an outage once. The reader holds the earlier announcements.
func (r *Recorder) Incident(ctx context.Context, listed kube.Reader, incident *finding.Incident) {
	id, announced := nextOutage(ctx, listed, incident)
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
func nextOutage(ctx context.Context, listed kube.Reader, incident *finding.Incident) (id string, announced bool) {
	series, last := finding.Digest(incident.Shared)+".", 0
	prefix := eventName(series)
	// Without the list, the first name still stops most repeats.
	earlier, _ := listed.List(ctx, kube.Events, kube.Query{
		Namespace: incident.Namespace,
		Keep:      func(event kube.Object) bool { return strings.HasPrefix(event.GetName(), prefix) },
	})
	for _, event := range earlier {
		number, _ := strconv.Atoi(strings.TrimPrefix(event.GetName(), prefix))
		last = max(last, number)
		announced = announced || !incident.Since.After(event.GetCreationTimestamp().Time)
	}
	return series + strconv.Itoa(last+1), announced
}
