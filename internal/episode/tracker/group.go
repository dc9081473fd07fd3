package tracker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/episode"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/text"
)

const (
	// summaryUpdateInterval limits the writes for a summary in which only a count grows, such as that of blocked runs.
	summaryUpdateInterval = time.Hour
	maxTextLength         = 1024
)

// group is the stuck verdicts of one workload and cause, the oldest first.
type group struct {
	episode.Series
	verdicts []*analyzer.Verdict
}

// groupsOf puts the groups with an action first, as no later sweep could make up for those.
func groupsOf(verdicts []*analyzer.Verdict) []*group {
	verdicts = slices.DeleteFunc(slices.Clone(verdicts), func(v *analyzer.Verdict) bool {
		return v.Finding.State != finding.Stuck || optedOut(v) || beingRemoved(v)
	})
	slices.SortStableFunc(verdicts, func(a, b *analyzer.Verdict) int {
		return cmp.Or(a.Finding.Since.Compare(b.Finding.Since), cmp.Compare(a.Finding.Name, b.Finding.Name))
	})
	var groups []*group
	bySeries := map[episode.Series]*group{}
	for _, v := range verdicts {
		series := seriesOf(v)
		if bySeries[series] == nil {
			bySeries[series] = &group{Series: series}
			groups = append(groups, bySeries[series])
		}
		bySeries[series].verdicts = append(bySeries[series].verdicts, v)
	}
	acted := slices.DeleteFunc(slices.Clone(groups), func(g *group) bool { return !g.acted() })
	return append(acted, slices.DeleteFunc(groups, (*group).acted)...)
}

func seriesOf(v *analyzer.Verdict) episode.Series {
	return episode.Series{Workload: v.Finding.Workload, Cause: v.Finding.Cause}
}

func optedOut(v *analyzer.Verdict) bool { return v.Finding.Remedy.Guard == finding.GuardOptOut }

// beingRemoved reports whether a verdict is on what a deleted workload has left for the garbage collector.
// That is no new trouble, unless it is the deletion that is stuck.
func beingRemoved(v *analyzer.Verdict) bool {
	if deletion := v.Subject.Object.GetDeletionTimestamp(); deletion != nil {
		return v.Finding.Since.Before(deletion.Time) && !v.Acted() && !v.Plan.Done
	}
	return slices.ContainsFunc(v.Subject.Owners, func(owner facts.Owner) bool {
		return owner.Gone && owner.Type.Builtin() || owner.Object != nil && owner.Object.GetDeletionTimestamp() != nil
	})
}

// unexplained reports whether a verdict says no more than that a pod has not started, or that pods are lacking.
// That is what becomes of a known cause for as long as the Events are missing.
func unexplained(v *analyzer.Verdict) bool {
	return v.Diagnosis.Cause.Fallback && v.Finding.Evidence == ""
}

func (g *group) acted() bool { return slices.ContainsFunc(g.verdicts, (*analyzer.Verdict).Acted) }

// change returns the group's episode as it should be stored, or nil if there is nothing new.
func (g *group) change(ctx context.Context, o *Observation, latest map[episode.Series]*episode.Episode) *episode.Episode {
	previous := latest[g.Series]
	var e *episode.Episode
	switch {
	case previous != nil && previous.IsOpen():
		e = previous.Clone()
	case previous != nil && !o.Started.After(previous.Status.Observed) && (!g.acted() || previous.Status.Outcome == episode.Remedied):
		return nil // It has ended since these verdicts were read.
	case g.explainedByAnother(latest):
		return nil
	default:
		e = episode.New(&g.verdicts[0].Finding, previous)
	}
	// Each of these runs, whatever the others return.
	changes := []bool{g.noteFinding(o, e), g.noteActions(e), g.noteWouldHave(ctx, o, e), noteStuckADayLater(o, e), g.noteIncident(e)}
	if !slices.Contains(changes, true) {
		return nil
	}
	if o.Started.After(e.Status.Observed) {
		e.Status.Observed = o.Started
	}
	return e
}

func (g *group) explainedByAnother(latest map[episode.Series]*episode.Episode) bool {
	if !unexplained(g.verdicts[0]) || g.acted() {
		return false
	}
	for series, e := range latest {
		if series.Workload == g.Workload && e.IsOpen() && g.verdictOn(e) != nil {
			return true
		}
	}
	return false
}

// verdictOn returns the verdict on the object that an episode shows, or nil.
func (g *group) verdictOn(e *episode.Episode) *analyzer.Verdict {
	if i := slices.IndexFunc(g.verdicts, func(v *analyzer.Verdict) bool { return v.Finding.UID == e.Status.Object.UID }); i >= 0 {
		return g.verdicts[i]
	}
	return nil
}

