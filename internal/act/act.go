// Package act is the one place that writes. Nothing reaches a workload but through
// Pass.Resolve, which holds the mode, the incident guard, the budget and the preconditions.
package act

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/guards"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Actor holds what all passes of one process share.
type Actor struct {
	// Reader is the cluster. Unless it is a kube.Client it has no modes, and nothing is written.
	Reader kube.Reader
	// Policy is asked again before each action, so that the stop switch works at once.
	Policy   func() *policy.Policy
	Listener finding.Listener
	// Consent raises observe to enforce. DryRun forbids every write.
	Consent, DryRun bool

	client  kube.Client
	ledgers *guards.Ledgers
	pace    *rate.Limiter
}

// New readies an actor.
func New(a Actor) *Actor {
	if client, live := a.Reader.(kube.Client); live {
		a.client, a.ledgers = client, guards.NewLedgers(client)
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
	mode      guards.Mode
	incidents Incidents
	ledger    *guards.Ledger
	ledgerErr error
}

// Incidents finds the outage that a case is part of, if there is one.
type Incidents interface {
	Incident(context.Context, *judge.Case) (*finding.Incident, error)
}

// Pass begins a pass. It asks for incidents only when nothing else holds an action back.
func (a *Actor) Pass(mode guards.Mode, incidents Incidents) *Pass {
	return &Pass{Actor: a, mode: mode, incidents: incidents}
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

// rejudge runs one of a case's further looks against the live cluster.
func (p *Pass) rejudge(ctx context.Context, c *judge.Case, look func(context.Context, *judge.Scope) *judge.Case) *judge.Case {
	live := judge.NewScope(p.client, c.Finding.Namespace, p.Policy())
	next := look(ctx, live)
	if problems := slices.Concat(live.Report.Errors, live.Report.Warnings); len(problems) > 0 && (next == nil || next.Planned()) {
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
		if _, unanswered := errors.AsType[*url.Error](err); unanswered {
			remedy.Reason = "no answer came, so it may have been applied all the same: " + remedy.Reason
		}
	}
	// The action has happened, so its trace is owed even if the caller's time is up.
	const traceTime = 1500 * time.Millisecond
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), traceTime)
	defer cancel()
	p.Listener.Acted(ctx, &c.Finding, p.Reader.Now())
	p.leaveEvents(ctx, c)
	c.Told = true
}
