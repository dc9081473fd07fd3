package lease

import (
	"context"
	"slices"
	"time"

	"github.com/unstick/unstick/internal/finding"
)

// incidentsKept bounds the annotation. The oldest go first.
const incidentsKept = 100

// incident says that whatever was failing on one thing at a certain time was part of an incident.
// When that is mended the workloads recover one by one, and without this record the last few
// would be failed just before their kubelets try again.
type incident struct {
	// On is the digest of the thing, whose name may be of any length.
	On   string    `json:"on"`
	Seen time.Time `json:"seen"`
}

// InIncident reports whether a workload that began to fail on something at a time was part of an incident.
func (l *Lease) InIncident(dependency string, since time.Time) bool {
	return covers(l.entries.incidents, dependency, since)
}

// RecordIncident records an incident, unless all of its workloads are on record or past their hold.
// It reports whether the incident is new: none of its workloads was part of an earlier one,
// on the same thing or on one of the related ones. Of racing replicas only one finds it so.
func (l *Lease) RecordIncident(ctx context.Context, found *finding.Incident, related []string, hold time.Duration) (isNew bool, err error) {
	err = l.update(ctx, func(e *entries) (bool, error) {
		now := l.reader.Now().Truncate(time.Second)
		isNew = !slices.ContainsFunc(append(related, found.Shared), func(dependency string) bool {
			return covers(e.incidents, dependency, found.Since)
		})
		if now.Sub(found.Newest) >= hold || covers(e.incidents, found.Shared, found.Newest) {
			return false, nil
		}
		latest := incident{On: finding.Digest(found.Shared), Seen: now}
		if found.Newest.After(now) {
			latest.Seen = found.Newest // A node's clock is ahead.
		}
		e.incidents = slices.DeleteFunc(e.incidents, func(o incident) bool { return o.On == latest.On || now.Sub(o.Seen) >= hold })
		e.incidents = append(e.incidents[max(len(e.incidents)+1-incidentsKept, 0):], latest)
		return true, nil
	})
	return isNew, err
}

func covers(incidents []incident, dependency string, since time.Time) bool {
	on := finding.Digest(dependency)
	return slices.ContainsFunc(incidents, func(o incident) bool { return o.On == on && !since.After(o.Seen) })
}
