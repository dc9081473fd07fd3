// Package handlers is the entry to unstick for the function, the commands and other programs.
package handlers

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unstick/unstick/events"
	"github.com/unstick/unstick/internal/analyzer"
	"github.com/unstick/unstick/internal/analyzer/registry"
	"github.com/unstick/unstick/internal/finding"
	"github.com/unstick/unstick/internal/kube"
	"github.com/unstick/unstick/internal/policy"
	"github.com/unstick/unstick/internal/reconcile"
)

// Options set a pipeline up. Cluster and Policy are required.
type Options struct {
	// Cluster is written to only if it is a live one.
	Cluster kube.Reader
	// Policy returns the policy that is in force. It is asked again before each action.
	Policy   func() *policy.Policy
	Listener finding.Listener
	// Consent acts where the mode is observe, as scan --apply does.
	Consent bool
	// DryRun plans and writes nothing, not even Events.
	DryRun bool
	// Selector limits a sweep to the objects that it matches, or whose owners it matches.
	Selector labels.Selector
	// Progress is called after each namespace that a sweep has finished.
	Progress func(done, total int)
}

// Pipeline finds what is stuck in a cluster, and remedies it. It is safe for concurrent use.
type Pipeline struct{ reconciler *reconcile.Reconciler }

// New returns a pipeline. It makes no request.
func New(options Options) *Pipeline {
	return &Pipeline{reconcile.New(reconcile.Options(options))}
}

// Sweep evaluates a namespace, or all that are enrolled if none is given, from a few paged lists.
// When the context ends it returns what it has, and leaves the rest to the next sweep.
func (p *Pipeline) Sweep(ctx context.Context, namespace string) *finding.Report {
	return p.reconciler.Sweep(ctx, namespace)
}

// Explain describes one workload, with what the function would do about it. It never writes.
func (p *Pipeline) Explain(ctx context.Context, kind kube.Kind, namespace, name string) (*finding.Explanation, error) {
	return p.reconciler.Explain(ctx, analyzer.Key{Kind: kind, Namespace: namespace, Name: name})
}

// Causes lists the causes that a policy can name, with their defaults.
func Causes() []policy.Known { return registry.PolicyDefaults() }

// Concerns reports whether a hint is worth a reconcile. It makes no request.
func (p *Pipeline) Concerns(hint events.Hint) bool {
	_, ok := keyOf(hint)
	if ok && !hint.StartingSince.IsZero() {
		return p.reconciler.Cluster.Now().Sub(hint.StartingSince) >= shortestGrace(p.reconciler.Policy())
	}
	return ok
}

// Look reconciles the object that a hint names. It reads the live object, and trusts nothing else in the hint.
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
		if about, ok := keyOf(events.About(event)); ok && about.Kind != kube.Events {
			return p.reconciler.Reconcile(ctx, about)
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