// noteFinding keeps to one object for as long as that is stuck, so that the runs of a storm change nothing.
func (g *group) noteFinding(o *Observation, e *episode.Episode) bool {
	status, v := &e.Status, g.verdictOn(e)
	if i := slices.IndexFunc(g.verdicts, (*analyzer.Verdict).Acted); i >= 0 {
		v = g.verdicts[i]
	}
	first := status.Object.Kind == ""
	if v == nil && !first && !o.Swept {
		return false // Only a sweep knows that the object is no longer stuck.
	}
	v = cmp.Or(v, g.verdicts[0])
	found, object, teamLabels := findingOf(v), objectOf(v), labelsOf(v)
	partial, outdated := len(v.Subject.Unreadable) > 0, o.Started.Before(status.Observed)
	if (partial || outdated) && !first && !v.Acted() {
		return false
	}
	was := status.Finding
	// A remedy that waits for the kubelet's next attempt is held and released over and over.
	sameRemedy := found.Remedy.Guard == finding.GuardUnconfirmed ||
		found.Remedy.Action == was.Remedy.Action && found.Remedy.Status == was.Remedy.Status && found.Remedy.Guard == was.Remedy.Guard
	sameWords := found.Summary == was.Summary && found.Fix == was.Fix || o.Started.Sub(status.Observed) < summaryUpdateInterval
	owner := ownerOf(v)
	sameObject := object.UID == status.Object.UID && object.Digest == status.Object.Digest && owner.UID == status.Owner.UID
	if !first && sameObject && sameRemedy && sameWords && maps.Equal(teamLabels, status.Labels) {
		return false
	}
	// An owner that was edited after the object was made is not yet known to be stuck as it now is.
	madeSince := !sameObject && !v.Subject.Object.GetCreationTimestamp().Time.Before(status.Observed)
	if madeSince || owner.UID != status.Owner.UID || owner.UID == object.UID {
		status.Owner = owner
	}
	maps.DeleteFunc(e.Labels, func(key, _ string) bool { _, copied := status.Labels[key]; return copied })
	e.Labels = labels.Merge(teamLabels, e.Labels)
	status.Finding, status.Object, status.Labels = found, object, teamLabels
	return true
}

func (g *group) noteActions(e *episode.Episode) (changed bool) {
	// The pods of one Job share one write.
	noted := map[finding.Ref]bool{}
	for _, v := range g.verdicts {
		if !v.Acted() || noted[v.Plan.Target] {
			continue
		}
		noted[v.Plan.Target] = true
		action := actionOf(v)
		action.ApprovedBy = v.ApprovedBy
		if v.Finding.Remedy.Status == finding.Failed {
			action.Error = text.Cut(v.Finding.Remedy.Reason, maxTextLength)
			// A write that is refused is tried again at each event.
			if slices.ContainsFunc(e.Status.Actions, func(a episode.Action) bool { return a.Error != "" && a.Target == action.Target }) {
				continue
			}
		}
		e.Status.AddAction(action)
		changed = true
	}
	return changed
}

func (g *group) noteWouldHave(ctx context.Context, o *Observation, e *episode.Episode) bool {
	if e.Status.WouldHave != nil {
		return false
	}
	for _, v := range g.verdicts {
		if v.Finding.Remedy.Guard != finding.GuardMode || ctx.Err() != nil {
			continue
		}
		enforced := o.IfEnforced(ctx, v)
		if enforced.Remedy.Status == finding.Planned {
			e.Status.WouldHave = new(actionOf(v))
			return true
		}
		if enforced.Incident != "" && e.Status.Incident == "" {
			e.Status.Incident = text.Cut(enforced.Incident, maxTextLength)
			return true
		}
	}
	return false
}

// noteStuckADayLater records that the workload was seen stuck. An open episode alone does not prove that,
// as it also stays open while unstick is not running.
func noteStuckADayLater(o *Observation, e *episode.Episode) bool {
	status := &e.Status
	if status.StuckADayLater || status.WouldHave == nil || o.Started.Sub(status.WouldHave.At) < 24*time.Hour {
		return false
	}
	status.StuckADayLater = true
	return true
}

func (g *group) noteIncident(e *episode.Episode) bool {
	i := slices.IndexFunc(g.verdicts, func(v *analyzer.Verdict) bool { return v.Finding.Incident != "" })
	if i < 0 || e.Status.Incident != "" {
		return false
	}
	e.Status.Incident = text.Cut(g.verdicts[i].Finding.Incident, maxTextLength)
	return true
}

func actionOf(v *analyzer.Verdict) episode.Action {
	return episode.Action{
		Action: v.Plan.Action, Target: v.Plan.Target.String(), At: v.Subject.Now.UTC().Truncate(time.Second), Since: v.Finding.Since,
	}
}

func findingOf(v *analyzer.Verdict) episode.Finding {
	f, remedy := &v.Finding, &v.Finding.Remedy
	return episode.Finding{
		Since: f.Since, Due: f.Due, Summary: f.Summary, Fix: f.Fix, Commands: f.Commands, Evidence: f.Evidence,
		Remedy: episode.Remedy{
			Action: remedy.Action, Status: remedy.Status, Guard: remedy.Guard,
			Reason: text.Cut(remedy.Reason, maxTextLength), Release: remedy.Release,
		},
	}
}

// labelsOf returns the labels that the policy names, each from the nearest object that has it.
func labelsOf(v *analyzer.Verdict) map[string]string {
	all := v.Subject.Labels()
	if namespace := v.Subject.InNamespace; namespace != nil {
		all = labels.Merge(namespace.GetLabels(), all)
	}
	named := map[string]string{}
	for _, key := range v.Subject.Policy.Notify.Labels {
		if all[key] != "" {
			named[key] = all[key]
		}
	}
	return named
}
