package tracker

import (
	"slices"
	"time"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/policy"
)

// expired returns the ended episodes that are too old or too many, the oldest first.
// One whose notifications are still to be sent goes only by age.
func expired(all []*episode.Episode, p *policy.Policy, now time.Time) []*episode.Episode {
	ended := slices.DeleteFunc(slices.Clone(all), (*episode.Episode).IsOpen)
	slices.SortStableFunc(ended, func(a, b *episode.Episode) int { return a.Status.Ended.Compare(b.Status.Ended) })
	var prune []*episode.Episode
	for i, e := range ended {
		tooOld := now.Sub(e.Status.Ended) > time.Duration(p.History.Keep)
		tooMany := len(ended)-i > p.History.Episodes
		if tooOld || tooMany && !e.Undelivered(&p.Notify) {
			prune = append(prune, e)
		}
	}
	return prune
}
