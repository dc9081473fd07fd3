package guards

import (
	"context"
	"slices"
	"time"

	"github.com/unstick/unstick/internal/finding"
)

// outagesKept bounds the annotation. The oldest go first.
const outagesKept = 100

// outage says that whatever was failing on one thing at a certain time was part of an incident.
// When that is mended the workloads recover one by one, and without this record the last few
// would be failed just before their kubelets try again.
type outage struct {
	// On is the digest of the thing, whose name may be of any length.
	On   string    `json:"on"`
	Seen time.Time `json:"seen"`
}

// InOutage reports whether a workload that began to fail on something at a time was part of an incident.
func (l *Ledger) InOutage(shared string, since time.Time) bool {
	return covers(l.entries.outages, shared, since)
}

// Remember records an incident, unless all of its workloads are on record or past their hold.
func (l *Ledger) Remember(ctx context.Context, incident *finding.Incident, hold time.Duration) error {
	return l.update(ctx, func(e *entries) (bool, error) {
		now := l.client.Now().Truncate(time.Second)
		if now.Sub(incident.Newest) >= hold || covers(e.outages, incident.Shared, incident.Newest) {
			return false, nil
		}
		latest := outage{On: finding.Digest(incident.Shared), Seen: now}
		if incident.Newest.After(now) {
			latest.Seen = incident.Newest // A node's clock is ahead.
		}
		e.outages = slices.DeleteFunc(e.outages, func(o outage) bool { return o.On == latest.On || now.Sub(o.Seen) >= hold })
		e.outages = append(e.outages[max(len(e.outages)+1-outagesKept, 0):], latest)
		return true, nil
	})
}

func covers(outages []outage, shared string, since time.Time) bool {
	on := finding.Digest(shared)
	return slices.ContainsFunc(outages, func(o outage) bool { return o.On == on && !since.After(o.Seen) })
}
