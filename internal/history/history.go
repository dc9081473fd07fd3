// Package history sums episodes up: what was stuck, what was done, and what enforce would have got wrong.
package history

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
)

// History is the output of unstick history. A field of its JSON may be added, but never renamed or removed.
type History struct {
	Time time.Time `json:"time"`
	// From is the start of the period that was asked for, if one was.
	From time.Time `json:"from,omitzero"`
	// Namespace is empty for all of them.
	Namespace string `json:"namespace,omitempty"`

	Totals Counts  `json:"totals"`
	Causes []Cause `json:"causes"`
	// SuggestedPolicy is YAML with a grace for each cause whose present one is too short.
	SuggestedPolicy string `json:"suggestedPolicy,omitempty"`
	// Episodes has the wrong kills first, then the open ones, and the newest first among those.
	Episodes []episode.Record `json:"episodes"`
}

// Counts are numbers of episodes.
type Counts struct {
	Episodes int `json:"episodes"`
	Open     int `json:"open"`
	Healed   int `json:"healed"`
	Remedied int `json:"remedied"`
	Deleted  int `json:"deleted"`
	// Acted counts those in which unstick applied a remedy.
	Acted int `json:"acted"`
	// WouldHaveActed counts those in which only the mode held a remedy back. Of these, WrongKills healed as
	// they were, and RightKills needed an edit, failed anyway or were seen stuck a day later.
	// The rest prove nothing.
	WouldHaveActed int `json:"wouldHaveActed"`
	WrongKills     int `json:"wrongKills"`
	RightKills     int `json:"rightKills"`
}

// Cause is the episodes of one cause in one namespace.
type Cause struct {
	Namespace string        `json:"namespace"`
	Cause     finding.Cause `json:"cause"`
	Counts
	LongestSeconds int64  `json:"longestSeconds"`
	Advice         Advice `json:"advice"`

	// slowestRecovery is the longest that a wrong kill's target took to heal.
	slowestRecovery time.Duration
	// decided holds the workloads with a right or a wrong kill. The episodes of one workload repeat one case.
	decided sets.Set[string]
}

// New sums up the episodes that were open at any time since from, which may be zero.
func New(episodes []*episode.Episode, namespace string, from, now time.Time) *History {
	h := &History{Time: now, From: from, Namespace: namespace, Causes: []Cause{}, Episodes: []episode.Record{}}
	for _, e := range episodes {
		if e.IsOpen() || !e.Status.Ended.Before(from) {
			h.Episodes = append(h.Episodes, e.Record())
		}
	}
	slices.SortFunc(h.Episodes, func(a, b episode.Record) int {
		return cmp.Or(rank(&a)-rank(&b), b.Since.Compare(a.Since), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})

	type key struct {
		namespace string
		cause     finding.Cause
	}
	places := map[key]int{}
	for i := range h.Episodes {
		r := &h.Episodes[i]
		place, known := places[key{r.Namespace, r.Cause}]
		if !known {
			place = len(h.Causes)
			places[key{r.Namespace, r.Cause}] = place
			h.Causes = append(h.Causes, Cause{Namespace: r.Namespace, Cause: r.Cause, decided: sets.New[string]()})
		}
		c := &h.Causes[place]
		h.Totals.add(r)
		c.add(r)
		c.LongestSeconds = max(c.LongestSeconds, int64(h.Duration(r).Seconds()))
		if r.WrongKill || r.RightKill() {
			c.decided.Insert(r.Workload)
		}
		if r.WrongKill {
			c.slowestRecovery = max(c.slowestRecovery, r.Ended.Sub(cmp.Or(r.WouldHave.Since, r.Since)))
		}
	}
	slices.SortFunc(h.Causes, func(a, b Cause) int {
		return cmp.Or(b.WrongKills-a.WrongKills, b.Open-a.Open, cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Cause, b.Cause))
	})
	for i := range h.Causes {
		h.Causes[i].Advice = advise(&h.Causes[i])
	}
	h.SuggestedPolicy = suggestPolicy(h.Causes)
	return h
}

// Duration is how long an episode lasted, or has so far.
func (h *History) Duration(r *episode.Record) time.Duration {
	return max(cmp.Or(r.Ended, h.Time).Sub(r.Since), 0)
}

func rank(r *episode.Record) int {
	switch {
	case r.WrongKill:
		return 0
	case r.Outcome == episode.Open:
		return 1
	default:
		return 2
	}
}

func (c *Counts) add(r *episode.Record) {
	count := func(counter *int, holds bool) {
		if holds {
			*counter++
		}
	}
	c.Episodes++
	count(&c.Open, r.Outcome == episode.Open)
	count(&c.Healed, r.Outcome == episode.Healed)
	count(&c.Remedied, r.Outcome == episode.Remedied)
	count(&c.Deleted, r.Outcome == episode.Deleted)
	count(&c.Acted, r.Applied > 0)
	count(&c.WouldHaveActed, r.WouldHave != nil)
	count(&c.WrongKills, r.WrongKill)
	count(&c.RightKills, r.RightKill())
}
