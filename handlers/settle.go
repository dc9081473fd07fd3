package handlers

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/unstick/unstick/internal/act"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/judge"
)

// announcedPerWorkload keeps 8,000 stuck runs of one CronJob from becoming 16,000 Events.
const announcedPerWorkload = 3

// settle takes a namespace's cases through the guards to their actions and their traces.
// A case that has gone in the meantime is set to nil.
func settle(ctx context.Context, in *judge.Scope, pass *act.Pass, cases []*judge.Case) {
	markIncidents(ctx, in, cases)
	urgent, tidying := inTurn(cases)
	resolve(ctx, in, pass, cases, urgent)

	// Telling may take half of what time is left, so that piles still shrink.
	telling := ctx
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		telling, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	for i := range in.Report.Incidents {
		pass.AnnounceIncident(telling, in.Reader, &in.Report.Incidents[i])
	}
	announce(telling, pass, cases, urgent)

	resolve(ctx, in, pass, cases, tidying)
	announce(ctx, pass, cases, tidying)
}

// markIncidents reports each outage once, and points its findings to it.
func markIncidents(ctx context.Context, in *judge.Scope, cases []*judge.Case) {
	seen := map[string]bool{}
	for _, c := range cases {
		if c.Finding.State != finding.Stuck {
			continue
		}
		incident, err := in.Incident(ctx, c)
		if in.Fail(err); incident == nil {
			continue
		}
		c.Finding.Incident = incident.Shared
		if !seen[incident.Shared] {
			seen[incident.Shared] = true
			in.Report.Incidents = append(in.Report.Incidents, *incident)
		}
	}
}

// inTurn orders the cases, by index, for a budget or a sweep that may not reach them all:
// Jobs that block a CronJob first, then one of each workload in turn, the oldest first.
// Workloads come in a new order each time, so that none starves.
func inTurn(cases []*judge.Case) (urgent, tidying []int) {
	order := make([]int, len(cases))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cases[a].Finding.Since.Compare(cases[b].Finding.Since) })
	type place struct{ blocking, round, lot int }
	places, rounds, lots := make([]place, len(cases)), map[string]int{}, map[string]int{}
	for _, i := range order {
		f := &cases[i].Finding
		if lots[f.Workload] == 0 {
			lots[f.Workload] = 1 + rand.IntN(1<<30)
		}
		places[i] = place{blocking: min(f.BlockedRuns, 1), round: rounds[f.Workload], lot: lots[f.Workload]}
		if cases[i].Planned() {
			rounds[f.Workload]++
		}
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(places[b].blocking-places[a].blocking, places[a].round-places[b].round, places[a].lot-places[b].lot)
	})
	for _, i := range order {
		if cases[i].Plan.Tidying {
			tidying = append(tidying, i)
		} else {
			urgent = append(urgent, i)
		}
	}
	return urgent, tidying
}

func resolve(ctx context.Context, in *judge.Scope, pass *act.Pass, cases []*judge.Case, order []int) {
	// The pods of one Job or Deployment all plan the same write.
	type write struct {
		action finding.Action
		target types.UID
	}
	written := map[write]finding.Remedy{}
	for _, i := range order {
		c := cases[i]
		if !c.Planned() || ctx.Err() != nil {
			continue
		}
		var planned write
		if c.Plan.Object != nil {
			planned = write{c.Plan.Action, c.Plan.Object.GetUID()}
		}
		if remedy, ok := written[planned]; ok {
			c.Finding.Remedy, c.Told = remedy, true
			continue
		}
		in.Try(ctx, c.Finding.Object(), func() {
			if cases[i] = pass.Resolve(ctx, c, true); cases[i] == nil {
				return
			}
			f := &cases[i].Finding
			f.Incident = cmp.Or(f.Incident, c.Finding.Incident)
			if cases[i].Told && f.Remedy.Action == planned.action {
				written[planned] = f.Remedy
			}
		})
	}
}

func announce(ctx context.Context, pass *act.Pass, cases []*judge.Case, order []int) {
	type group struct {
		workload string
		cause    finding.Cause
	}
	// The oldest of each group are the same ones in the next sweep, so an unchanged pile stays quiet.
	oldest := map[group][]*judge.Case{}
	var groups []group
	for _, i := range order {
		if c := cases[i]; c != nil && c.Finding.State == finding.Stuck && !c.Told {
			g := group{c.Finding.Workload, c.Finding.Cause}
			if oldest[g] == nil {
				groups = append(groups, g)
			}
			oldest[g] = append(oldest[g], c)
		}
	}
	for _, g := range groups {
		slices.SortFunc(oldest[g], func(a, b *judge.Case) int {
			return cmp.Or(a.Finding.Since.Compare(b.Finding.Since), cmp.Compare(a.Finding.Name, b.Finding.Name))
		})
		for _, c := range oldest[g][:min(len(oldest[g]), announcedPerWorkload)] {
			pass.Announce(ctx, c)
		}
	}
}
