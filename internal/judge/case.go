// Package judge takes objects from facts to findings: gather, diagnose, choose a remedy.
// It only reads.
package judge

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unstick/unstick/internal/analyzer/causes"
	"github.com/unstick/unstick/internal/analyzer/facts"
	"github.com/unstick/unstick/internal/analyzer/owners"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// Case is a finding together with all that led to it.
type Case struct {
	Subject   *facts.Subject
	Diagnosis *causes.Diagnosis
	Plan      owners.Plan
	Finding   finding.Finding
	// Told means that the finding has left its trace in this pass.
	Told bool

	// Again judges the same object afresh. It returns nil if there is no longer a finding.
	Again func(context.Context, *Scope) *Case
	// LastLook, if set, judges it once more by what a write's preconditions do not cover.
	LastLook func(context.Context, *Scope) *Case
}

// Planned reports whether the case calls for an action that nothing has held back so far.
func (c *Case) Planned() bool { return c.Finding.Remedy.Status == finding.Planned }

// longestMessage bounds text that the cluster supplies.
const longestMessage = 1024

// Decide applies the policy and the clock to a diagnosis and its remedy. It is pure.
// It returns nil if there is nothing to report.
func Decide(s *facts.Subject, d *causes.Diagnosis, plan owners.Plan) *Case {
	response := s.Settings(d.Name).Action
	grace, badGrace := s.Grace(d.Name)
	if d.Rest != nil {
		grace = *d.Rest
	}
	grace = max(grace, d.Floor)
	since := d.Since
	if since.IsZero() {
		since = s.Now
	}
	if response == policy.Ignore || s.Now.Sub(since) < min(d.Quiet, grace) && d.Quiet > 0 && !d.Overdue {
		return nil
	}
	if badGrace != nil {
		s.Note(badGrace)
	}
	superseded := d.Action == policy.Explain && plan.Action == finding.FailJob && owners.Superseded(s, d)
	if response == policy.Explain && plan.Action != finding.None && !plan.Done && !superseded {
		plan = owners.Explain(fmt.Sprintf("the policy only explains this cause; causes.%s.action: remedy would lead to %s", d.Name, plan.Action))
	}

	c := &Case{Subject: s, Diagnosis: d, Plan: plan, Finding: describe(s, d, since, grace)}
	if superseded {
		c.Finding.Fix = "the CronJob's template has changed since, and its next run will use the new one"
	}
	c.setRemedy()
	return c
}

func describe(s *facts.Subject, d *causes.Diagnosis, since time.Time, grace time.Duration) finding.Finding {
	since = since.UTC().Truncate(time.Second)
	f := finding.Finding{
		Namespace: s.Namespace(), Kind: s.Ref().Kind, Name: s.Ref().Name, UID: s.Object.GetUID(),
		Owner: s.Top().Ref, Workload: owners.Workload(s),
		Cause: d.Name, State: finding.Waiting, Since: since, Due: since.Add(grace),
		Summary: text.Cut(d.Summary, longestMessage), Fix: text.Cut(d.Fix, longestMessage), Commands: d.Commands,
		Evidence: text.Cut(d.Message, longestMessage), Container: d.Container,
		Exits: exits(s, d), Pods: len(s.Failed),
	}
	if s.Failed == nil {
		f.BlockedRuns = len(s.MissedRuns())
	}
	if f.BlockedRuns > 0 {
		f.Summary += fmt.Sprintf("; this has blocked %s of CronJob %q", text.Count(f.BlockedRuns, "run"), s.CronJob.Name)
	}
	return f
}

func (c *Case) setRemedy() {
	s, f, plan := c.Subject, &c.Finding, &c.Plan
	f.Unknown = slices.Concat(s.Unreadable, s.Omitted)
	if s.FromText != "" {
		f.Unknown, f.UID = append(f.Unknown, s.FromText), ""
	}
	due := !s.Now.Before(f.Due)
	if due || c.Diagnosis.Overdue || plan.Done {
		f.State = finding.Stuck
	}
	f.Remedy = finding.Remedy{Action: finding.None, Reason: plan.Reason}
	optOut := c.optOut()
	switch {
	case optOut != "" && (plan.Action == finding.None || !due):
		f.Remedy.Guard, f.Remedy.Reason = finding.GuardOptOut, optOut
		return
	case plan.Action == finding.None:
		return
	case !due && !plan.Done, plan.Tidying && len(plan.Delete) == 0:
		f.Remedy.Next, f.Remedy.Reason = plan.Action, "the grace has not ended"
		return
	}
	f.Remedy = finding.Remedy{Action: plan.Action, Status: finding.Planned, Target: &plan.Target}
	switch {
	case plan.Deadline:
		f.Remedy.Step = "deadline"
	case plan.Tidying && s.Pod == nil:
		f.Remedy.Step = "from " + plan.Delete[0].GetName()
	}
	if plan.Done {
		f.Remedy.Status = finding.Applied
	} else if guard, reason := c.hold(); guard != "" {
		f.Remedy.Hold(guard, reason)
	}
}
