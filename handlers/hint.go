package handlers

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
)

// Concerns reports whether a hint is worth a reconcile. It makes no request.
func (p *Pipeline) Concerns(hint events.Hint) bool {
	_, ok := keyOf(hint)
	if ok && !hint.StartingSince.IsZero() {
		return p.reconciler.Cluster.Now().Sub(hint.StartingSince) >= shortestGrace(p.reconciler.Policy())
	}
	return ok
}

// Look reconciles the object that a hint names. Nothing else in the hint is believed.
func (p *Pipeline) Look(ctx context.Context, hint events.Hint) *finding.Report {
	key, ok := keyOf(hint)
	if !ok {
		return &finding.Report{Time: p.reconciler.Cluster.Now()}
	}
	if key.Kind != kube.Events {
		return p.reconciler.Reconcile(ctx, key)
	}
	// A reference to an Event leads on to what the Event is about.
	event, err := kube.Get[*corev1.Event](ctx, p.reconciler.Cluster, kube.Events, key.Namespace, key.Name)
	if err == nil {
		if about := events.About(event); about.Kind != kube.Events.Name {
			return p.Look(ctx, about)
		}
	}
	report := &finding.Report{Time: p.reconciler.Cluster.Now()}
	if kube.Unreadable(err) {
		report.Errors = []string{fmt.Sprintf("namespace %s: %v", key.Namespace, err)}
	}
	return report
}

// keyOf returns the key of a hint, and whether any analyzer is woken by it.
func keyOf(hint events.Hint) (analyzer.Key, bool) {
	change := kube.OnWarning | kube.OnChange
	if hint.Bereaved {
		change = kube.OnPodDeleted
	}
	kind, known := registry.Kinds().Lookup(schema.FromAPIVersionAndKind(hint.APIVersion, hint.Kind).GroupKind())
	return analyzer.Key{Kind: kind, Namespace: hint.Namespace, Name: hint.Name}, known && registry.Kinds().Wakes(kind, change)
}

// shortestGrace is how long a pod may take to start before anything could be due.
func shortestGrace(p *policy.Policy) time.Duration {
	shortest := policy.Duration(time.Minute)
	for _, cause := range p.Causes {
		shortest = min(shortest, *cause.Grace)
	}
	return time.Duration(shortest)
}
