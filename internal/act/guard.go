package act

import (
	"context"
	"errors"
	"fmt"
	"time"

	"knative.dev/pkg/logging"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guards"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/text"
)

// guard holds a planned action back if the namespace's state forbids it. The cheap checks come first.
func (p *Pass) guard(ctx context.Context, c *judge.Case) {
	switch {
	case !c.Planned():
	case p.mode.Mode != policy.Enforce:
		c.Finding.Remedy.Hold(finding.GuardMode, p.mode.Why)
	case c.Plan.Tidying:
	case p.holdByLedger(ctx, c):
	case mayHoldForIncident(c):
		incident, err := p.incidents.Incident(ctx, c)
		if err != nil {
			c.Finding.Remedy.Hold(finding.GuardUnknown, "an outage cannot be ruled out: "+err.Error())
		} else if incident != nil {
			holdForIncident(c)
			p.remember(ctx, incident)
		}
	}
}

// holdByLedger holds an action for an incident that is on record, or for want of budget.
func (p *Pass) holdByLedger(ctx context.Context, c *judge.Case) bool {
	ledger, err := p.openLedger(ctx, c.Finding.Namespace)
	switch {
	case ledger == nil && p.DryRun:
		// Files have no ledger, and a person who only looks may not be allowed to read it.
	case ledger == nil:
		holdForBudget(c, err)
	case mayHoldForIncident(c) && ledger.InOutage(c.Diagnosis.Shared, c.Finding.Since):
		holdForIncident(c)
	default:
		holdForBudget(c, ledger.Room(c.Plan.Object.GetUID(), c.Subject.Policy.Guards.Budget))
	}
	return !c.Planned()
}

// reserve takes the action's place in the budget. That may bring a newer ledger, so it is consulted again.
func (p *Pass) reserve(ctx context.Context, c *judge.Case) {
	if c.Plan.Tidying {
		return
	}
	if holdForBudget(c, p.ledger.Reserve(ctx, c.Plan.Object.GetUID(), c.Subject.Policy.Guards.Budget)); c.Planned() {
		p.holdByLedger(ctx, c)
	}
}

// remember puts an incident on record. If that fails, it still holds for as long as it can be counted.
func (p *Pass) remember(ctx context.Context, incident *finding.Incident) {
	if p.DryRun || p.mode.Mode != policy.Enforce {
		return
	}
	ledger, err := p.openLedger(ctx, incident.Namespace)
	if err == nil {
		err = ledger.Remember(ctx, incident, time.Duration(p.Policy().Guards.SharedCause.Hold))
	}
	if err != nil {
		logging.FromContext(ctx).Warnw("Could not record an incident", "namespace", incident.Namespace, "error", text.Line(err.Error()))
	}
}

// openLedger reads the ledger once for a pass.
func (p *Pass) openLedger(ctx context.Context, namespace string) (*guards.Ledger, error) {
	if p.ledgers != nil && p.ledger == nil && p.ledgerErr == nil {
		p.ledger, p.ledgerErr = p.ledgers.Open(ctx, namespace)
	}
	return p.ledger, p.ledgerErr
}

func holdForBudget(c *judge.Case, err error) {
	if _, spent := errors.AsType[*guards.SpentError](err); spent {
		c.Finding.Remedy.Hold(finding.GuardBudget, err.Error())
	} else if err != nil {
		c.Finding.Remedy.Hold(finding.GuardUnknown, "no place in the budget could be reserved: "+err.Error())
	}
}

// holdForIncident holds an action because many workloads fail on the same thing: someone may be mending it.
func holdForIncident(c *judge.Case) {
	f := &c.Finding
	f.Incident = c.Diagnosis.Shared
	f.Remedy.Hold(finding.GuardIncident, fmt.Sprintf("many workloads fail on %s, so remedies wait until %s", f.Incident, holdEnds(c).Format(time.RFC3339)))
}

func mayHoldForIncident(c *judge.Case) bool {
	return c.Diagnosis.Shared != "" && c.Subject.Now.Before(holdEnds(c))
}

func holdEnds(c *judge.Case) time.Time {
	return c.Finding.Since.Add(time.Duration(c.Subject.Policy.Guards.SharedCause.Hold))
}
