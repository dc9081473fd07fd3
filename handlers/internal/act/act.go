// Package act is the one place that writes. Nothing reaches a workload but through
// Pass.Resolve, which holds the mode, the incident guard, the budget and the preconditions.
package act

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick/unstick/handlers/internal/guards"
	"github.com/unstick/unstick/handlers/internal/judge"
	"github.com/unstick/unstick/internal/cluster"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/policy"
)

// Actor holds what all passes of one process share.
type Actor struct {
	// Reader is the cluster. Unless it is a cluster.Client it has no modes, and nothing is written.
	Reader cluster.Reader
	// Policy is asked again before each action, so that the stop switch works at once.
	Policy   func() *policy.Policy
	Listener finding.Listener
	// Consent raises observe to enforce. DryRun forbids every write.
	Consent, DryRun bool

	client cluster.Client
	budget *guards.Budget
	pace   *rate.Limiter
}

// New readies an actor.
func New(a Actor) *Actor {
	if client, live := a.Reader.(cluster.Client); live {
		a.client, a.budget = client, guards.NewBudget(client)
	}
	a.DryRun = a.DryRun || a.client == nil
	a.pace = rate.NewLimiter(rate.Inf, deleters)
	return &a
}

// Mode reads a namespace's mode. Files have none, and plan what enforce would do.
func (a *Actor) Mode(ctx context.Context, namespace string) guards.Mode {
	if a.client == nil {
		return guards.Mode{Mode: policy.Enforce}
	}
	return guards.ReadMode(ctx, a.client, a.Policy(), namespace, a.Consent)
}

// Pass is one hint, or one namespace of a sweep. It is not safe for concurrent use.
type Pass struct {
	*Actor
	mode   guards.Mode
	survey *judge.Scope
	// spent is set once the budget has said no, so that the remaining cases cost no reads.
	spent error
}

// Pass begins a pass. The survey is read only if an incident must be ruled out.
func (a *Actor) Pass(mode guards.Mode, survey *judge.Scope) *Pass {
	return &Pass{Actor: a, mode: mode, survey: survey}
}

// tries bounds how often a case is judged again because its object changed under the write.
const tries = 3

// Resolve takes a planned case through the guards and, if they let it pass, carries it out.
// A case that was not judged from live reads a moment ago is stale, and is judged again first.
// It returns the case as it then stands, or nil if the finding has gone.
func (p *Pass) Resolve(ctx context.Context, c *judge.Case, stale bool) *judge.Case {
	for try := 1; ; try++ {
		if p.guard(ctx, c); !c.Planned() || p.DryRun {
			return c
		}
		if stale {
			p.mode = p.Mode(ctx, c.Finding.Namespace)
			if c = p.rejudge(ctx, c, c.Again); c == nil {
				return nil
			}
			if p.guard(ctx, c); !c.Planned() {
				return c
			}
		}
		if p.reserve(ctx, c); !c.Planned() {
			return c
		}
		logs := p.logTails(ctx, c)
		if c.LastLook != nil {
			if c = p.rejudge(ctx, c, c.LastLook); c == nil || !c.Planned() {
				return c
			}
		}
		err := p.write(ctx, c, logs)
		if stale = changed(err); stale && try < tries {
			continue
		}
		if !errors.Is(err, errNothingDone) {
			p.record(ctx, c, err)
		}
		return c
	}
}

// guard holds a planned action back if the namespace's state forbids it.
func (p *Pass) guard(ctx context.Context, c *judge.Case) {
	remedy := &c.Finding.Remedy
	switch {
	case !c.Planned():
	case p.mode.Mode != policy.Enforce:
		remedy.Hold(finding.GuardMode, p.mode.Why)
	case p.holdForIncident(ctx, c):
	case p.spent != nil && !c.Plan.Tidying:
		remedy.Hold(finding.GuardBudget, p.spent.Error())
	}
}

// holdForIncident holds an action while many workloads fail on the same thing: someone may be mending it.
func (p *Pass) holdForIncident(ctx context.Context, c *judge.Case) bool {
	f := &c.Finding
	until := f.Since.Add(time.Duration(c.Subject.Policy.Guards.SharedCause.Hold))
	if c.Diagnosis.Shared == "" || !c.Subject.Now.Before(until) {
		return false
	}
	held := *f
	held.Incident = c.Diagnosis.Shared
	held.Remedy.Hold(finding.GuardIncident, fmt.Sprintf("many workloads fail on %s, so remedies wait until %s", held.Incident, until.Format(time.RFC3339)))
	// Once held, it stays so. When the outage is mended the workloads recover one by one,
	// and the last few would otherwise be failed just before their kubelets try again.
	if !c.Subject.Announced(eventName(held.ID())) {
		incident, err := p.survey.Incident(ctx, c)
		if err != nil {
			f.Remedy.Hold(finding.GuardUnknown, "an outage cannot be ruled out: "+err.Error())
			return true
		}
		if incident == nil {
			return false
		}
	}
	*f = held
	return true
}

// CheckBudget holds a planned action for which the budget has no room now. It writes nothing.
func (p *Pass) CheckBudget(ctx context.Context, c *judge.Case) {
	if !c.Planned() || c.Plan.Tidying || p.budget == nil {
		return
	}
	err := p.budget.Check(ctx, c.Finding.Namespace, c.Plan.Object.GetUID(), c.Subject.Policy.Guards.Budget)
	if spent, ok := errors.AsType[*guards.SpentError](err); ok {
		c.Finding.Remedy.Hold(finding.GuardBudget, spent.Error())
	}
}

func (p *Pass) reserve(ctx context.Context, c *judge.Case) {
	if c.Plan.Tidying {
		return
	}
	err := p.budget.Reserve(ctx, c.Finding.Namespace, c.Plan.Object.GetUID(), c.Subject.Policy.Guards.Budget)
	if _, spent := errors.AsType[*guards.SpentError](err); spent {
		p.spent = err
		c.Finding.Remedy.Hold(finding.GuardBudget, err.Error())
	} else if err != nil {
		c.Finding.Remedy.Hold(finding.GuardUnknown, "no place in the budget could be reserved: "+err.Error())
	}
}

// rejudge runs one of a case's further looks against the live cluster.
func (p *Pass) rejudge(ctx context.Context, c *judge.Case, look func(context.Context, *judge.Scope) *judge.Case) *judge.Case {
	live := judge.NewScope(p.client, c.Finding.Namespace, p.Policy())
	next := look(ctx, live)
	if problems := append(live.Report.Errors, live.Report.Warnings...); len(problems) > 0 && (next == nil || next.Planned()) {
		c.Finding.Remedy.Hold(finding.GuardUnknown, problems[0])
		return c
	}
	if next != nil && next.Again == nil {
		next.Again, next.LastLook = c.Again, c.LastLook
	}
	return next
}

// changed reports whether a write was refused because its object is not the one that was judged.
// A stale resourceVersion gives Conflict, but a wrong UID gives Invalid.
func changed(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err) ||
		apierrors.IsInvalid(err) && strings.Contains(err.Error(), "metadata.uid")
}

func (p *Pass) record(ctx context.Context, c *judge.Case, err error) {
	remedy := &c.Finding.Remedy
	remedy.Status = finding.Applied
	if err != nil {
		remedy.Status, remedy.Reason = finding.Failed, err.Error()
	}
	// The action has happened, so its trace is owed even if the caller's time is up.
	const traceTime = 1500 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), traceTime)
	defer cancel()
	p.Listener.Acted(ctx, &c.Finding, p.Reader.Now())
	p.leaveEvents(ctx, c)
	c.Told = true
}
