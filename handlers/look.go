package handlers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/judge"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Concerns reports whether a hint is worth a look. It makes no request.
func (p *Pipeline) Concerns(hint events.Hint) bool {
	_, ok := p.kindOf(hint)
	if ok && !hint.StartingSince.IsZero() {
		return p.options.Cluster.Now().Sub(hint.StartingSince) >= shortestGrace(p.options.Policy())
	}
	return ok
}

// shortestGrace is how long a pod may take to start before anything could be due.
func shortestGrace(p *policy.Policy) time.Duration {
	shortest := policy.Duration(time.Minute)
	for _, cause := range p.Causes {
		shortest = min(shortest, *cause.Grace)
	}
	return time.Duration(shortest)
}

func (p *Pipeline) kindOf(hint events.Hint) (kube.Kind, bool) {
	kind, _ := kube.KindFor(hint.APIVersion, hint.Kind)
	if !hint.Bereaved {
		return kind, kind == kube.Pods || kind == kube.Jobs || kind == kube.Events
	}
	for _, source := range p.sources {
		if mourner, ok := source.(judge.Mourner); ok && mourner.Bereaved().Is(kind) {
			return mourner.Bereaved(), true
		}
	}
	return kind, false
}

// Look judges the object that a hint names, as it is now, and acts if that is due.
// Nothing else in the hint is believed.
func (p *Pipeline) Look(ctx context.Context, hint events.Hint) *finding.Report {
	in := judge.NewScope(p.options.Cluster, hint.Namespace, p.options.Policy())
	obj := p.find(ctx, in, hint)
	if obj == nil {
		return report(in, nil)
	}
	mode := p.actor.Mode(ctx, in.Namespace)
	if mode.Mode == policy.Off {
		return report(in, nil)
	}
	cases := p.collect(ctx, in, func(source judge.Source) []*judge.Case { return source.Look(ctx, in, obj) })
	pass := p.actor.Pass(mode, p.lookout)
	for i, c := range cases {
		in.Try(ctx, c.Finding.Object(), func() {
			if cases[i] = pass.Resolve(ctx, c, false); cases[i] != nil {
				pass.Announce(ctx, cases[i])
			}
		})
	}
	return report(in, cases)
}

// find reads the object of a hint. A reference to an Event leads on to what the Event is about.
func (p *Pipeline) find(ctx context.Context, in *judge.Scope, hint events.Hint) kube.Object {
	kind, ok := p.kindOf(hint)
	if !ok {
		return nil
	}
	obj, err := in.Reader.Get(ctx, kind, in.Namespace, hint.Name)
	// An integration whose role is not bound is not in use. A sweep says so if the policy needs it.
	if !hint.Bereaved || !apierrors.IsForbidden(err) {
		in.Fail(err)
	}
	if event, ok := obj.(*corev1.Event); ok {
		if about := events.About(event); about.Kind != kube.Events.Name && about.Namespace == in.Namespace {
			return p.find(ctx, in, about)
		}
		return nil
	}
	return obj
}
